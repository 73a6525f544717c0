"""Kernels that pass rows down grown trees."""

import numpy as np

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.kernels import kernel
from outsift.learners.forest_growth import CHILD, FEATURE, HIGH, LOW, Trees

_LANES = 512


@kernel
def descend(trees: Trees, binned: Array, start: int, stop: int, reached: Ints) -> None:
    """Set reached[t, i] to the leaf's index among tree t's nodes, for rows start..stop − 1 of `binned` (n, d).

    Rows take their steps in turn, without branches, so that the processor overlaps their memory reads.
    """
    active = np.zeros(_LANES, np.uint32)
    for t in range(len(reached)):
        nodes, at = trees.nodes[trees.starts[t, 0] :], reached[t]
        for first in range(start, stop, _LANES):
            size = min(_LANES, stop - first)
            for lane in range(size):
                active[lane] = first + lane
                at[first + lane] = 0
            n_active = np.uint64(size if nodes[0, FEATURE] >= 0 else 0)
            while n_active:
                n_left = np.uint64(0)
                for lane in range(n_active):
                    row = active[lane]
                    node = np.uint32(at[row])
                    offset = np.uint64(binned[row, np.uint32(nodes[node, FEATURE])] - nodes[node, LOW])
                    outside = offset > np.uint64(nodes[node, HIGH] - nodes[node, LOW])
                    child = np.uint32(nodes[node, CHILD] + outside)
                    at[row] = child
                    active[n_left] = row
                    n_left += np.uint64(nodes[child, FEATURE] >= 0)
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
