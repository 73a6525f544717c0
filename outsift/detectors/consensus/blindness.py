"""Rows that lack what decides the class. The members still answer, and the pool would make their guess a certainty."""

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix

_MIN_LEVEL_ROWS = 3
_TELLING = 0.3  # the share of rows that would have to change class


def blindness(X: FeatureMatrix, labels: Ints, gains: Floats) -> Floats:
    """(n,) from 0 to 1: how much of the features' (d,) `gains` lies in a row's gaps and in levels too rare to learn."""
    unknown = np.isnan(X.values)
    prior = np.bincount(labels) / len(labels)
    for j in np.flatnonzero(unknown.any(axis=0)):
        unknown[:, j] &= not _tell_the_class(labels[unknown[:, j]], prior)
    for j in np.flatnonzero(X.schema.n_levels):
        codes = np.nan_to_num(X.values[:, j] + 1).astype(np.intp)
        unknown[:, j] |= np.bincount(codes)[codes] < _MIN_LEVEL_ROWS
    # Both powers play down what is slight: the gain that a useless feature gets by chance, and a gap among many.
    shares = np.square(gains) / (gains @ gains + 1e-300)
    return np.asarray(np.minimum(np.einsum("ij,j->i", unknown, shares), 1) ** 1.5)


def _tell_the_class(labels: Ints, prior: Floats) -> bool:
    """Whether the rows with a gap differ from the rest so clearly that the gap is a value like any other."""
    distance = np.abs(np.bincount(labels, minlength=len(prior)) / len(labels) - prior).sum() / 2
    by_chance = np.sqrt(prior * (1 - prior) / len(labels)).sum() / 2
    return bool(distance > _TELLING + by_chance and len(labels) >= 10)
