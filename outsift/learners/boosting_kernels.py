"""Kernels for boosted trees that grow a level at a time, on features of at most 256 bins.

A level's `cuts` is (nodes, 3): a row goes right if its bin of the feature cuts[node, 0] lies outside cuts[node, 1] to
cuts[node, 2]. `columns` is (d, n) uint8. `nodes` is (n,) uint8, so a tree has at most eight levels.
"""

import numpy as np

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.kernels import inline_kernel
from outsift.learners.binning import N_BINS

_RIDGE = 3.0
_ROWS_IN_CACHE = 4096


@inline_kernel
def step_down(columns: Array, cuts: Array, nodes: Array) -> None:
    """Move every row to a child of its node.

    Each cut is tried on all rows, 32 to an instruction, which beats looking up each row's own cut.
    """
    for first in range(0, len(nodes), _ROWS_IN_CACHE):
        own = nodes[first : first + _ROWS_IN_CACHE]
        for node in range(
            len(cuts) - 1, -1, -1
        ):  # downwards, since a child's number is never below its parent's
            values = columns[cuts[node, 0], first : first + _ROWS_IN_CACHE]
            parent, left, right = np.uint8(node), np.uint8(2 * node), np.uint8(2 * node + 1)
            low, span = np.uint8(cuts[node, 1]), np.uint8(cuts[node, 2] - cuts[node, 1])
            for i in range(len(own)):
                child = right if np.uint8(values[i] - low) > span else left
                own[i] = child if own[i] == parent else own[i]


@inline_kernel
def choose_cuts(
    columns: Array, nominal: Bools, sizes: Ints, features: Ints, rows: Array, nodes: Array, slopes: Floats,
    cuts: Array, gains: Floats,
) -> None:  # fmt: skip
    """Set each node's row of `cuts` to a feature and the lowest and highest bin that go left.

    The bins of feature j are below sizes[j]. `slopes` (rows, 2) holds each of the `rows`' pull and weight.
    """
    width = sizes.max()
    # As one complex number, a pull and its weight take one addition.
    pairs, histogram = slopes.view(np.complex64).ravel(), np.zeros(len(cuts) * width, np.complex64)
    starts, totals, best = (
        np.zeros(len(rows), np.uint32),
        np.zeros(len(cuts), np.complex128),
        np.zeros(len(cuts)),
    )
    for place in range(len(rows)):
        starts[place] = nodes[rows[place]] * width
        totals[nodes[rows[place]]] += pairs[place]
    for node in range(len(cuts)):
        cuts[node, 2] = N_BINS - 1
    for j in features:
        column = columns[j]
        for place in range(len(rows)):
            histogram[np.uint32(starts[place] + column[rows[place]])] += pairs[place]
        for node in range(len(cuts)):
            pull, weight, passed = totals[node].real, totals[node].imag, 0j
            whole = pull * pull / (weight + _RIDGE)
            for b in range(sizes[j]):
                cell = np.uint32(node * width + b)
                passed = histogram[cell] + (0j if nominal[j] else passed)
                histogram[cell] = 0
                left, right = passed.imag + _RIDGE, weight - passed.imag + _RIDGE
                gain = (passed.real**2 * right + (pull - passed.real) ** 2 * left) / (left * right) - whole
                if gain > best[node] + 1e-6:
                    best[node] = gain
                    cuts[node, 0], cuts[node, 1], cuts[node, 2] = j, b * nominal[j], b
    for node in range(len(cuts)):
        gains[cuts[node, 0]] += best[node]


@inline_kernel
def newton_step(
    rows: Array, leaves: Array, slopes: Floats, rate: float, steps: Floats, logits: Floats
) -> None:
    """Set each leaf's damped Newton step in `steps` (leaves, K), and move every row by it."""
    n, K = logits.shape
    weights = np.zeros_like(steps)
    for k in range(K):
        for place in range(len(rows)):
            steps[leaves[rows[place]], k] += slopes[k, place, 0]
            weights[leaves[rows[place]], k] += slopes[k, place, 1]
        for leaf in range(len(steps)):
            steps[leaf, k] = min(max(rate * steps[leaf, k] / (weights[leaf, k] + _RIDGE), -1.5), 1.5)
    for i in range(n):
        for k in range(K):
            logits[i, k] += steps[leaves[i], k]
