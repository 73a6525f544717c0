"""Top(p), the |C(p)| rows nearest to p, summarised without the proximity matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.equal_rows import first_equal
from outsift.detectors.rfoex.factor_kernels import (
    Units,
    class_proximity_sums,
    index_leaves,
    leaf_tops,
    pack_votes,
    roomy_leaf_tops,
    vote_tops,
)
from outsift.detectors.rfoex.leaf_sums import weighted_sums
from outsift.detectors.rfoex.proximity import Proximities
from outsift.threads import blocks, in_threads

_QUERIES_PER_CALL = 1024

Search = Callable[[Ints, Floats], None]


@dataclass(frozen=True)
class ComparisonRows:
    """The rows that Top(p) is taken from, and how many rows of the table each stands for."""

    rows: Ints
    weights: Ints

    @classmethod
    def everything(cls, n: int) -> "ComparisonRows":
        return cls(np.arange(n), np.ones(n, dtype=np.int64))

    @classmethod
    def sample(cls, labels: Ints, size: int, rng: np.random.Generator) -> "ComparisonRows":
        """About `size` rows, stratified, with extra rows for small classes. A class's weights add up to its size."""
        rows, weights = [], []
        sizes = np.bincount(labels)
        for label in np.flatnonzero(sizes):
            taken = min(sizes[label], max(size * sizes[label] // len(labels), size // (4 * len(sizes)), 1))
            rows.append(rng.choice(np.flatnonzero(labels == label), taken, replace=False))
            weights.append(np.diff(np.arange(taken + 1) * sizes[label] // taken))
        return cls(np.concatenate(rows), np.concatenate(weights))


def proximity_sums(proximities: Proximities, labels: Ints, n_jobs: int | None) -> Ints:
    """Σ Prox(p, q), in whole trees, over the q that have p's label, p included."""
    by_class = np.argsort(labels, kind="stable")
    starts = np.concatenate([[0], np.bincount(labels).cumsum()])
    sums = in_threads(
        lambda trees: class_proximity_sums(proximities.signatures[trees], by_class, starts),
        blocks(proximities.n_trees, 25),
        n_jobs,
    )
    return np.asarray(np.sum(sums, axis=0))


@dataclass(frozen=True)
class TopSets:
    """Answers questions on one table. Rows with one class and one signature are asked about, and counted, once."""

    proximities: Proximities
    labels: Ints
    n_jobs: int | None
    n_known: int | None = None  # rows from here on are new: they are asked about, and never counted

    def summarise(self, rows: Ints, reference: ComparisonRows) -> Floats:
        """(len(rows), 2): the share of Top(p) in another class, and the mean proximity over Top(p)."""
        members, which = self._distinct_in_tree_order(reference.rows)
        weights, queries = np.bincount(which, reference.weights).astype(np.int64), members
        if rows is not reference.rows:
            queries, which = self._distinct_in_tree_order(rows)
        if self.proximities.kind == "vote":
            return self._answers(self._vote_search(members, weights), queries)[which]
        tops = self._answers(self._leaf_search(members, weights, 1), queries)
        if (crowded := np.isnan(tops[:, 0])).any():
            lane_bits = next(bits for bits in (8, 16, 32) if self.proximities.n_trees < 2**bits)
            tops[crowded] = self._answers(self._leaf_search(members, weights, lane_bits), queries[crowded])
        return tops[which]

    @cached_property
    def _twins(self) -> Ints:
        return first_equal([self.labels, *self.proximities.signatures])

    @cached_property
    def _sums_over_all(self) -> Ints:
        asked = self.proximities.signatures
        known = np.ascontiguousarray(asked[:, : self.n_known])
        return weighted_sums(known, np.ones(known.shape[1]), asked, self.n_jobs).astype(np.int64)

    def _distinct_in_tree_order(self, rows: Ints) -> tuple[Ints, Ints]:
        """The distinct `rows` by class, then by their first leaves, and where each of `rows` is among them.

        This puts near rows side by side, where they share counter words and cache lines.
        """
        distinct, which = np.unique(self._twins[rows], return_inverse=True)
        # Only the order within a class is at stake, so 16 bits will do, which NumPy sorts by radix.
        first_leaves = self.proximities.signatures[5::-1].take(distinct, axis=1).astype(np.uint16)
        order = np.lexsort((*first_leaves, self.labels[distinct]))
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        return distinct[order], place[which]

    def _answers(self, search: Search, asked: Ints) -> Floats:
        found = np.empty((len(asked), 2))
        in_threads(
            lambda some: search(asked[some], found[some]), blocks(len(asked), _QUERIES_PER_CALL), self.n_jobs
        )
        return found

    def _units(self, members: Ints, weights: Ints) -> Units:
        labels, n_classes = self.labels[members], self.labels.max() + 1
        starts, sizes = (
            np.searchsorted(labels, np.arange(n_classes + 1)),
            np.bincount(labels, weights, n_classes),
        )
        return Units(weights, starts, sizes.astype(np.int64), self.proximities.n_trees)

    def _vote_search(self, members: Ints, weights: Ints) -> Search:
        votes = self.proximities.signatures
        n_planes = max(int(votes.max()).bit_length(), 1)
        packed, units = pack_votes(votes.take(members, axis=1), n_planes), self._units(members, weights)

        def search(rows: Ints, tops: Floats) -> None:
            vote_tops(packed, units, pack_votes(votes.take(rows, axis=1), n_planes), self.labels[rows], tops)

        return search

    def _leaf_search(self, members: Ints, weights: Ints, lane_bits: int) -> Search:
        leaves, sums = self.proximities.signatures, self._sums_over_all
        # Fill each class up to whole words with weightless copies of its last unit.
        counts = np.unique(self.labels[members], return_counts=True)[1]
        ends = np.repeat(counts.cumsum(), -counts % (64 // lane_bits))
        members, weights = np.insert(members, ends, members[ends - 1]), np.insert(weights, ends, 0)
        index = index_leaves(leaves.take(members, axis=1), leaves.max(axis=1).astype(np.int64) + 1, lane_bits)
        units = self._units(members, weights)

        def search(rows: Ints, tops: Floats) -> None:
            queries = np.ascontiguousarray(leaves.take(rows, axis=1).T)
            if lane_bits == 1:
                roomy_leaf_tops(index, units, queries, self.labels[rows], sums[rows], tops)
            else:
                leaf_tops(index, lane_bits, units, queries, self.labels[rows], tops)

        return search
