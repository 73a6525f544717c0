"""Which rows must be held out together, so that none can vouch for another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from outsift.arrays import Bools, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.data.equal_rows import first_equal_row
from outsift.errors import InputError

N_FOLDS = 10
_MANY_REPEATS = 5
_FEW_PATTERNS = 50


@dataclass(frozen=True)
class Units:
    """A unit is a group, a set of copies of one row, or a row by itself. Every array is (n,)."""

    index: Ints  # the row's unit, from 0
    folds: Ints  # 0..N_FOLDS − 1, the same throughout a unit, and balanced by class
    weights: Floats  # how much independent evidence the row's label is, at most 1

    @classmethod
    def of(cls, X: FeatureMatrix, labels: Ints, groups: object, rng: np.random.Generator) -> "Units":
        """Find the copies among the rows, and join them with the caller's groups."""
        index = _copies(X, labels)
        if groups is not None:
            index = _joined(_group_codes(groups, len(labels)), index)
        return cls(index, _folds(index, labels, rng), _weights(index, labels))


def _group_codes(groups: object, n: int) -> Ints:
    values = np.asarray(groups)
    if values.shape != (n,):
        raise InputError(f"groups has shape {values.shape}, but X has {n} rows. Give one group per row.")
    codes = pd.factorize(values)[0]
    return _numbered(np.where(codes < 0, n + np.arange(n), codes))  # a blank is a group of its own


def _numbered(keys: Ints) -> Ints:
    return np.asarray(pd.factorize(keys)[0], dtype=np.int64)


def _copies(X: FeatureMatrix, labels: Ints) -> Ints:
    """Number the rows so that copies share a number.

    Equal rows count as copies of one record, unless they repeat often and look like separate observations: their
    labels differ, the table has only a few patterns, or its columns have so few values that rows must coincide.
    """
    patterns = _numbered(first_equal_row(X.values))
    sizes = np.bincount(patterns)
    separate = sizes[patterns] >= _MANY_REPEATS
    if separate.any() and len(sizes) > _FEW_PATTERNS:
        mixed = _agreeing(patterns, labels) < sizes[patterns]
        separate &= mixed | _coincide(X, sizes[patterns])
    return _numbered(np.where(separate, len(sizes) + np.arange(len(labels)), patterns))


def _coincide(X: FeatureMatrix, repeats: Ints) -> Bools:
    """Whether independent columns would give at least a tenth of each row's repeats."""
    expected = np.full(len(X), float(len(X)))
    for column in X.values.T:
        values = pd.factorize(column, use_na_sentinel=False)[0]
        expected *= np.bincount(values)[values] / len(X)
    return np.asarray(expected >= 0.1 * repeats)


def _agreeing(index: Ints, labels: Ints) -> Ints:
    """For each row, how many rows share both its index and its label, itself included."""
    pairs = _numbered(index * (labels.max() + 1) + labels)
    return np.bincount(pairs)[pairs]


def _joined(groups: Ints, copies: Ints) -> Ints:
    """Merge groups that share a copied row, unless such rows chain much of the table into one unit."""
    n = len(groups)
    links = coo_array((np.ones(n, dtype=bool), (groups, n + copies)), shape=(2 * n, 2 * n))
    merged = _numbered(connected_components(links, directed=False)[1][groups])
    return merged if np.bincount(merged).max() <= max(n / N_FOLDS, np.bincount(groups).max()) else groups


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
    agreement = ((_agreeing(index, labels) - 1)[mates > 0] / mates[mates > 0]).mean()
    correlation = max(0.0, (agreement - by_chance) / (1 - by_chance))
    # However large a unit is, such as a whole hospital, the differences within it remain evidence.
    return np.asarray(np.maximum(1 / (1 + mates * correlation), (1 - correlation) ** 2 / 4))
