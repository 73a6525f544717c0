"""J48: the C4.5 decision tree, at Weka's defaults."""

from typing import Any, NamedTuple, Self

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.kernels import kernel
from outsift.learners.base import C45Learner
from outsift.learners.c45 import breadth_first, grow_tree
from outsift.learners.nodes import Growth, ever_more_room
from outsift.learners.ranks import Ranked
from outsift.learners.splits import LEAF


class Tree(NamedTuple):
    """Nodes in breadth-first order. Node i's children are `first[i]` up to `first[i + 1]`."""

    feature: Ints  # −1 at a leaf
    threshold: Floats  # values up to it go to the first child; NaN if the feature is nominal
    level: Floats  # below a nominal test, the level that leads here; siblings ascend
    first: Ints
    share: Floats  # of the parent's weight
    counts: Floats  # (nodes, classes) training weights


class J48(C45Learner):
    """A C4.5 decision tree (Quinlan 1993): a branch per level, gain ratio, and pruning by estimated errors.

    Parameters
    ----------
    confidence : float in (0, 0.5]
        The smaller, the more is pruned.
    min_leaf : int
        A test needs two branches with this many rows.
    prune : bool
        Whether to prune. Subtrees that do not lower the training error go in either case.

    Attributes
    ----------
    tree_ : Tree
    n_leaves_, n_nodes_ : int
        Counted as Weka does, with a leaf for each level that no training row brought to a test.
    """

    def __init__(self, confidence: float = 0.25, min_leaf: int = 2, prune: bool = True) -> None:
        super().__init__(confidence, min_leaf)
        self.prune = prune

    def fit(self, X: Any, y: Any) -> Self:
        """Grow and prune the tree."""
        search = self._search(X, y)
        for growth in ever_more_room(len(search.labels), len(self.classes_), self.confidence):
            if grow_tree(growth, search, bool(self.prune)):
                break
        self.tree_ = _finished(growth, search.data)
        return self

    @property
    def n_nodes_(self) -> int:
        tested = self.tree_.feature[self.tree_.feature != LEAF]
        return 1 + int(np.maximum(self.schema_.n_levels[tested], 2).sum())

    @property
    def n_leaves_(self) -> int:
        return self.n_nodes_ - int(np.count_nonzero(self.tree_.feature != LEAF))

    def _probabilities(self, X: FeatureMatrix) -> Floats:
        out, size = np.zeros((len(X), len(self.classes_))), len(self.tree_.feature)
        _descend(self.tree_, X.values, out, np.empty(size, np.int64), np.empty(size))
        return out

    def _lines(self) -> list[str]:
        tree = self.tree_
        if tree.feature[0] == LEAF:
            return [f": {self._outcome(tree.counts[0])}"]
        lines = []
        pending = [(0, child, 0) for child in reversed(range(1, tree.first[1]))]
        while pending:
            parent, node, depth = pending.pop()
            value = tree.level[node] if np.isnan(tree.threshold[parent]) else tree.threshold[parent]
            test = self._condition(tree.feature[parent], "<=" if node == tree.first[parent] else ">", value)
            outcome = f": {self._outcome(tree.counts[node])}" if tree.feature[node] == LEAF else ""
            lines.append("|   " * depth + test + outcome)
            pending += [(node, child, depth + 1) for child in reversed(range(*tree.first[node : node + 2]))]
        return lines


def _finished(growth: Growth, data: Ranked) -> Tree:
    """The nodes that are still in the tree, with values in place of ranks."""
    order = np.empty(growth.used[0], np.int64)
    order = order[: breadth_first(growth.nodes, order)]
    nodes = growth.nodes.take(order)
    feature, cut, n_children = nodes["feature"].copy(), nodes["cut"], nodes["n_children"]
    level = np.zeros(len(order))
    level[1:] = data.values[feature.repeat(n_children), nodes["branch"][1:]]
    return Tree(
        feature,
        np.where(cut, data.values[feature, cut], np.nan),
        level,
        np.concatenate(([1], n_children)).cumsum(),
        nodes["share"].copy(),
        growth.counts[order],
    )


@kernel
def _descend(tree: Tree, X: Floats, out: Floats, pending: Ints, parts: Floats) -> None:
    """Add each row's class shares into `out`. `pending` and `parts` are a stack with room for every node."""
    feature, threshold, level, first, share, counts = tree
    for row in range(len(X)):
        pending[0], parts[0], size = 0, 1.0, 1
        while size:
            size -= 1
            at, part = pending[size], parts[size]
            while feature[at] != LEAF:
                value, low, high = X[row, feature[at]], first[at], first[at + 1] - 1
                if value != value:
                    for child in range(low, high):
                        pending[size], parts[size] = child, part * share[child]
                        size += 1
                    at, part = high, part * share[high]
                elif threshold[at] == threshold[at]:
                    at = low + (value > threshold[at])
                else:
                    while low < high:
                        middle = (low + high) >> 1
                        low, high = (middle + 1, high) if level[middle] < value else (low, middle)
                    if level[low] != value:
                        break  # no training row brought this level here, so the node answers for it
                    at = low
            weight = 0.0
            for c in range(counts.shape[1]):
                weight += counts[at, c]
            for c in range(counts.shape[1]):
                out[row, c] += part * (counts[at, c] / weight)
