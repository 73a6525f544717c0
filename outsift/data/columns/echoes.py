"""Columns that echo a numeric target, such as its logarithm, its value with tax, or its band.

One that was made from the target agrees with it even where it is wrong, and so would hide those errors. One that was
made earlier, or measured apart, disagrees just there, and is the best evidence about those rows.
"""

import numpy as np
import pandas as pd

from outsift.arrays import Floats
from outsift.data.columns.probe import at_most
from outsift.data.encoding import FeatureMatrix

_MANY = 20  # rows, or different values
_SAMPLE = 1000
_TOUCHING = 0.2  # the gap between two bands that were cut from the values, as a share of their width
_CLOSE = 0.06  # how far apart the values of rows with adjacent cells are, as a share of how far any two are


def find_exact_echoes(features: pd.DataFrame, y: Floats) -> list[str]:
    """The columns whose order is the target's without one exception, so that they can expose no wrong value."""
    rows = np.flatnonzero(~np.isnan(y))
    some = at_most(rows, _SAMPLE)
    sample, found = FeatureMatrix.of(features.iloc[some]), []
    for name, cells, n_levels in zip(features, sample.values.T, sample.schema.n_levels, strict=True):
        if _is_in_step(cells, y[some], n_levels > 0):
            whole = FeatureMatrix.of(features[[name]]).values[rows, 0]
            found += [name] * _is_in_step(whole, y[rows], n_levels > 0)
    return found if len(found) < features.shape[1] else []


def _is_in_step(cells: Floats, y: Floats, is_nominal: bool) -> bool:
    known = ~np.isnan(cells)
    levels, codes = np.unique(cells[known], return_inverse=True)
    if len(levels) < 3 or len(codes) < _MANY:
        return False
    low, high = np.full(len(levels), np.inf), np.full(len(levels), -np.inf)
    np.minimum.at(low, codes, y[known])
    np.maximum.at(high, codes, y[known])
    order = np.argsort(low) if is_nominal else np.arange(len(levels))[:: 1 if low[0] < low[-1] else -1]
    gaps = low[order][1:] - high[order][:-1]
    if gaps.min() < 0:
        return False
    if not is_nominal and np.count_nonzero(gaps) >= _MANY:
        return True
    # Kinds of product whose prices lie far apart are in step too, but were not cut from the prices.
    return bool(np.median(gaps) < _TOUCHING * np.median(high - low))


def find_close_echoes(X: FeatureMatrix, y: Floats) -> tuple[int, ...]:
    """The columns of numbers that alone give most values nearly exactly, whatever their exceptions."""
    values, counts = np.unique(y[at_most(np.arange(len(y)), _SAMPLE)], return_counts=True)
    # The commonest value may be that of most rows.
    rows = at_most(np.flatnonzero(y != values[counts.argmax()]), _SAMPLE)
    if len(values) < _MANY:
        return ()
    rows = np.random.default_rng(0).permutation(rows)
    ranks, cells = np.searchsorted(np.sort(y[rows]), y[rows]), X.values[rows]
    steps = np.abs(np.diff(ranks[np.argsort(cells, axis=0, kind="stable")], axis=0))
    close = np.median(steps, axis=0) <= max(_CLOSE * np.median(np.abs(np.diff(ranks))), 1)
    return tuple(np.flatnonzero(close & (X.schema.n_levels == 0) & ~X.schema.derived).tolist())
