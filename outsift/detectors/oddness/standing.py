"""Which rows and cells stand out: those that a nearly empty stretch parts from all the others."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Bools, Floats
from outsift.detectors.oddness.company import Company
from outsift.detectors.oddness.coordinates import Coordinates
from outsift.detectors.oddness.fence import fence
from outsift.detectors.oddness.levels import Levels
from outsift.detectors.oddness.relations import Misfit, Relations
from outsift.detectors.oddness.rows import Rows, lowest

_MOST_ALONE = 0.1  # of the rows
_MOST_MISSED = 0.03  # of one column's cells; more are a kind of row
_LONELIEST = 0.002  # of the rows
_REMOTE, _REMOTE_UNITS = 4.0, 1.5  # times the median distance, and at the least
_FILLING_ROUNDS = 2

# The parts of a fence's least step, in units.
_LEAST_STEP = 0.03
_NARROW_STEP = 0.15  # over the number of columns: in one or two, only the tail lacks close company
_TIED_STEP = 0.8  # for the misses of a column in which all rows tie
_TIED_ROW_STEP = 0.5  # for the company, in a table that has such a column


@dataclass(frozen=True)
class Standing:
    """A row stands out if it has no company, if a number is far from what the others predict, or by a level.

    These models learn from nearly all rows. To those of `Ranking`, every minority is far away.
    """

    coordinates: Coordinates
    relations: Relations
    miss_fences: Floats  # per coordinate
    company: Company
    company_fence: float
    levels: Levels

    @classmethod
    def fit(cls, rows: Rows, coordinates: Coordinates) -> "Standing":
        points, ties = coordinates.place(rows.X), coordinates.ties
        relations, gaps = Relations.unrelated(points, coordinates.numeric), np.isnan(points)
        filled = relations.misfit(points, rows).filled
        for _ in range(_FILLING_ROUNDS if gaps.any() else 0):
            relations = relations.refit(points, filled, rows, np.ones(len(points), dtype=bool))
            filled = relations.misfit(points, rows).filled
        company = Company.of(filled, rows.hashes)
        apart = company.distance(filled, rows)
        relations = relations.refit(points, filled, rows, lowest(apart, 1 - _MOST_MISSED))
        misses = np.where(gaps, np.nan, np.abs(relations.misfit(points, rows).misses))
        miss_fences = _miss_fences(misses, coordinates, rows.X.schema.derived)
        least_step = _LEAST_STEP + _NARROW_STEP / len(ties) + _TIED_ROW_STEP * ties.max() ** 2
        company_fence = _company_fence(apart, least_step)
        return cls(
            coordinates, relations, miss_fences, company, company_fence, Levels.fit(rows.X, coordinates)
        )

    def stands_out(self, rows: Rows) -> Bools:
        misfit = self.relations.misfit(self.coordinates.place(rows.X), rows)
        alone = self.company.distance(misfit.filled, rows) > self.company_fence
        return np.asarray(alone | (self._cells(misfit, rows) > 1).any(axis=1))

    def cell_scores(self, rows: Rows) -> Floats:
        """(n, columns): the oddness of the cell, plus its part in the distance to the company, in squared fences."""
        misfit = self.relations.misfit(self.coordinates.place(rows.X), rows)
        apart = (misfit.filled - self.company.centres(misfit.filled)) / self.company_fence
        scores = self._cells(misfit, rows) ** 2 + self.coordinates.per_column(apart**2)
        return np.where(np.isnan(rows.X.values), 0, scores)

    def _cells(self, misfit: Misfit, rows: Rows) -> Floats:
        """(n, columns): above 1 beyond the fence."""
        missed = self.coordinates.per_column(np.abs(misfit.misses) / self.miss_fences)
        return np.asarray(np.maximum(missed, self.levels.surprise(rows.X) / self.levels.fence))


def _miss_fences(misses: Floats, coordinates: Coordinates, derived: Bools) -> Floats:
    """Only for the user's own numbers: every topic is far out in some component of a text."""
    numbers = np.flatnonzero(coordinates.numeric & ~derived[coordinates.source])
    fences, least_steps = np.full(misses.shape[1], np.inf), _LEAST_STEP + _TIED_STEP * coordinates.ties
    fences[numbers] = [fence(misses[:, j], _MOST_MISSED, least_steps[j], len(numbers)) for j in numbers]
    return fences


def _company_fence(apart: Floats, least_step: float) -> float:
    """Real faults often fill the stretch that would part them from the rest, so the few loneliest rows need none."""
    remote = max(_REMOTE * (float(np.median(apart)) + least_step), _REMOTE_UNITS)
    loneliest = float(np.quantile(apart, 1 - _LONELIEST, method="higher"))
    return min(fence(apart, _MOST_ALONE, least_step), max(remote, loneliest))
