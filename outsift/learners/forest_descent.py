"""Kernels that pass rows down grown trees."""

import numpy as np

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.kernels import kernel
from outsift.learners.forest_growth import CHILD, FEATURE, HIGH, LOW, Trees

_LANES = 512
_STEPS = 4  # taken between two sweeps for rows that have arrived


@kernel
def descend(trees: Trees, binned: Array, start: int, stop: int, reached: Ints) -> None:
    """Set reached[t, i] to the leaf's index among tree t's nodes, for rows start..stop − 1 of `binned` (n, d).

    Rows take their steps in turn, without branches, so that the processor overlaps their memory reads.
    """
    rows, at = np.zeros(_LANES, np.uint32), np.zeros(_LANES, np.uint32)
    for t in range(len(reached)):
        nodes, leaves = trees.nodes[trees.starts[t, 0] :], reached[t]
        for first in range(start, stop, _LANES):
            n_active = np.uint64(min(_LANES, stop - first))
            for lane in range(n_active):
                rows[lane], at[lane] = first + lane, 0
            while n_active:
                for _ in range(_STEPS):
                    for lane in range(n_active):
                        node = at[lane]
                        feature, low = nodes[node, FEATURE], nodes[node, LOW]
                        offset = np.uint64(binned[rows[lane], np.uint32(max(feature, 0))] - low)
                        child = nodes[node, CHILD] + (offset > np.uint64(nodes[node, HIGH] - low))
                        at[lane] = child + (feature >> 31 & node - child)  # a leaf stays put
                n_left = np.uint64(0)
                for lane in range(n_active):
                    row, node = rows[lane], at[lane]
                    leaves[row] = node
                    rows[n_left], at[n_left] = row, node
                    n_left += np.uint64(nodes[node, FEATURE] >= 0)
                n_active = n_left


@kernel
def add_shares(trees: Trees, reached: Ints, skip: Bools, total: Floats) -> None:
    """Add to `total` (n, K) the class shares of the leaves in `reached` (T, n), but not where `skip` (T, n) is set."""
    for t in range(len(reached)):
        nodes, shares = trees.nodes[trees.starts[t, 0] :], trees.shares[trees.starts[t, 1] :]
        for i in range(reached.shape[1]):
            if not skip[t, i]:
                node = reached[t, i]
                for entry in range(nodes[node, LOW], nodes[node, HIGH]):
                    total[i, int(shares[entry, 0])] += shares[entry, 1]


@kernel
def votes_of(trees: Trees, reached: Ints) -> Ints:
    """(T, n) int32: the class that each leaf in `reached` predicts."""
    votes = np.empty(reached.shape, np.int32)
    for t in range(len(reached)):
        nodes, shares = trees.nodes[trees.starts[t, 0] :], trees.shares[trees.starts[t, 1] :]
        for i in range(reached.shape[1]):
            votes[t, i] = shares[nodes[reached[t, i], LOW], 0]
    return votes
