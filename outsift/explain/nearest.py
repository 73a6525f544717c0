"""A row's nearest rows by forest proximity, found through the members of its leaves."""

from typing import NamedTuple

import numpy as np

from outsift.arrays import Array, Floats, Ints
from outsift.explain.commonest import take_commonest
from outsift.kernels import kernel
from outsift.threads import blocks, in_threads

_SHORTLIST = 24


class _Members(NamedTuple):
    """The rows in leaf v of tree t are rows[starts[k] : starts[k + 1]], where k = v + the nodes before t."""

    rows: Ints
    starts: Ints


def nearest_rows(
    leaves: Ints, binned: Array, own_leaves: Ints, own_binned: Array, places: Ints, k: int
) -> tuple[Ints, Floats]:
    """For each of m rows, the k rows that share most leaves with it (or −1), and the share of trees in which they do.

    `leaves` (T, n) and `binned` (n, d) describe the table, and `own_leaves` and `own_binned` the m rows, which are at
    `places` in it, or −1. A tree does not count for a row whose leaf is −1. Among equals, nearer bins win.

    A row's leaves are visited from the smallest up, within a budget that no table of 2,000 rows exhausts. Beyond it a
    nearer row can be missed, but the shares that are returned are exact.
    """
    budget = int(np.clip(1e9 / leaves.shape[1], 2000, 200_000))
    roots = np.concatenate([[0], np.cumsum(np.maximum(leaves.max(axis=1), own_leaves.max(axis=1)) + 2)])
    # Each tree's last key belongs to no leaf, and so has no members.
    keys = np.ascontiguousarray((own_leaves + np.where(own_leaves < 0, roots[1:, None], roots[:-1, None])).T)
    sizes = np.zeros(roots[-1], dtype=np.int64)
    sizes[keys] = budget
    members = _list_members(leaves, roots, sizes)
    keys = np.take_along_axis(keys, np.argsort(np.diff(members.starts)[keys], axis=1, kind="stable"), axis=1)
    shortlists = np.full((len(places), max(_SHORTLIST, k)), -1)
    shared, distance = np.zeros_like(shortlists), np.zeros_like(shortlists)
    own = np.ascontiguousarray(own_leaves.T)

    def search(some: slice) -> None:
        _shortlist(members, keys[some], places[some], budget, leaves.shape[1], shortlists[some])
        _compare(leaves, binned, own[some], own_binned[some], shortlists[some], shared[some], distance[some])

    in_threads(search, blocks(len(places), 1024))
    order = np.lexsort((distance, -shared))[:, :k]
    shares = np.take_along_axis(shared, order, 1) / (own >= 0).sum(axis=1, keepdims=True)
    return np.take_along_axis(shortlists, order, 1), shares


@kernel
def _list_members(leaves: Ints, roots: Ints, limits: Ints) -> _Members:
    """A counting sort of every tree's rows by leaf, which keeps at most limits[k] rows of leaf k."""
    sizes, starts = np.zeros(len(limits), np.int64), np.zeros(len(limits) + 1, np.int64)
    for t in range(len(leaves)):
        for leaf in leaves[t]:
            sizes[roots[t] + leaf] += 1
    for k in range(len(limits)):
        starts[k + 1] = starts[k] + min(sizes[k], limits[k])
        sizes[k] = starts[k]
    rows = np.zeros(starts[-1], np.int32)
    for t in range(len(leaves)):
        for i in range(leaves.shape[1]):
            k = roots[t] + leaves[t, i]
            if sizes[k] < starts[k + 1]:
                rows[sizes[k]] = i
                sizes[k] += 1
    return _Members(rows, starts)


@kernel
def _shortlist(members: _Members, keys: Ints, places: Ints, budget: int, n: int, shortlists: Ints) -> None:
    """Fill each shortlist with the rows met most often in the leaves `keys`."""
    meetings, met = np.zeros(n, np.int32), np.zeros(budget + 1, np.int32)
    for i in range(len(keys)):
        n_met, left = 0, budget
        for k in keys[i]:
            stop = min(members.starts[k + 1], members.starts[k] + left)
            left -= stop - members.starts[k]
            for row in members.rows[members.starts[k] : stop]:
                met[n_met] = row
                n_met += meetings[row] == 0
                meetings[row] += 1
        if places[i] >= 0:
            meetings[places[i]] = 0
        take_commonest(met[:n_met], meetings, shortlists[i])


@kernel
def _compare(
    leaves: Ints, binned: Array, own: Ints, own_binned: Array, shortlists: Ints, shared: Ints, distance: Ints
) -> None:
    """Count the leaves that each row shares with those on its shortlist, and sum the differences of their bins."""
    for t in range(len(leaves)):
        for i in range(len(shortlists)):
            for s in range(shortlists.shape[1] if own[i, t] >= 0 else 0):
                shared[i, s] += shortlists[i, s] >= 0 and leaves[t, shortlists[i, s]] == own[i, t]
    for i in range(len(shortlists)):
        for s in range(shortlists.shape[1]):
            for j in range(binned.shape[1]):
                distance[i, s] += abs(np.int64(binned[shortlists[i, s], j]) - np.int64(own_binned[i, j]))
