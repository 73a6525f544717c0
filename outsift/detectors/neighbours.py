"""The exact nearest points, by Euclidean distance."""

import numpy as np
from scipy.spatial import KDTree

from outsift.arrays import Array, Floats, Ints
from outsift.blas import serial_blas
from outsift.kernels import inner_kernel, kernel
from outsift.threads import blocks, cores, in_threads

_MAX_TREE_WIDTH = 8
_QUERIES, _POINTS = 128, 1024  # in one product of matrices, which stays in the processor's cache
_RUN = 32  # bounds that are ruled out together
_UNDERFLOW = 1e-30


def nearest(points: Floats, queries: Floats, k: int) -> tuple[Floats, Ints]:
    """Two (queries, k) arrays: the ascending distances to the k nearest points, and those points' positions.

    Beyond a few columns no tree helps. There, single precision gives a lower bound of every squared distance, at
    twice the speed, and only the few points that it cannot rule out are measured.
    """
    if points.shape[1] <= _MAX_TREE_WIDTH:
        distances, found = KDTree(points).query(queries, k, workers=cores())
        return distances.reshape(-1, k), found.reshape(-1, k)
    order = np.random.default_rng(0).permutation(len(points))  # in a sorted table, each point would be nearer
    points, queries = np.ascontiguousarray(points[order]), np.ascontiguousarray(queries)
    left, right, unit = _factors(points, queries)
    squares, found = np.full((len(queries), k), np.inf), np.zeros((len(queries), k), dtype=np.int64)

    def search(some: slice) -> None:
        for part in blocks(len(points), _POINTS):
            _admit(
                left[some] @ right[part].T,
                unit,
                queries[some],
                points,
                part.start,
                squares[some],
                found[some],
            )

    with serial_blas():
        in_threads(search, blocks(len(queries), _QUERIES))
    return np.sqrt(squares), order[found]


def _factors(points: Floats, queries: Floats) -> tuple[Array, Array, float]:
    """Float32 matrices for which left @ right.T × unit is at most the squared distance, whatever the rounding."""
    centre = np.median(points, axis=0)
    left, right = queries - centre, points - centre
    size = max(np.abs(left).max(), np.abs(right).max(), _UNDERFLOW)
    left, right = left / size, right / size
    safely = 1 - 2 * (points.shape[1] + 4) * float(np.finfo(np.float32).eps)
    left = np.column_stack([-2 * left, safely * np.sum(left**2, axis=1) - _UNDERFLOW, np.ones(len(left))])
    right = np.column_stack([right, np.ones(len(right)), safely * np.sum(right**2, axis=1)])
    return left.astype(np.float32), right.astype(np.float32), float(size**2)


@kernel
def _admit(
    bounds: Array, unit: float, queries: Floats, points: Floats, first: int, squares: Floats, found: Ints
) -> None:
    """Update each query's ascending `squares` and `found` with the points from `first` on that `bounds` leave open."""
    for i in range(len(queries)):
        limit = np.float32(squares[i, -1] / unit)
        for start in range(0, bounds.shape[1], _RUN):
            run = bounds[i, start : start + _RUN]
            if len(run) == _RUN and not _any_within(run, limit):
                continue
            for place in range(len(run)):
                if run[place] <= limit:
                    _insert(
                        queries[i], points[first + start + place], first + start + place, squares[i], found[i]
                    )
                    limit = np.float32(squares[i, -1] / unit)


@inner_kernel
def _any_within(run: Array, limit: np.float32) -> bool:
    within = False
    for place in range(_RUN):
        within |= run[place] <= limit
    return within


@inner_kernel
def _insert(query: Floats, point: Floats, position: int, squares: Floats, found: Ints) -> None:
    square, place = 0.0, len(squares) - 1
    for j in range(len(query)):
        square += (query[j] - point[j]) ** 2
    if square < squares[place]:
        while place and squares[place - 1] > square:
            squares[place], found[place] = squares[place - 1], found[place - 1]
            place -= 1
        squares[place], found[place] = square, position
