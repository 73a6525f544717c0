"""Columns that only record when, or in what order, a row was entered."""

import numpy as np
import pandas as pd

from outsift.arrays import Ints
from outsift.data.columns.counting import are_whole, count_distinct
from outsift.data.encoding import FeatureMatrix

_MIN_ROWS = 20
_UNIQUE_SHARE = 0.9
_FEW_CHANGES = 0.3  # of those that a random order would give
_FEW_LONERS = 0.1  # of the changes


def could_be_stamp(column: pd.Series) -> bool:
    """Times, or whole numbers that hardly repeat."""
    if column.dtype.kind == "M":
        return True
    if column.dtype.kind not in "iuf":
        return False
    head = np.asarray(column.array[:1000], dtype=float)
    if not are_whole(head):
        return False
    head = head[np.isfinite(head)]
    return len(head) >= _MIN_ROWS and count_distinct(head) >= _UNIQUE_SHARE * len(head)


def comes_in_runs(labels: Ints) -> bool:
    """Whether, in this order, the classes come in blocks with next to no stranger inside them."""
    changes = labels[1:] != labels[:-1]
    by_chance = len(labels) * (1 - np.square(np.bincount(labels) / len(labels)).sum())
    loners = np.count_nonzero(changes[1:] & changes[:-1] & (labels[2:] == labels[:-2]))
    return bool(changes.sum() < _FEW_CHANGES * by_chance and loners <= _FEW_LONERS * changes.sum())


def find_entry_order(features: pd.DataFrame, labels: Ints) -> list[str]:
    """The times and serial numbers along which the rows were entered class by class.

    Such a column repeats every label, the wrong ones too. A measurement with a threshold leaves the wrong ones standing
    alone among the other class. Whole numbers count only if they also run in the order of the rows.
    """
    found = []
    for name, column in features.items():
        if not could_be_stamp(column):
            continue
        values = FeatureMatrix.of(column.to_frame()).values[:, 0]
        rows = np.flatnonzero((labels >= 0) & ~np.isnan(values))
        steps = np.diff(values[rows])
        is_ordered = column.dtype.kind == "M" or (steps >= 0).all() or (steps <= 0).all()
        # Rows of one day are shuffled, so that only the column itself can put the classes in blocks.
        rows = np.random.default_rng(0).permutation(rows)
        if (
            is_ordered
            and len(rows) >= _MIN_ROWS
            and comes_in_runs(labels[rows[np.argsort(values[rows], kind="stable")]])
        ):
            found.append(name)
    return found if len(found) < features.shape[1] else []
