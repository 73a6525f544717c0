"""Rows that lack what decides the class. The members still answer, and the pool would make their guess a certainty."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Bools, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.data.units import numbered

_MIN_LEVEL_ROWS = 3
_TELLING = 0.3  # the share of rows that would have to change class


@dataclass(frozen=True)
class Blindness:
    """Gives each row a number from 0 to 1: how much of the features' gains lies in its gaps and its rare levels."""

    shares: Floats  # (d,) of the gains
    telling: Bools  # (d,) the features whose gaps are a value like any other
    rare: dict[int, Bools]  # of each nominal feature, whether a gap and then each level is too rare to learn

    @classmethod
    def fit(cls, X: FeatureMatrix, labels: Ints, gains: Floats) -> "Blindness":
        gaps, prior = np.isnan(X.values), np.bincount(labels) / len(labels)
        telling = np.zeros(len(gains), dtype=bool)
        for j in np.flatnonzero(gaps.any(axis=0)):
            telling[j] = _tell_the_class(labels[gaps[:, j]], prior)
        rare = {
            j: np.bincount(_codes(X, j), minlength=size + 1) < _MIN_LEVEL_ROWS
            for j, size in enumerate(X.schema.n_levels)
            if size
        }
        # A text's components count as one feature. The square plays down what a useless one gains by chance.
        columns = numbered(np.array(X.schema.names, dtype=object))
        totals = np.bincount(columns, gains)
        shares = np.square(totals) / (totals @ totals + 1e-300) / np.bincount(columns)
        return cls(shares[columns], telling, rare)

    def __call__(self, X: FeatureMatrix) -> Floats:
        unknown = np.isnan(X.values) & ~self.telling
        for j, rare in self.rare.items():
            unknown[:, j] |= rare[_codes(X, j)]
        # The power plays down a gap among many.
        return np.asarray(np.minimum(np.einsum("ij,j->i", unknown, self.shares), 1) ** 1.5)


def _codes(X: FeatureMatrix, j: int) -> Ints:
    return np.nan_to_num(X.values[:, j] + 1).astype(np.int64)


def _tell_the_class(labels: Ints, prior: Floats) -> bool:
    """Whether the rows with a gap differ from the rest so clearly that the gap is a value like any other."""
    distance = np.abs(np.bincount(labels, minlength=len(prior)) / len(labels) - prior).sum() / 2
    by_chance = np.sqrt(prior * (1 - prior) / len(labels)).sum() / 2
    return bool(distance > _TELLING + by_chance and len(labels) >= 10)
