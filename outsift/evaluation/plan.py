"""Choosing the rows and the folds on which the verdict is reached."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from outsift.arrays import Ints
from outsift.config.clean import EvaluateOptions
from outsift.data.equal_rows import row_hashes
from outsift.data.labelled_rows import LabelledRows
from outsift.evaluation.folds import Fold, forward_folds, repeated_folds, stratified_sample

_MIN_TRAINING_ROWS = 10


@dataclass(frozen=True)
class Plan:
    """The rows to judge on and their folds. With no folds, `method` says why."""

    rows: LabelledRows
    folds: list[Fold]
    method: str


def plan_folds(rows: LabelledRows, options: EvaluateOptions, seed: int) -> Plan:
    """No fold splits a unit. Neither the order of the rows nor copies of them change the plan."""
    distinct = _without_copies(rows)
    which = f"{len(distinct):,} {'labelled' if len(distinct) == len(rows) else 'distinct'} rows"
    if len(distinct) > options.evaluation_rows:
        sample = stratified_sample(
            rows.strata[distinct], _units(rows, distinct), options.evaluation_rows, seed
        )
        distinct, which = distinct[sample], f"a sample of {len(sample):,} of the {which}"
    else:
        which = f"all {which}"
    rows = rows.take(distinct)
    repeats = options.repeats or (3 if len(rows) <= 2500 else 2)
    folds = [
        fold for fold in _folds(rows, options.folds, repeats, seed) if len(fold.train) >= _MIN_TRAINING_ROWS
    ]
    if len(folds) < 2 or (rows.times is None and len(folds) < 2 * repeats):
        why = f"there are too few rows, groups or distinct times for folds of {_MIN_TRAINING_ROWS} training rows"
        return Plan(rows, [], f"Not evaluated: {why}.")
    scheme = (
        f"{repeats} × {len(folds) // repeats}-fold cross-validation"
        if rows.times is None
        else f"{len(folds)} tests on later rows after training on earlier ones,"
    )
    whole = "" if rows.groups is None else ", never splitting a group"
    return Plan(rows, folds, f"Measured by {scheme} on {which}{whole}. The test labels may be noisy too.")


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
