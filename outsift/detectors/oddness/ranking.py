"""How far each row is from the table's ordinary rows, of which up to a third may be odd."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Floats
from outsift.detectors.oddness.company import Company
from outsift.detectors.oddness.coordinates import Coordinates
from outsift.detectors.oddness.relations import Relations
from outsift.detectors.oddness.rows import Rows, lowest

_CROWD = 0.1  # the share of the rows whose nearness first says which rows are ordinary
_ORDINARY, _PEERS = 0.7, 0.85  # the shares of the rows that the relations and the company come from
_ROUNDS = 5
_MEAN_MISS = np.sqrt(2 / np.pi)  # of a normal value, in deviations
_NEAR, _LEAST_NEAR = 0.3, 0.01  # of the usual distance, and in units: copies are not infinitely ordinary


@dataclass(frozen=True)
class Ranking:
    """The geometric mean of three distances: Mahalanobis', the cells' summed misses, and that to the row's company."""

    coordinates: Coordinates
    relations: Relations
    company: Company
    near: float

    @classmethod
    def fit(cls, rows: Rows, coordinates: Coordinates) -> "Ranking":
        """Start from the densest rows, then refit to those that fit best, as in the minimum covariance determinant."""
        points = coordinates.place(rows.X)
        relations = Relations.unrelated(points, coordinates.numeric)
        filled = relations.misfit(points, rows).filled
        distance = Company.of(filled, rows.hashes, _CROWD).distance(filled, rows)
        near = _NEAR * float(np.median(distance)) + _LEAST_NEAR
        for _ in range(_ROUNDS):
            relations = relations.refit(points, filled, rows, lowest(distance, _ORDINARY))
            misfit = relations.misfit(points, rows)
            distance, filled = misfit.distance, misfit.filled
        peers = lowest(distance, _PEERS)
        return cls(coordinates, relations, Company.of(filled[peers], rows.hashes[peers]), near)

    def distance(self, rows: Rows) -> Floats:
        """(n,) from 0."""
        misfit = self.relations.misfit(self.coordinates.place(rows.X), rows)
        misses = np.sqrt(self.coordinates.per_column((misfit.misses / self.relations.spread) ** 2))
        missed = misses.sum(axis=1) + _MEAN_MISS * np.isnan(rows.X.values).sum(axis=1)
        apart = self.company.distance(misfit.filled, rows) + self.near
        return np.asarray(np.cbrt(np.sqrt(misfit.distance) * missed * apart))
