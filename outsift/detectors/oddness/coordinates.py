"""Rows as points, in units that neither a wild value nor a long tail can stretch."""

from dataclasses import dataclass, replace

import numpy as np

from outsift.arrays import Bools, Floats, Ints
from outsift.data.dense import DenseEncoder, bounded
from outsift.data.encoding import FeatureMatrix
from outsift.threads import blocks

_ONE_SIGMA = 0.68  # the share of a normal column within one deviation of its centre
_SIGMA_PER_MEAN_DEVIATION = 1.25
_KNEE, _EVEN_KNEE = 2.0, 1.5
_WILD = 20  # units; no value counts for more in a mean
_ROUNDING, _TINY = 1e-12, 1e-100  # a smaller difference from the centre, relative or absolute, is none
_INDICATORS, _ALL_INDICATORS = (3, 32), 2000  # of one column, for its commonest levels; of all columns
_COLUMNS_PER_PASS = 32


@dataclass(frozen=True)
class Coordinates:
    """A number is measured from its column's median, and a level is a 0/1 column. A gap stays NaN.

    A column's unit is the usual distance of the values that are not the median, so a sparse column has one too.
    The components of a text or an embedding share one, which keeps their geometry.
    """

    encoder: DenseEncoder
    evening: Floats  # per coordinate: what `evened` multiplies its unit by
    ties: Floats  # per coordinate: the chance that two rows have the same value
    knee: float = _KNEE  # beyond about this many units, distance grows by its logarithm

    @classmethod
    def fit(cls, X: FeatureMatrix) -> "Coordinates":
        encoder = DenseEncoder.fit(X, "none", _indicators(X))
        measures = np.array([_measure(column) for column in bounded(X.values).T])
        names, derived = np.array(X.schema.names), X.schema.derived
        for name in set(names[derived]):
            own = derived & (names == name)
            spread = np.nan_to_num(bounded(X.values[:, own]) - measures[own, 0])
            measures[own, 1:] = np.sqrt(np.sum(spread**2) / len(X)) or 1, 1, 0
        centre, unit, evening, ties = measures[encoder.source].T
        numeric = encoder.level < 0
        encoder = replace(encoder, offset=np.where(numeric, centre, 0), scale=np.where(numeric, unit, 1))
        return cls(encoder, np.where(numeric, evening, 1), np.where(numeric, ties, 1))

    @property
    def numeric(self) -> Bools:
        return self.encoder.level < 0

    @property
    def source(self) -> Ints:
        """The column that each coordinate comes from, ascending."""
        return self.encoder.source

    def evened(self) -> "Coordinates":
        """With units half way to the mean deviation: a sparse column counts for more, and a long tail for less."""
        encoder = replace(self.encoder, scale=self.encoder.scale * self.evening)
        return replace(self, encoder=encoder, knee=_EVEN_KNEE)

    def place(self, X: FeatureMatrix) -> Floats:
        """(n, coordinates)"""
        points = self.encoder.transform(X)
        np.copyto(points, self.knee * np.arcsinh(points / self.knee), where=self.numeric)
        points[np.isnan(X.values)[:, self.source]] = np.nan
        return points

    def per_column(self, values: Floats, how: np.ufunc = np.add) -> Floats:
        """From (n, coordinates) to (n, columns)."""
        if self.source[-1] + 1 == len(self.source):
            return values
        return np.asarray(how.reduceat(values, np.flatnonzero(np.diff(self.source, prepend=-1)), axis=1))

    def partners(self, X: FeatureMatrix, columns: list[int], count: int) -> Ints:
        """For each of `columns`, the `count` others that are most correlated with it in `X`, the closest first."""
        away = np.nan_to_num(self.place(X))
        away -= away.mean(axis=0)
        away /= np.maximum(np.linalg.norm(away, axis=0), np.finfo(float).tiny)
        partners = np.empty((len(columns), min(count, X.shape[1] - 1)), dtype=np.int64)
        for some in blocks(len(columns), _COLUMNS_PER_PASS):
            own = np.isin(self.source, columns[some])
            likeness = self.per_column(np.abs(away[:, own].T @ away), np.maximum)
            for i, j in enumerate(columns[some], some.start):
                closest = np.argsort(-likeness[self.source[own] == j].max(axis=0), kind="stable")
                partners[i] = closest[closest != j][: partners.shape[1]]
        return partners


def width(X: FeatureMatrix) -> int:
    """The most coordinates that the columns can have."""
    return int(np.clip(X.schema.n_levels, 1, _indicators(X)).sum())


def _indicators(X: FeatureMatrix) -> int:
    return int(np.clip(_ALL_INDICATORS // (np.count_nonzero(X.schema.n_levels) or 1), *_INDICATORS))


def _measure(column: Floats) -> tuple[float, float, float, float]:
    """The centre, unit, evening and ties of one column. The unit of a constant is its own size."""
    known = np.sort(column[~np.isnan(column)])
    centre = float(known[(len(known) - 1) // 2] + known[len(known) // 2]) / 2 if len(known) else 0
    away = np.sort(np.abs(known - centre))
    away = away[away > _ROUNDING * abs(centre) + _TINY]
    if not len(away):
        return centre, max(abs(centre), 1), 1, 1
    unit = away[int(_ONE_SIGMA * len(away))]
    evening = np.sqrt(_SIGMA_PER_MEAN_DEVIATION * np.minimum(away / unit, _WILD).sum() / len(known))
    counts = np.diff(np.flatnonzero(np.diff(known, prepend=-np.inf, append=np.inf)))
    return centre, unit, evening, np.sum((counts / len(known)) ** 2)
