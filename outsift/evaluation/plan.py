"""Choosing the rows and the folds on which the verdict is reached."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from outsift.arrays import Bools, Floats, Ints
from outsift.config.clean import EvaluateOptions
from outsift.data.equal_rows import row_hashes
from outsift.data.labelled_rows import LabelledRows
from outsift.evaluation.folds import Fold, forward_folds, repeated_folds, stratified_sample

_MIN_TRAINING_ROWS = 10
_THRICE_UP_TO, _ONCE_FROM = 2500, 10_000  # rows
_MIN_TEST_UNITS = 10
_TEST_WINDOWS = 15
_NOISY = "The test {}s may be noisy too."


@dataclass(frozen=True)
class Plan:
    """The rows to judge on and their folds. With no folds, `method` says why."""

    rows: LabelledRows
    folds: list[Fold]
    method: str

    @cached_property
    def clusters(self) -> Ints:
        """A number for each tested row. Rows of one unit, or of one window of time, are no independent evidence."""
        clusters, times = self.rows.units.copy(), self.rows.times
        if times is not None and len(self.folds) == 1:
            test = self.folds[0].test
            clusters[test] = _windows(times[test], clusters[test])
        elif times is not None:
            for window, fold in enumerate(self.folds):
                clusters[fold.test] = window
        return clusters


def plan_folds(rows: LabelledRows, options: EvaluateOptions, seed: int) -> Plan:
    """No fold splits a unit. Neither the order of the rows nor copies of them change the plan."""
    distinct, which = _chosen(rows, options.evaluation_rows, seed)
    # Repeats average out the luck of one fit, which on so many rows is small.
    is_large = min(len(rows), options.evaluation_rows) >= _ONCE_FROM and rows.times is None
    rows = rows.take(distinct)
    repeats = options.repeats or (1 if is_large else 3 if len(rows) <= _THRICE_UP_TO else 2)
    folds = [
        fold for fold in _folds(rows, options.folds, repeats, seed) if len(fold.train) >= _MIN_TRAINING_ROWS
    ]
    if len(folds) < 2 or (rows.times is None and len(folds) < 2 * repeats):
        why = f"there are too few rows, groups or distinct times for folds of {_MIN_TRAINING_ROWS} training rows"
        return Plan(rows, [], f"Not evaluated: {why}.")
    scheme = (
        f"{repeats} × " * (repeats > 1) + f"{len(folds) // repeats}-fold cross-validation"
        if rows.times is None
        else f"{len(folds)} tests on later rows after training on earlier ones,"
    )
    whole = "" if rows.groups is None else ", never splitting a group"
    return Plan(rows, folds, f"Measured by {scheme} on {which}{whole}. {_NOISY.format(rows.target.noun)}")


def plan_test(rows: LabelledRows, is_test: Bools, options: EvaluateOptions, seed: int) -> Plan:
    """One fold, which tests the rows marked `is_test` after training on the others.

    A test row that copies a training row is left out. A model that has learnt it by heart gets it right, wrong
    label and all, which would flatter the untouched rows and count against removing any.
    """
    is_copy = is_test & np.isin(rows.copies, rows.copies[~is_test])
    sides = np.flatnonzero(~is_test), np.flatnonzero(is_test & ~is_copy)
    copies = f" Test rows that copy a training row are left out: {is_copy.sum():,}." if is_copy.any() else ""
    too_few = (
        f"Not evaluated: it takes {_MIN_TRAINING_ROWS} training rows, and {_MIN_TEST_UNITS} distinct labelled "
        f"rows or groups in the test table.{copies}"
    )
    if not all(map(len, sides)):
        return Plan(rows, [], too_few)
    (train, of_train), (test, of_test) = (
        _chosen(rows.take(side), options.evaluation_rows, seed) for side in sides
    )
    rows = rows.take(np.concatenate([sides[0][train], sides[1][test]]))
    fold = Fold(np.arange(len(train)), len(train) + np.arange(len(test)), seed)
    if len(train) < _MIN_TRAINING_ROWS or len(np.unique(rows.units[fold.test])) < _MIN_TEST_UNITS:
        return Plan(rows, [], too_few)
    how = f"Measured on {of_test} of the test table, after training on {of_train} of the training table."
    return Plan(rows, [fold], f"{how}{copies} {_NOISY.format(rows.target.noun)}")


def _chosen(rows: LabelledRows, most: int, seed: int) -> tuple[Ints, str]:
    """The distinct rows, or a sample of about `most` of them, and that in words."""
    distinct = _without_copies(rows)
    which = f"{len(distinct):,} {'labelled' if len(distinct) == len(rows) else 'distinct'} rows"
    if len(distinct) <= most:
        return distinct, f"all {which}"
    sample = stratified_sample(rows.strata[distinct], _units(rows, distinct), most, seed)
    return distinct[sample], f"a sample of {len(sample):,} of the {which}"


def _windows(times: Floats, units: Ints) -> Ints:
    """Spans of time of about equal size; or the `units`, where the times are too few to give several."""
    windows = np.searchsorted(np.sort(times), times) * _TEST_WINDOWS // len(times)
    return windows if len(np.unique(windows)) >= _MIN_TEST_UNITS else units


def _without_copies(rows: LabelledRows) -> Ints:
    """One row for each set of copies, in an order that follows from their content."""
    firsts = rows.without_exact_copies()[0]
    return firsts[np.lexsort((rows.labels[firsts], row_hashes(rows.X.values)[firsts]))]


def _units(rows: LabelledRows, some: Ints) -> Ints:
    return np.asarray(pd.factorize(rows.units[some])[0])


def _folds(rows: LabelledRows, n_folds: int, repeats: int, seed: int) -> list[Fold]:
    if rows.times is None:
        return repeated_folds(rows.strata, rows.units, n_folds, repeats, seed)
    return [
        replace(fold, train=fold.train[~np.isin(rows.units[fold.train], rows.units[fold.test])])
        for fold in forward_folds(rows.times, rows.groups, n_folds * repeats, seed)
    ]
