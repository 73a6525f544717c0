"""Which rows must be held out together, so that none can vouch for another."""

import numpy as np
import pandas as pd

from outsift.arrays import Array, Bools, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.data.equal_rows import expected_repeats, first_equal_row
from outsift.data.near_copies import connected, link_near_copies
from outsift.errors import InputError

_MANY_REPEATS = 5
_FEW_PATTERNS = 50
_BY_CHANCE = 0.1  # the share of a row's repeats that independent columns must explain
_MAX_CHAIN = 0.1  # of the rows: about one fold


def find_copies(X: FeatureMatrix, labels: Array, equal: Ints, stamps: Bools) -> Ints:
    """Number the rows from 0, so that copies and near-copies share a number. They may differ in `stamps`."""
    copies, distinct = _copies(X, labels, equal), np.unique(equal, return_index=True)[1]
    near = link_near_copies(X, distinct, ~stamps)[equal]
    has_company = np.bincount(near)[near] > np.bincount(equal)[equal]
    return numbered(np.where(has_company, len(copies) + near, copies))


def with_plain_copies(X: FeatureMatrix, labels: Array, copies: Ints, stamps: Bools) -> Ints:
    """Where the plain features tell most rows apart, rows that share them are one record, whatever their texts say."""
    if X.schema.n_plain in (0, X.shape[1]):
        return copies
    plain = X.first(X.schema.n_plain)
    equal = numbered(first_equal_row(plain.values))
    if equal.max() < len(equal) / 2:
        return copies
    return _joined(copies, find_copies(plain, labels, equal, stamps[: plain.shape[1]]))


def find_units(copies: Ints, groups: Ints | None) -> Ints:
    """Number the rows from 0 by unit: a group, a set of copies of one row, or a row by itself."""
    return copies if groups is None else _joined(numbered(groups), copies)


def group_codes(groups: object, n: int) -> Ints:
    """Number the caller's groups. A blank is a group of its own."""
    values = np.asarray(groups)
    if values.shape != (n,):
        raise InputError(f"groups has shape {values.shape}, but X has {n} rows. Give one group per row.")
    codes = pd.factorize(pd.Series(values).replace("", None), sort=True)[0]
    return np.where(codes < 0, n + np.arange(n), codes)


def numbered(keys: Array) -> Ints:
    """From 0, in the order of first appearance."""
    return np.asarray(pd.factorize(keys)[0], dtype=np.int64)


def agreeing(index: Ints, labels: Array) -> Ints:
    """For each row, how many rows share both its index and its label, itself included."""
    codes = pd.factorize(labels, use_na_sentinel=False)[0]
    pairs = numbered(index * (codes.max() + 1) + codes)
    return np.bincount(pairs)[pairs]


def _copies(X: FeatureMatrix, labels: Array, equal: Ints) -> Ints:
    """Number the rows so that copies share a number.

    Equal rows count as copies of one record, unless they repeat often and look like separate observations: their
    labels differ, the table has only a few patterns, or its columns have so few values that rows must coincide.
    """
    sizes = np.bincount(equal)
    separate = sizes[equal] >= _MANY_REPEATS
    if separate.any() and len(sizes) > _FEW_PATTERNS:
        mixed = agreeing(equal, labels) < sizes[equal]
        separate &= mixed | (expected_repeats(X.values) >= _BY_CHANCE * sizes[equal])
    return numbered(np.where(separate, len(sizes) + np.arange(len(labels)), equal))


def _joined(groups: Ints, copies: Ints) -> Ints:
    """Merge groups that share a copied row, unless such rows chain much of the table into one unit."""
    n = len(groups)
    merged = numbered(connected(groups, n + copies, 2 * n)[groups])
    return merged if np.bincount(merged).max() <= max(_MAX_CHAIN * n, np.bincount(groups).max()) else groups
