"""C4.5 and PART by recursion over (row, weight) pairs, with every quantity worked out afresh."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import NormalDist

import numpy as np

TINY = 1e-6


@dataclass
class Node:
    counts: np.ndarray
    test: tuple | None = None  # (feature, threshold or None)
    children: list = field(default_factory=list)  # in a partial tree, None where unexpanded
    shares: list = field(default_factory=list)


def entropy(weights):
    total = sum(weights)
    return -sum(w / total * math.log2(w / total) for w in weights if w > 0)


def errors(counts):
    return counts.sum() - counts.max()


class Oracle:
    def __init__(self, X, labels, confidence=0.25, min_leaf=2):
        self.X, self.n_levels, self.labels = X.values, X.schema.n_levels, labels
        self.k, self.confidence, self.min_leaf = labels.max() + 1, confidence, min_leaf
        self.everything = [(row, 1.0) for row in range(len(labels))]

    def count(self, rows):
        return np.bincount([self.labels[row] for row, _ in rows], [w for _, w in rows], self.k).astype(float)

    def added(self, n, e):
        if e < 1:
            none = n * (1 - self.confidence ** (1 / n))
            return none + e * (self.added(n, 1) - none)
        if e + 0.5 >= n:
            return max(n - e, 0)
        z, f = NormalDist().inv_cdf(1 - self.confidence), (e + 0.5) / n
        return n * (f + z**2 / 2 / n + z * math.sqrt(f / n - f**2 / n + z**2 / 4 / n**2)) / (1 + z**2 / n) - e

    def estimate(self, node):
        if node.test:
            return sum(map(self.estimate, node.children))
        n, e = node.counts.sum(), errors(node.counts)
        return e + self.added(n, e) if n > TINY else 0

    def branch(self, test, values):
        value = values[test[0]]
        return None if np.isnan(value) else int(value if test[1] is None else value > test[1])

    def known_parts(self, rows, test):
        size = self.n_levels[test[0]] or 2
        return [[pair for pair in rows if self.branch(test, self.X[pair[0]]) == b] for b in range(size)]

    def parts(self, rows, test):
        known = self.known_parts(rows, test)
        weights = np.array([self.count(part).sum() for part in known])
        shares = weights / weights.sum()
        gaps = [pair for pair in rows if self.branch(test, self.X[pair[0]]) is None]
        parts = [p + [(row, w * s) for row, w in gaps if s] for p, s in zip(known, shares, strict=True)]
        return parts, shares

    def rate(self, rows, test):
        """The gain, the split's entropy and the branches' weights."""
        parts = [self.count(part) for part in self.known_parts(rows, test)]
        weights, total = [part.sum() for part in parts], self.count(rows).sum()
        gain = sum(weights) * entropy(sum(parts)) - sum(part.sum() * entropy(part) for part in parts)
        return gain / total, entropy([*weights, total - sum(weights)]), weights

    def offer(self, rows, j):
        """Feature j's test, its gain and its split's entropy; or None."""
        if self.n_levels[j]:
            gain, split, weights = self.rate(rows, (j, None))
            heavy = sum(w > self.min_leaf - TINY for w in weights)
            return ((j, None), gain, split) if heavy >= 2 else None
        values = sorted({self.X[row, j] for row, _ in rows if not np.isnan(self.X[row, j])})
        best, n_cuts = (None, 0, 0), 0
        for low, high in pairwise(values):
            gain, split, weights = self.rate(rows, (j, low))
            least = max(self.min_leaf, min(25, 0.1 * sum(weights) / self.k))
            if low + 1e-5 < high and min(weights) > least - TINY:
                n_cuts += 1
                if gain > best[1] + TINY:
                    threshold = max(v for v in self.X[:, j] if v < (low + high) / 2 + TINY)
                    best = (j, threshold), gain, split
        gain = best[1] - math.log2(max(n_cuts, 1)) / self.count(rows).sum()
        return (best[0], gain, best[2]) if gain > TINY else None

    def choose(self, rows):
        counts = self.count(rows)
        if counts.sum() < 2 * self.min_leaf - TINY or errors(counts) < TINY:
            return None
        offers = [offer for j in range(self.X.shape[1]) if (offer := self.offer(rows, j))]
        many = self.n_levels >= 0.3 * len(self.X) - TINY
        gains = [gain for (j, _), gain, _ in offers if many.all() or not many[j]]
        best, best_ratio = None, 0
        for test, gain, split in offers if gains else []:
            if gain >= np.mean(gains) - 1e-3 and gain / split > best_ratio + TINY:
                best, best_ratio = test, gain / split
        return best

    def grow(self, rows):
        if not (test := self.choose(rows)):
            return Node(self.count(rows))
        parts, shares = self.parts(rows, test)
        return Node(self.count(rows), test, [self.grow(part) for part in parts], shares)

    def training_errors(self, node):
        return sum(map(self.training_errors, node.children)) if node.test else errors(node.counts)

    def collapse(self, node):
        if self.training_errors(node) >= errors(node.counts) - 1e-3:
            return Node(node.counts)
        return Node(node.counts, node.test, [self.collapse(child) for child in node.children], node.shares)

    def refill(self, node, rows, then):
        """The node's test on other rows, with `then(child, its rows)` as the children."""
        if not node.test:
            return Node(self.count(rows))
        parts, shares = self.parts(rows, node.test)
        return Node(self.count(rows), node.test, list(map(then, node.children, parts)), shares)

    def reroute(self, node, rows):
        return self.refill(node, rows, self.reroute)

    def prune(self, node, rows):
        node = self.refill(node, rows, self.prune)
        if not node.test:
            return node
        most = max(child.counts.sum() for child in node.children)
        largest = [child for child in node.children if child.counts.sum() > most - TINY][-1]
        leaf, tree, raised = map(self.estimate, [Node(node.counts), node, self.reroute(largest, rows)])
        if leaf <= min(tree, raised) + 0.1:
            return Node(node.counts)
        return self.prune(largest, rows) if raised <= tree + 0.1 else node

    def tree(self, prune=True):
        tree = self.collapse(self.grow(self.everything))
        return self.prune(tree, self.everything) if prune else tree

    def tree_probabilities(self, node, values):
        if node.test and (b := self.branch(node.test, values)) is None:
            pairs = zip(node.shares, node.children, strict=True)
            return sum(share * self.tree_probabilities(child, values) for share, child in pairs if share)
        if node.test and node.shares[b]:
            return self.tree_probabilities(node.children[b], values)
        return node.counts / node.counts.sum()

    def partial_tree(self, rows):
        if not (test := self.choose(rows)):
            return Node(self.count(rows))
        parts, shares = self.parts(rows, test)
        node = Node(self.count(rows), test, [None] * len(parts), shares)
        for b in sorted(range(len(parts)), key=lambda b: round(entropy(self.count(parts[b])), 6)):
            node.children[b] = self.partial_tree(parts[b])
            if node.children[b].test:
                return node
        return Node(node.counts) if self.estimate(Node(node.counts)) <= self.estimate(node) + 0.1 else node

    def paths(self, node, path=()):
        if not node.test:
            yield path, node.counts
        for b, child in enumerate(node.children):
            if child:
                yield from self.paths(child, (*path, (node.test, b, node.shares[b])))

    def covered(self, path, values):
        taken = [(self.branch(test, values), b, share) for test, b, share in path]
        return math.prod(share if own is None else own == b for own, b, share in taken)

    def rules(self):
        rules, rows = [], self.everything
        while rows:
            rules.append(max(self.paths(self.partial_tree(rows)), key=lambda own: round(own[1].sum(), 6)))
            rows = [(row, w * (1 - self.covered(rules[-1][0], self.X[row]))) for row, w in rows]
            rows = [(row, w) for row, w in rows if w > 0]
        return rules

    def rule_probabilities(self, rules, values):
        total, left = np.zeros(self.k), 1.0
        for path, counts in rules:
            part = left * self.covered(path, values)
            total, left = total + part * counts / counts.sum(), left - part
        return total
