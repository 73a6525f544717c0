"""The local outlier factor (Breunig, Kriegel, Ng and Sander, 2000)."""

from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from outsift.arrays import Floats, Ints
from outsift.data.equal_rows import first_equal_row
from outsift.detectors.unlabelled import UnlabelledDetector
from outsift.errors import InputError
from outsift.threads import cores

_TIE = 1 + 1e-9  # distances this close are equal but for rounding
_MAX_TREE_WIDTH = 15


class LOF(UnlabelledDetector):
    """Scores each row by how much sparser its surroundings are than its neighbours'. About 1 is ordinary.

    Unlike in scikit-learn, a neighbourhood holds every row tied with the k-th, so row order cannot matter.
    `scale` standardises numeric columns first, which a table of mixed units needs.
    """

    def __init__(
        self,
        n_neighbors: int = 20,
        *,
        per_class: bool = False,
        scale: bool = False,
        contamination: float = 0.03,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.per_class = per_class
        self.scale = scale
        self.contamination = contamination

    def fit(self, X: Any, y: Any = None) -> Self:
        """Score the rows of `X`. `y` is used only with `per_class`."""
        if self.n_neighbors < 1:
            raise InputError(f"n_neighbors must be at least 1, not {self.n_neighbors!r}.")
        points, parts = self._split(X, y, "standard" if self.scale else "none")
        self.outlier_scores_ = np.empty(len(points))
        for rows in parts:
            self.outlier_scores_[rows] = local_outlier_factor(points[rows], self.n_neighbors)
        self.negative_outlier_factor_ = -self.outlier_scores_
        return self


def local_outlier_factor(points: Floats, k: int) -> Floats:
    """(n,) LOF. Equal rows are handled as one point with a count."""
    firsts, back, counts = np.unique(first_equal_row(points), return_inverse=True, return_counts=True)
    distinct = points[firsts]
    if len(distinct) == 1:
        return np.ones(len(points))
    point, neighbour, distance, k_distance = _neighbourhoods(distinct, counts, min(k, len(points) - 1))
    weight = counts[neighbour] - (point == neighbour)

    def mean_over_neighbours(values: Floats) -> Floats:
        return np.asarray(np.bincount(point, weight * values) / np.bincount(point, weight))

    density = 1 / mean_over_neighbours(np.maximum(k_distance[neighbour], distance))
    return np.asarray((mean_over_neighbours(density[neighbour]) / density)[back])


def _neighbourhoods(points: Floats, counts: Ints, k: int) -> tuple[Ints, Ints, Floats, Floats]:
    """Every (point, neighbour, distance), each point with itself too, and each point's k-distance."""
    k_distance = np.empty(len(points))
    pairs = []
    open_rows, width = np.arange(len(points)), k + 2
    while len(open_rows):
        width = min(width, len(points))
        distances, neighbours = _nearest(points, open_rows, width)
        # The k-th other row is the (k + 1)-th with the point itself.
        kth = (counts[neighbours].cumsum(axis=1) > k).argmax(axis=1)
        # Among more than k equal rows that distance is 0 and the density infinite. As the paper suggests,
        # such a point measures to its k-th distinct neighbour instead.
        kth[kth == 0] = min(k, width - 1)
        reach = np.maximum(distances[np.arange(len(kth)), kth], np.finfo(float).tiny ** 0.5)
        inside = distances <= reach[:, None] * _TIE
        closed = ~inside[:, -1] | (width == len(points))
        inside &= closed[:, None]
        k_distance[open_rows] = reach
        pairs.append((np.repeat(open_rows, inside.sum(axis=1)), neighbours[inside], distances[inside]))
        open_rows, width = open_rows[~closed], 4 * width
    point, neighbour, distance = map(np.concatenate, zip(*pairs, strict=True))
    return point, neighbour, distance, k_distance


def _nearest(points: Floats, rows: Ints, width: int) -> tuple[Floats, Ints]:
    if points.shape[1] <= _MAX_TREE_WIDTH:
        distances, neighbours = KDTree(points).query(points[rows], width, workers=cores())
    else:
        # Brute force expands |a − b|², which loses digits far from the origin.
        centred = points - np.median(points, axis=0)
        distances, neighbours = (
            NearestNeighbors(algorithm="brute").fit(centred).kneighbors(centred[rows], width)
        )
    return distances, neighbours
