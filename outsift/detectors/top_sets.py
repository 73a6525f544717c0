"""Top(p), the |C(p)| rows nearest to p, summarised without the proximity matrix."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.detectors.factor_kernels import (
    Units,
    index_leaves,
    leaf_tops,
    pack_votes,
    roomy_leaf_tops,
    vote_tops,
)
from outsift.detectors.proximity import Proximities
from outsift.threads import blocks, in_threads

_QUERIES_PER_CALL = 512

Search = Callable[[Ints, Floats], None]


@dataclass(frozen=True)
class Reference:
    """The rows that Top(p) is taken from, and how many rows of the table each stands for."""

    rows: Ints
    weights: Ints

    @classmethod
    def everything(cls, n: int) -> "Reference":
        return cls(np.arange(n), np.ones(n, dtype=np.int64))

    @classmethod
    def sample(cls, labels: Ints, size: int, rng: np.random.Generator) -> "Reference":
        """About `size` rows, stratified, with extra rows for small classes. A class's weights add up to its size."""
        rows, weights = [], []
        sizes = np.bincount(labels)
        for label in np.flatnonzero(sizes):
            taken = min(sizes[label], max(size * sizes[label] // len(labels), size // (4 * len(sizes)), 1))
            rows.append(rng.choice(np.flatnonzero(labels == label), taken, replace=False))
            weights.append(np.diff(np.arange(taken + 1) * sizes[label] // taken))
        return cls(np.concatenate(rows), np.concatenate(weights))


def top_sets(
    proximities: Proximities, labels: Ints, twins: Ints, rows: Ints, reference: Reference, n_jobs: int | None
) -> Floats:
    """(len(rows), 2): the share of Top(p) in another class, and the mean proximity over Top(p).

    `twins[i]` is the first row with the class and the signature of row i.
    """
    members, which = _distinct_in_tree_order(proximities, labels, twins[reference.rows])
    weights, queries = np.bincount(which, reference.weights).astype(np.int64), members
    if rows is not reference.rows:
        queries, which = _distinct_in_tree_order(proximities, labels, twins[rows])

    def answers(search: Search, asked: Ints) -> Floats:
        found = np.empty((len(asked), 2))
        in_threads(
            lambda some: search(asked[some], found[some]), blocks(len(asked), _QUERIES_PER_CALL), n_jobs
        )
        return found

    if proximities.kind == "vote":
        return answers(_vote_search(proximities, labels, members, weights), queries)[which]
    tops = answers(_leaf_search(proximities, labels, members, weights, 1), queries)
    if (crowded := np.isnan(tops[:, 0])).any():
        lane_bits = next(bits for bits in (8, 16, 32) if proximities.n_trees < 2**bits)
        tops[crowded] = answers(
            _leaf_search(proximities, labels, members, weights, lane_bits), queries[crowded]
        )
    return tops[which]


def _distinct_in_tree_order(proximities: Proximities, labels: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The distinct `rows` by class, then by their first leaves, and where each of `rows` is among them.

    This puts near rows side by side, where they share counter words and cache lines.
    """
    distinct, which = np.unique(rows, return_inverse=True)
    # Only the order within a class is at stake, so 16 bits will do, which NumPy sorts by radix.
    order = np.lexsort(
        (*proximities.signatures[5::-1].take(distinct, axis=1).astype(np.uint16), labels[distinct])
    )
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    return distinct[order], place[which]


def _units(labels: Ints, weights: Ints, n_classes: int, n_trees: int) -> Units:
    starts = np.searchsorted(labels, np.arange(n_classes + 1))
    return Units(weights, starts, np.bincount(labels, weights, n_classes).astype(np.int64), n_trees)


def _vote_search(proximities: Proximities, labels: Ints, members: Ints, weights: Ints) -> Search:
    votes = proximities.signatures
    n_planes = max(int(votes.max()).bit_length(), 1)
    packed = pack_votes(votes.take(members, axis=1), n_planes)
    units = _units(labels[members], weights, labels.max() + 1, proximities.n_trees)
    return lambda rows, tops: vote_tops(
        packed, units, pack_votes(votes.take(rows, axis=1), n_planes), labels[rows], tops
    )


def _leaf_search(
    proximities: Proximities, labels: Ints, members: Ints, weights: Ints, lane_bits: int
) -> Search:
    leaves = proximities.signatures
    # Fill each class up to whole words with weightless copies of its last unit.
    counts = np.unique(labels[members], return_counts=True)[1]
    ends = np.repeat(counts.cumsum(), -counts % (64 // lane_bits))
    members, weights = np.insert(members, ends, members[ends - 1]), np.insert(weights, ends, 0)
    index = index_leaves(
        leaves.take(members, axis=1), weights, leaves.max(axis=1).astype(np.int64) + 1, lane_bits
    )
    units = _units(labels[members], weights, labels.max() + 1, proximities.n_trees)

    def search(rows: Ints, tops: Floats) -> None:
        queries = np.ascontiguousarray(leaves.take(rows, axis=1).T)
        if lane_bits == 1:
            roomy_leaf_tops(index, units, queries, labels[rows], tops)
        else:
            leaf_tops(index, lane_bits, units, queries, labels[rows], tops)

    return search
