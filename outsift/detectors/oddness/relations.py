"""What the rest of a row says that each of its cells should be, by a normal model of some of the rows."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Array, Bools, Floats
from outsift.detectors.oddness.rows import Rows
from outsift.threads import blocks

_WIDEST = 400  # coordinates that are modelled together; a wider table is cut into groups
_SHRINKAGE = 1.5  # times coordinates per fitted row
_LEAST_RIDGE, _LEVEL_RIDGE = 1e-3, 0.02
_MOST_LEVERAGE = 0.9
_FILL_STEPS, _SOLVED = 8, 1e-12


@dataclass(frozen=True)
class Misfit:
    """Of n points. A gap misses by 0, and adds its expected 1 to `distance`."""

    distance: Floats  # (n,) the squared Mahalanobis distance
    misses: Floats  # (n, coordinates): the value less what the other coordinates predict
    filled: Floats  # the points, with the prediction in each gap


@dataclass(frozen=True)
class Relations:
    """With P the inverse covariance, regressing coordinate j on all others leaves (Px)ⱼ / Pⱼⱼ, of variance 1 / Pⱼⱼ."""

    centre: Floats
    precisions: list[Floats]  # one for each group
    ridge: Floats  # per coordinate, the least that is added to its variance
    hashes: Array  # of the fitted rows

    @classmethod
    def unrelated(cls, points: Floats, numeric: Bools) -> "Relations":
        """The model to start from, in which no coordinate says anything of another."""
        known = np.maximum(np.count_nonzero(~np.isnan(points), axis=0), 1)
        centre, ridge = np.nansum(points, axis=0) / known, np.where(numeric, _LEAST_RIDGE, _LEVEL_RIDGE)
        variance = np.nansum((points - centre) ** 2, axis=0) / known + ridge
        precisions = [np.diag(1 / variance[own]) for own in _groups(len(centre))]
        return cls(centre, precisions, ridge, np.zeros(0, dtype=np.uint64))

    def refit(self, points: Floats, filled: Floats, rows: Rows, some: Bools) -> "Relations":
        """One step of EM on `some` of the points, whose gaps this model has `filled`."""
        centre, precisions = filled[some].mean(axis=0), []
        ridge = self.ridge + np.isnan(points)[some].mean(axis=0) * self.spread**2
        for own in _groups(len(centre)):
            away = filled[some, own] - centre[own]
            covariance = away.T @ away / len(away)
            shrinkage = _SHRINKAGE * away.shape[1] / len(away) * (1 + covariance.diagonal())
            precisions.append(np.linalg.inv(covariance + np.diag(shrinkage + ridge[own])))
        return Relations(centre, precisions, self.ridge, rows.hashes[some])

    @property
    def spread(self) -> Floats:
        """The deviation of each coordinate's misses among the fitted rows."""
        return np.asarray(np.concatenate([precision.diagonal() for precision in self.precisions]) ** -0.5)

    def misfit(self, points: Floats, rows: Rows) -> Misfit:
        """A fitted row is measured as if the covariance had been found without it (Sherman and Morrison)."""
        gaps, away = np.isnan(points), points - self.centre
        distance, misses = gaps.sum(axis=1, dtype=float), np.empty(points.shape)
        weight = rows.among(self.hashes) / max(len(self.hashes), 1)
        for own, precision in zip(_groups(len(self.centre)), self.precisions, strict=True):
            if (some := gaps[:, own].any(axis=1)).any():
                away[some, own] = _filled(away[some, own], precision)
            pull = away[:, own] @ precision
            squared = _dots(pull, away[:, own])
            rest = 1 - np.minimum(weight * (squared + 1), _MOST_LEVERAGE)
            distance += squared / rest
            misses[:, own] = pull / (precision.diagonal() * rest[:, None] + weight[:, None] * pull**2)
        misses[gaps] = 0
        return Misfit(distance, misses, away + self.centre)


def _groups(width: int) -> list[slice]:
    n_groups = -(-width // _WIDEST)
    return blocks(width, -(-width // n_groups))


def _filled(away: Floats, precision: Floats) -> Floats:
    """Fill the gaps so that each row's distance is least."""
    gaps = np.isnan(away)
    away, open_ = np.where(gaps, 0, away), np.flatnonzero(gaps.any(axis=0))
    away[:, open_] += _solve(
        precision[np.ix_(open_, open_)], -away @ precision[:, open_], gaps.take(open_, axis=1)
    )
    return away


def _solve(matrix: Floats, sides: Floats, free: Bools) -> Floats:
    """For each row of `sides`, solve the equations of its `free` unknowns, with the others 0: conjugate gradients."""
    solution, direction, slope = np.zeros(sides.shape), np.zeros(sides.shape), sides * free
    steepness: Floats = np.ones(len(sides))
    for _ in range(min(_FILL_STEPS, free.sum(axis=1).max())):
        scaled = slope / matrix.diagonal()
        steepness, before = _dots(slope, scaled) + _SOLVED**2, steepness
        if steepness.max() < _SOLVED:
            break
        direction *= (steepness / before)[:, None]
        direction += scaled
        bend = direction @ matrix
        bend *= free
        step = (steepness / (_dots(direction, bend) + _SOLVED**2))[:, None]
        solution += step * direction
        slope -= step * bend
    return solution


def _dots(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", left, right))
