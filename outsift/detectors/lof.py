"""The local outlier factor (Breunig, Kriegel, Ng and Sander, 2000)."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.equal_rows import first_equal_row
from outsift.detectors.neighbours import nearest
from outsift.detectors.unlabelled import UnlabelledDetector
from outsift.errors import InputError

_TIE = 1 + 1e-9  # distances this close are equal but for rounding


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
        self.outlier_scores_, self._densities = np.empty(len(points)), []
        for rows in parts:
            densities, self.outlier_scores_[rows] = _Densities.fit(points[rows], self.n_neighbors)
            self._densities.append(densities)
        self.negative_outlier_factor_ = -self.outlier_scores_
        return self

    def _score_in(self, part: int, points: Floats) -> Floats:
        return self._densities[part].factors(points)


class _Pairs(NamedTuple):
    """Every query with each point in its neighbourhood."""

    query: Ints
    neighbour: Ints
    distance: Floats
    weight: Ints  # the rows that the neighbour stands for

    def mean(self, values: Floats) -> Floats:
        return np.asarray(
            np.bincount(self.query, self.weight * values) / np.bincount(self.query, self.weight)
        )

    def density(self, k_distance: Floats) -> Floats:
        """Each query's local reachability density."""
        return 1 / self.mean(np.maximum(k_distance[self.neighbour], self.distance))


@dataclass(frozen=True)
class _Densities:
    """Equal rows are handled as one point with a count."""

    points: Floats
    counts: Ints
    k: int
    k_distance: Floats
    density: Floats

    @classmethod
    def fit(cls, rows: Floats, k: int) -> tuple["_Densities", Floats]:
        """Also gives the rows' own factors."""
        firsts, back, counts = np.unique(first_equal_row(rows), return_inverse=True, return_counts=True)
        points, k = rows[firsts], min(k, len(rows) - 1)
        if len(points) == 1:
            return cls(points, counts, k, np.ones(1), np.ones(1)), np.ones(len(rows))
        pairs, k_distance = _neighbourhoods(points, counts, points, k, own=True)
        density = pairs.density(k_distance)
        return cls(points, counts, k, k_distance, density), (pairs.mean(density[pairs.neighbour]) / density)[
            back
        ]

    def factors(self, new: Floats) -> Floats:
        """The LOF of new points. They change no density, and are not each other's neighbours."""
        if len(self.points) == 1:  # which has no density to compare with
            return np.asarray(1 + np.linalg.norm(new - self.points, axis=1))
        pairs, _ = _neighbourhoods(self.points, self.counts, new, self.k, own=False)
        return pairs.mean(self.density[pairs.neighbour]) / pairs.density(self.k_distance)


def _neighbourhoods(
    points: Floats, counts: Ints, queries: Floats, k: int, own: bool
) -> tuple[_Pairs, Floats]:
    """The pairs, and each query's k-distance. `own` says that the queries are the points themselves."""
    k_distance = np.empty(len(queries))
    pairs = []
    open_rows, width = np.arange(len(queries)), k + 2
    while len(open_rows):
        width = min(width, len(points))
        distances, neighbours = nearest(points, queries[open_rows], width)
        # The k-th other row is the (k + 1)-th with the point itself.
        kth = (counts[neighbours].cumsum(axis=1) >= k + own).argmax(axis=1)
        # Among more than k equal rows that distance is 0 and the density infinite. As the paper suggests,
        # such a point measures to its k-th distinct neighbour instead.
        kth[(kth == 0) & (distances[:, 0] == 0)] = min(k, width - 1)
        reach = np.maximum(distances[np.arange(len(kth)), kth], np.finfo(float).tiny ** 0.5)
        inside = distances <= reach[:, None] * _TIE
        closed = ~inside[:, -1] | (width == len(points))
        inside &= closed[:, None]
        k_distance[open_rows] = reach
        pairs.append((np.repeat(open_rows, inside.sum(axis=1)), neighbours[inside], distances[inside]))
        open_rows, width = open_rows[~closed], 4 * width
    query, neighbour, distance = map(np.concatenate, zip(*pairs, strict=True))
    return _Pairs(query, neighbour, distance, counts[neighbour] - (own & (query == neighbour))), k_distance
