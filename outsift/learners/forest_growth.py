"""Kernels that draw a bootstrap and grow a tree on it, node by node."""

from typing import NamedTuple

import numpy as np

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.kernels import inline_kernel, inner_kernel, kernel
from outsift.learners.binning import N_BINS
from outsift.learners.forest_splits import Growth, Sample, Scratch, below, best_split

# The columns of a node. A row whose bin of FEATURE lies in LOW..HIGH goes to node CHILD, any other to
# CHILD + 1. A leaf has FEATURE = −1, its number in CHILD, and its entries of `shares` in LOW..HIGH − 1.
FEATURE, LOW, HIGH, CHILD = range(4)


class Trees(NamedTuple):
    """Some trees in flat arrays. Indices in `nodes` count from the start of that tree's own part."""

    nodes: Ints  # (all nodes, 4) int32
    shares: (
        Array  # (all entries, 2) float32: a class and its share of a leaf, largest first; or 0 and its mean
    )
    starts: Ints  # (trees + 1, 2) int64: where each tree starts in `nodes` and in `shares`


@kernel
def grow_trees(sample: Sample, growth: Growth, seeds: Ints, in_bag: Bools) -> Trees:
    """Grow a tree per seed, which alone decides it. Marks the groups that each drew in `in_bag` (trees, groups)."""
    d, n = sample.columns.shape
    K = sample.n_classes
    scratch = Scratch(
        np.zeros(n, np.uint32), np.zeros(n, np.uint32), np.zeros(n, np.uint32), np.zeros(n, np.uint32),
        np.zeros(n, np.uint32), np.zeros(len(sample.values)), np.zeros(N_BINS),
        np.zeros(K, np.int64), np.zeros(K, np.int64), np.zeros(K, np.int64),
        np.zeros(K, np.int64), np.zeros(N_BINS * K, np.uint32), np.zeros(4, np.uint64), np.zeros(d, np.int64),
        np.zeros(n + 1, np.int32),
    )  # fmt: skip
    # Room for the worst case. Pages that are never written cost nothing.
    nodes = np.empty((2 * n * len(seeds), 4), np.int32)
    shares = np.empty((n * len(seeds), 2), np.float32)
    starts = np.zeros((len(seeds) + 1, 2), np.int64)
    for k in range(K):
        scratch.slot[k] = -1
    for t in range(len(seeds)):
        np.random.seed(seeds[t])  # noqa: NPY002 (numba keeps this state per thread)
        for j in range(d):
            scratch.features[j] = j
        size = _draw_rows(sample.groups, sample.ends, growth.draws, in_bag[t], scratch)
        n_nodes, n_shares = _grow(
            sample, growth, size, scratch, nodes[starts[t, 0] :], shares[starts[t, 1] :]
        )
        starts[t + 1, 0] = starts[t, 0] + n_nodes
        starts[t + 1, 1] = starts[t, 1] + n_shares
    return Trees(nodes[: starts[-1, 0]], shares[: starts[-1, 1]], starts)


@inline_kernel
def _by_weight(ends: Floats) -> int:
    return int(np.searchsorted(ends, np.random.random() * ends[-1], side="right"))  # noqa: NPY002


@inline_kernel
def _draw_rows(groups: Ints, ends: Floats, draws: int, in_bag: Bools, scratch: Scratch) -> int:
    """Put a bootstrap's distinct rows at the start of `scratch.rows`, and return how many they are."""
    drawn = np.zeros(len(in_bag), np.uint32)
    for _ in range(draws):
        group = _by_weight(ends) if len(ends) else below(len(in_bag))
        drawn[group] += 1
        in_bag[group] = True
    size = 0
    for row in range(len(groups)):
        scratch.weights[row] = drawn[groups[row]]
        scratch.rows[size] = row
        size += scratch.weights[row] > 0
    return size


@inner_kernel
def _grow(
    sample: Sample, growth: Growth, size: int, scratch: Scratch, nodes: Ints, shares: Array
) -> tuple[int, int]:
    """Grow one tree, depth first. A node that waits its turn holds its span of `rows` in LOW and HIGH."""
    waiting = scratch.waiting
    waiting[0], nodes[0, LOW], nodes[0, HIGH] = 0, 0, size
    n_waiting, n_nodes, n_leaves, n_shares = 1, 1, 0, 0
    while n_waiting:
        n_waiting -= 1
        node = waiting[n_waiting]
        start, end = nodes[node, LOW], nodes[node, HIGH]
        n_present, weight = _count_classes(sample.labels, start, end, scratch)
        feature, low, high = -1, 0, 0
        mean, mixed = 0.0, n_present > 1
        if len(sample.values):
            mean, mixed = _centre_values(sample.values, start, end, weight, scratch)
        if mixed and weight >= 2 * growth.min_leaf:
            feature, low, high = best_split(sample, growth, start, end, n_present, weight, scratch)
        if feature < 0:
            _write_shares(n_present, weight, scratch, shares, n_shares)
            if len(sample.values):
                shares[n_shares, 1] = mean
            low, high, child = n_shares, n_shares + n_present, n_leaves
            n_shares += n_present
            n_leaves += 1
        else:
            middle = _partition(sample.columns, feature, low, high, start, end, scratch)
            child = n_nodes
            nodes[child, LOW], nodes[child, HIGH] = start, middle
            nodes[child + 1, LOW], nodes[child + 1, HIGH] = middle, end
            waiting[n_waiting], waiting[n_waiting + 1] = child + 1, child
            n_waiting += 2
            n_nodes += 2
        nodes[node, FEATURE], nodes[node, LOW], nodes[node, HIGH], nodes[node, CHILD] = (
            feature,
            low,
            high,
            child,
        )
    return n_nodes, n_shares


@inline_kernel
def _count_classes(labels: Ints, start: int, end: int, scratch: Scratch) -> tuple[int, int]:
    """Number the node's classes from 0, so that deep nodes pay only for the classes that they hold."""
    n_present, weight = 0, 0
    for i in range(np.uint64(start), np.uint64(end)):
        row = scratch.rows[i]
        label = np.uint64(labels[row])
        if scratch.slot[label] < 0:
            scratch.slot[label] = n_present
            scratch.present[n_present] = label
            scratch.total[n_present] = 0
            n_present += 1
        k = np.uint64(scratch.slot[label])
        scratch.node_labels[i] = k
        scratch.node_weights[i] = scratch.weights[row]
        scratch.total[k] += scratch.weights[row]
    for j in range(n_present):
        scratch.slot[scratch.present[j]] = -1
        weight += scratch.total[j]
    return n_present, weight


@inline_kernel
def _centre_values(values: Floats, start: int, end: int, weight: int, scratch: Scratch) -> tuple[float, bool]:
    """Fill `node_values`. Returns the node's mean, and whether its values differ."""
    first, total, mixed = values[scratch.rows[start]], 0.0, False
    for i in range(np.uint64(start), np.uint64(end)):
        scratch.node_values[i] = values[scratch.rows[i]]
        total += scratch.node_weights[i] * scratch.node_values[i]
        mixed |= scratch.node_values[i] != first
    for i in range(np.uint64(start), np.uint64(end)):
        scratch.node_values[i] = scratch.node_weights[i] * (scratch.node_values[i] - total / weight)
    return total / weight, mixed


@inline_kernel
def _partition(
    columns: Array, feature: int, low: int, high: int, start: int, end: int, scratch: Scratch
) -> int:
    """Move the rows whose bin is in low..high to the front, keeping their order, and return where they end."""
    middle, n_spare = np.uint64(start), np.uint64(0)
    for i in range(np.uint64(start), np.uint64(end)):
        row = scratch.rows[i]
        inside = np.uint64(np.uint64(columns[np.uint64(feature), row] - low) <= np.uint64(high - low))
        scratch.rows[middle] = row
        scratch.spare[n_spare] = row
        middle += inside
        n_spare += np.uint64(1) - inside
    for i in range(n_spare):
        scratch.rows[middle + np.uint64(i)] = scratch.spare[i]
    return np.int64(middle)  # type: ignore[return-value]


@inline_kernel
def _write_shares(n_present: int, weight: int, scratch: Scratch, shares: Array, first: int) -> None:
    """Write a leaf's classes, starting with its vote: the heaviest class, or the lowest of those that tie."""
    vote = 0
    for k in range(1, n_present):
        ahead = scratch.total[k] - scratch.total[vote]
        if ahead > 0 or (ahead == 0 and scratch.present[k] < scratch.present[vote]):
            vote = k
    for place in range(n_present):
        k = (vote + place) % n_present
        shares[first + place, 0] = scratch.present[k]
        shares[first + place, 1] = scratch.total[k] / weight
