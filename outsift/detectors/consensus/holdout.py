"""How the members hold rows out, so that no row of a unit can vouch for another."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.units import agreeing

N_FOLDS = 10


@dataclass(frozen=True)
class Holdout:
    """Every array is (n,)."""

    units: Ints  # the row's unit, from 0
    folds: Ints  # 0..N_FOLDS − 1, the same throughout a unit, and balanced by class
    weights: Floats  # how much independent evidence the row's label is, at most 1

    @classmethod
    def of(cls, units: Ints, labels: Ints, rng: np.random.Generator) -> "Holdout":
        return cls(units, _folds(units, labels, rng), _weights(units, labels))


def _folds(index: Ints, labels: Ints, rng: np.random.Generator) -> Ints:
    unit_labels = np.empty(index.max() + 1, dtype=np.int64)
    unit_labels[index] = labels
    order = rng.permutation(len(unit_labels))
    order = order[np.argsort(unit_labels[order], kind="stable")]
    folds = np.empty_like(order)
    folds[order] = np.arange(len(order)) % N_FOLDS
    return np.asarray(folds[index])


def _weights(index: Ints, labels: Ints) -> Floats:
    """One over the design effect of survey sampling: a unit whose labels always agree counts as one row."""
    mates = np.bincount(index)[index] - 1
    by_chance = np.square(np.bincount(labels) / len(labels)).sum()
    if not mates.any() or by_chance == 1:
        return np.ones(len(labels))
    agreement = ((agreeing(index, labels) - 1)[mates > 0] / mates[mates > 0]).mean()
    correlation = max(0.0, (agreement - by_chance) / (1 - by_chance))
    # However large a unit is, such as a whole hospital, the differences within it remain evidence.
    return np.asarray(np.maximum(1 / (1 + mates * correlation), (1 - correlation) ** 2 / 4))
