"""The forest's member: each row's neighbours vote for their labels, weighted by out-of-bag leaf proximity."""

from functools import partial

import numpy as np

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.consensus.lesson import Grown, Lesson, Member
from outsift.kernels import kernel
from outsift.learners.forest_core import RandomForestCore, enough_trees
from outsift.threads import blocks, in_threads

MANY_CLASSES = 500
_TREES_PER_CALL = 25
_CLASSES_PER_CALL = 100


def forest_members(lesson: Lesson) -> dict[str, Member]:
    """Log shares of the votes: with every leaf mate counting alike, and with every tree counting alike.

    Only trees that did not draw a row's unit count for that row, so its own label never shaped its leaf.
    """
    X, labels, units = lesson.X, lesson.labels, lesson.holdout.units
    n_trees = enough_trees(len(labels))
    forest = RandomForestCore(n_trees, min_leaf=3, random_state=lesson.seed, n_jobs=lesson.n_jobs).fit(
        X, labels, units
    )
    leaves = forest.leaves(X)
    lesson.grown = Grown(forest, leaves)
    order = np.argsort(units, kind="stable")
    starts = np.concatenate([[0], np.bincount(units).cumsum()])

    def tally(sides: Ints, trees: slice) -> Floats:
        votes = np.zeros((len(labels), 2, sides.max() + 1), dtype=np.float32)
        _add_votes(leaves[trees], forest.in_bag_[trees], sides, order, starts, votes)
        return votes

    n_classes = labels.max() + 1
    are_many = n_classes > MANY_CLASSES
    logs: Array = np.empty((len(labels), 2, n_classes), dtype=np.float16 if are_many else np.float32)
    for some in blocks(n_classes, _CLASSES_PER_CALL if are_many else n_classes):
        width = some.stop - some.start
        sides = np.where(
            (labels >= some.start) & (labels < some.stop), labels - some.start, width
        )  # the rest as one
        votes = np.sum(
            in_threads(partial(tally, sides), blocks(n_trees, _TREES_PER_CALL), lesson.n_jobs), axis=0
        )
        logs[:, :, some] = _log_shares(votes, sides, n_classes)[:, :, :width]
    return {
        name: Member(logs[:, way], partial(_new_votes, lesson.grown, labels, way))
        for way, name in enumerate(("proximity", "forest"))
    }


def _new_votes(grown: Grown, labels: Ints, way: int, X: FeatureMatrix) -> Floats:
    n_classes = labels.max() + 1
    votes, reached = np.zeros((len(X), n_classes)), grown.forest.leaves(X)
    for theirs, own in zip(grown.leaves, reached, strict=True):
        counts = np.bincount(theirs * n_classes + labels, minlength=(theirs.max() + 1) * n_classes)
        counts = counts.reshape(-1, n_classes)
        votes += (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1) if way else counts).take(
            own, axis=0
        )
    return _log_shares(votes, labels, n_classes)


def _log_shares(votes: Floats, labels: Ints, n_classes: int) -> Floats:
    votes += 1e-6 * np.bincount(labels) / len(labels)  # for a row that every tree drew
    votes /= votes.sum(axis=-1, keepdims=True)
    return np.asarray(np.log(votes + 0.05 / n_classes))


@kernel
def _add_votes(leaves: Ints, in_bag: Bools, labels: Ints, order: Ints, starts: Ints, votes: Floats) -> None:
    """Add to `votes` (n, 2, K) the class counts, and the class shares, of each row's leaf mates outside its unit.

    `leaves` is (T, n), `in_bag` is (T, units), and the rows of unit u are order[starts[u] : starts[u + 1]].
    """
    n, _, K = votes.shape
    for t in range(len(leaves)):
        leaf, top = leaves[t], 0
        for i in range(n):
            top = max(top, leaf[i])
        counts = np.zeros((top + 1, K + 1), np.float32)  # the last column is the leaf's size
        for i in range(n):
            counts[leaf[i], labels[i]] += 1
            counts[leaf[i], K] += 1
        for unit in range(len(starts) - 1):
            if in_bag[t, unit]:
                continue
            for place in range(starts[unit], starts[unit + 1]):
                counts[leaf[order[place]], labels[order[place]]] -= 1
                counts[leaf[order[place]], K] -= 1
            for place in range(starts[unit], starts[unit + 1]):
                i = order[place]
                node = leaf[i]
                share = np.float32(1) / counts[node, K]  # not empty: it holds a row that the tree drew
                for k in range(K):
                    votes[i, 0, k] += counts[node, k]
                    votes[i, 1, k] += counts[node, k] * share
            for place in range(starts[unit], starts[unit + 1]):
                counts[leaf[order[place]], labels[order[place]]] += 1
                counts[leaf[order[place]], K] += 1
