"""The random forests behind proximities, reasons and the `forest` model."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.data.core import TableCore, checked_weights, seed_from
from outsift.errors import InputError
from outsift.learners.binning import Bins
from outsift.learners.forest_descent import add_shares, descend, votes_of
from outsift.learners.forest_growth import Trees, grow_trees
from outsift.learners.forest_splits import Growth, Sample
from outsift.threads import blocks, in_threads

_TREES_PER_CALL = 4
_ROWS_PER_CALL = 8192


def enough_trees(n_rows: int) -> int:
    """A large table needs fewer, since each leaf then rests on more rows."""
    return int(np.interp(np.log10(n_rows), [3.2, 4.3, 6], [100, 40, 16]))


class Forest(TableCore):
    """Breiman's forest at the defaults of scikit-learn's classifier: √d features per split, full depth.

    It differs where outsift needs it to. Numbers are binned to 255 values, a nominal feature splits one level
    from the rest, a gap sorts below every value, and the bootstrap can draw whole groups of rows.

    `max_rows` caps each tree's bootstrap. `random_cuts` gives extremely randomised trees.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: int | None = None,
        min_leaf: int = 1,
        max_rows: int = 50_000,
        random_cuts: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_leaf = min_leaf
        self.max_rows = max_rows
        self.random_cuts = random_cuts
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Grow the trees. Rows that share a value of `groups` are in or out of a tree's bag together.

        The bootstrap draws a row, or a group, in proportion to its mean `sample_weight`.
        """
        if min(self.n_estimators, self.min_leaf, self.max_rows) < 1:
            raise InputError(
                f"n_estimators, min_leaf and max_rows must each be at least 1, not so in {self!r}."
            )
        coded = self._code_training(X)
        n, d = coded.shape
        labels, values = self._code_target(y, n)
        self.groups_ = np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
        if self.groups_.shape != (n,):
            raise InputError(f"groups has {len(self.groups_)} entries, but X has {n} rows.")
        n_groups = int(self.groups_.max()) + 1
        self.bins_ = Bins.fit(coded)
        columns = np.ascontiguousarray(self.bins_.transform(coded).T)
        ends = np.empty(0)
        if sample_weight is not None:
            totals = np.bincount(self.groups_, checked_weights(sample_weight, n))
            ends = np.cumsum(totals / np.bincount(self.groups_))
        sample = Sample(
            columns, self.bins_.nominal, labels, values, self.groups_, int(labels.max()) + 1, ends
        )
        draws = max(1, n_groups * min(self.max_rows, n) // n)
        growth = Growth(
            draws, int(self.max_features or np.sqrt(d)), int(self.min_leaf), bool(self.random_cuts)
        )
        seeds = np.random.RandomState(seed_from(self.random_state)).randint(
            2**31 - 1, size=self.n_estimators, dtype=np.int64
        )
        self.in_bag_: Bools = np.zeros((self.n_estimators, n_groups), dtype=bool)
        self.trees_ = _joined(
            in_threads(
                lambda some: grow_trees(sample, growth, seeds[some], self.in_bag_[some]),
                blocks(self.n_estimators, _TREES_PER_CALL),
                self.n_jobs,
            )
        )
        return self

    def first(self, n_trees: int) -> Self:
        """The fitted forest, cut down to its first trees."""
        small = copy.copy(self)
        small.in_bag_ = self.in_bag_[:n_trees]
        small.trees_ = self.trees_._replace(starts=self.trees_.starts[: n_trees + 1])
        return small

    def leaves(self, X: Any) -> Ints:
        """(T, n) int32: the node at which each row ends in each tree."""
        binned = self._binned(X)
        reached = np.empty((len(self.in_bag_), len(binned)), dtype=np.int32)
        self._by_rows(lambda rows: descend(self.trees_, binned, rows.start, rows.stop, reached), len(binned))
        return reached

    def _code_target(self, y: Any, n: int) -> tuple[Ints, Floats]:
        """The `labels` and `values` of a `Sample`."""
        raise NotImplementedError

    def _binned(self, X: Any) -> Array:
        coded = self._code(X)
        return self.bins_.transform(coded)

    def _by_rows(self, work: Callable[[slice], None], n: int) -> None:
        in_threads(work, blocks(n, _ROWS_PER_CALL), self.n_jobs)

    def _reach(self, binned: Array) -> Ints:
        reached = np.empty((len(self.in_bag_), len(binned)), dtype=np.int32)
        descend(self.trees_, binned, 0, len(binned), reached)
        return reached

    def _leaf_totals(self, binned: Array, width: int, out_of_bag: bool) -> Floats:
        """(n, width): what the leaves that each row reaches hold, added over the trees."""
        total = np.zeros((len(binned), width))

        def add(rows: slice) -> None:
            reached = self._reach(binned[rows])
            skip = (
                self.in_bag_.take(self.groups_[rows], axis=1) if out_of_bag else np.zeros(reached.shape, bool)
            )
            add_shares(self.trees_, reached, skip, total[rows])

        self._by_rows(add, len(binned))
        return total


class RandomForestCore(Forest):
    """A `Forest` for classes, which splits by Gini impurity."""

    def _code_target(self, y: Any, n: int) -> tuple[Ints, Floats]:
        return self._code_labels(y, n), np.empty(0)

    def votes(self, X: Any) -> Ints:
        """(T, n) int32: each tree's prediction for each row, as an index into `classes_`."""
        binned = self._binned(X)
        votes = np.empty((len(self.in_bag_), len(binned)), dtype=np.int32)

        def vote(rows: slice) -> None:
            votes[:, rows] = self.binned_votes(binned[rows])

        self._by_rows(vote, len(binned))
        return votes

    def binned_votes(self, binned: Array) -> Ints:
        """The same on one thread, for rows that `bins_` has binned."""
        return votes_of(self.trees_, self._reach(binned))

    def predict_proba(self, X: Any) -> Floats:
        """The mean class shares of the leaves that each row reaches."""
        return self._mean_shares(self._binned(X), out_of_bag=False)

    def oob_proba(self, X: Any) -> Floats:
        """`predict_proba` for the training rows, each by the trees that did not draw it; uniform if all did."""
        return self._mean_shares(self._binned(X), out_of_bag=True)

    def predict(self, X: Any) -> Array:
        """The class with the highest mean share."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _mean_shares(self, binned: Array, out_of_bag: bool) -> Floats:
        total = self._leaf_totals(binned, len(self.classes_), out_of_bag)
        total[~total.any(axis=1)] = 1
        return np.asarray(total / total.sum(axis=1, keepdims=True))


class RegressionForestCore(Forest):
    """A `Forest` for numbers, which splits by variance."""

    def _code_target(self, y: Any, n: int) -> tuple[Ints, Floats]:
        values = self._code_numbers(y, n)
        # Leaves hold float32, which would lose the digits of values far from 0, and overflow on huge ones.
        self.centre_ = float(np.median(values))
        self.scale_ = float(np.abs(values - self.centre_).max()) or 1.0
        return np.zeros(n, dtype=np.int64), (values - self.centre_) / self.scale_

    def predict(self, X: Any) -> Floats:
        """The mean of the leaves that each row reaches."""
        total = self._leaf_totals(self._binned(X), 1, out_of_bag=False)[:, 0]
        return np.asarray(self.centre_ + self.scale_ * total / len(self.in_bag_))

    def oob_predict(self, leaves: Ints) -> Floats:
        """`predict` from the training rows' `leaves`, by the trees that did not draw each; the median if all did."""
        total, drawn = np.zeros((leaves.shape[1], 1)), self.in_bag_.take(self.groups_, axis=1)
        add_shares(self.trees_, leaves, drawn, total)
        return np.asarray(
            self.centre_ + self.scale_ * total[:, 0] / np.maximum(len(drawn) - drawn.sum(axis=0), 1)
        )


def _joined(parts: list[Trees]) -> Trees:
    sizes = np.concatenate(
        [np.zeros((1, 2), dtype=np.int64), *(np.diff(part.starts, axis=0) for part in parts)]
    )
    nodes = np.concatenate([part.nodes for part in parts])
    return Trees(nodes, np.concatenate([part.shares for part in parts]), sizes.cumsum(axis=0))
