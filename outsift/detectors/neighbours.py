"""The exact nearest points, by Euclidean distance."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from outsift.arrays import Array, Floats, Ints
from outsift.blas import serial_blas
from outsift.kernels import inner_kernel, kernel
from outsift.threads import blocks, cores, in_threads

_MAX_TREE_WIDTH = 6
_POINTS_PER_CORNER = (
    300  # with so many for each of the 2ᵈ corners of a cube, a tree helps with more columns too
)
_QUERIES, _POINTS = 128, 8192  # in one product of matrices
_LANES = 256  # the points are dealt into lanes, and a lane is passed over if its least bound is too high
_LARGEST, _UNDERFLOW = 1e15, 1e-30  # a coordinate whose square single precision holds; what it may lose


class _Bounds(NamedTuple):
    """Lower bounds, in `unit`s, of the squared distances from m queries to the points from `first` on."""

    each: Array  # (m, depth, lanes)
    least: Array  # (m, lanes)
    likely: Array  # (m,) a bound that k or a few more points are within
    unit: float
    first: int


class _Best(NamedTuple):
    """(m, k) each: the ascending squared distances so far, and their points."""

    squares: Floats
    found: Ints


def nearest(points: Floats, queries: Floats, k: int) -> tuple[Floats, Ints]:
    """Two (queries, k) arrays: the ascending distances to the k nearest points, and those points' positions.

    Beyond a few columns no tree helps. There, single precision gives a lower bound of every squared distance, at
    twice the speed, and only the few points that it cannot rule out are measured.
    """
    if points.shape[1] <= _MAX_TREE_WIDTH or len(points) >= _POINTS_PER_CORNER * 2 ** points.shape[1]:
        distances, found = KDTree(points).query(queries, k, workers=cores())
        return distances.reshape(-1, k), found.reshape(-1, k)
    points, queries = np.ascontiguousarray(points), np.ascontiguousarray(queries)
    left, right, unit = _factors(points, queries)
    squares, found = np.full((len(queries), k), np.inf), np.zeros((len(queries), k), dtype=np.int64)

    def search(some: slice) -> None:
        for part in blocks(len(right), _POINTS):
            bounds = (left[some] @ right[part].T).reshape(some.stop - some.start, -1, _LANES)
            least = bounds.min(axis=1)
            likely = np.sort(least, axis=1)[:, min(k, _LANES - 1)].copy()
            best = _Best(squares[some], found[some])
            _admit(_Bounds(bounds, least, likely, unit, part.start), queries[some], points, best)

    with serial_blas():
        in_threads(search, blocks(len(queries), _QUERIES))
    return np.sqrt(squares), found


def _factors(points: Floats, queries: Floats) -> tuple[Array, Array, float]:
    """Float32 matrices for which left @ right.T × unit is at most the squared distance, whatever the rounding."""
    centre = np.median(points, axis=0)
    left, right = queries - centre, points - centre
    size = max(np.abs(left).max(), np.abs(right).max(), _UNDERFLOW) / _LARGEST
    left, right = left / size, right / size
    safely = 1 - 2 * (points.shape[1] + 4) * float(np.finfo(np.float32).eps)
    left = np.column_stack([-2 * left, safely * np.sum(left**2, axis=1) - _UNDERFLOW, np.ones(len(left))])
    right = np.column_stack([right, np.ones(len(right)), safely * np.sum(right**2, axis=1)])
    right = np.pad(right, ((0, -len(right) % _LANES), (0, 0)))
    right[len(points) :, -1] = np.finfo(np.float32).max  # no point, but fills the last lanes
    return left.astype(np.float32), right.astype(np.float32), float(size**2)


@kernel
def _admit(bounds: _Bounds, queries: Floats, points: Floats, best: _Best) -> None:
    """Measure the likely points first, which seldom leaves any other open."""
    for i in range(len(queries)):
        _measure(bounds, i, -np.inf, np.float64(bounds.likely[i]), queries, points, best)
        _measure(bounds, i, np.float64(bounds.likely[i]), np.inf, queries, points, best)


@inner_kernel
def _measure(
    bounds: _Bounds, i: int, low: float, high: float, queries: Floats, points: Floats, best: _Best
) -> None:
    """Offer query i the points whose bounds are in (low, high], unless they rule them out."""
    high = min(high, best.squares[i, -1] / bounds.unit)
    for lane in range(_LANES if high > low else 0):
        for depth in range(bounds.each.shape[1] if bounds.least[i, lane] <= high else 0):
            point = bounds.first + depth * _LANES + lane
            if (
                bounds.each[i, depth, lane] <= high
                and bounds.each[i, depth, lane] > low
                and point < len(points)
            ):
                square = 0.0
                for j in range(points.shape[1]):
                    square += (queries[i, j] - points[point, j]) ** 2
                _insert(best, i, square, point)
                high = min(high, best.squares[i, -1] / bounds.unit)


@inner_kernel
def _insert(best: _Best, i: int, square: float, point: int) -> None:
    squares, found, place = best.squares, best.found, best.squares.shape[1] - 1
    if square < squares[i, place]:
        while place and squares[i, place - 1] > square:
            squares[i, place], found[i, place] = squares[i, place - 1], found[i, place - 1]
            place -= 1
        squares[i, place], found[i, place] = square, point
