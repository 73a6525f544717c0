"""Columns that alone give the label away, where the other columns cannot."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsift.arrays import Floats, Ints
from outsift.data.columns.labels import RARE_BELOW, Labels
from outsift.data.columns.probe import FOLDS, at_most, deal_folds, out_of_fold
from outsift.data.dense import bounded
from outsift.data.encoding import FeatureMatrix

# Errors are counted as shares of those made by always guessing the commonest class.
MAX_CODE_ERROR = 0.10
MAX_MEASURE_ERROR = 0.04
OTHERS_RATIO = 3.0
_SAMPLE = 4000
_MIN_LEVEL_ROWS = 5


@dataclass(frozen=True)
class Leak:
    """`implied` is the class that the column implies for each row; −1 where it says nothing."""

    implied: Ints
    why: str


@dataclass(frozen=True)
class _Suspect:
    errors: int
    is_code: bool  # a category or a few numbers, as against a measurement
    is_copy: bool  # the label under other names


def find_leaks(features: pd.DataFrame, labels: Labels, groups: Ints | None) -> dict[str, Leak]:
    """Screen each column on a sample, and fit a forest to the other columns only for those that stand out."""
    common = np.append(labels.sizes >= RARE_BELOW, False)
    if common.sum() < 2 or features.shape[1] < 2:
        return {}
    judged = np.flatnonzero(common[labels.codes])
    rows = at_most(judged, _SAMPLE)
    sample, y, folds = features.iloc[rows], labels.codes[rows], deal_folds(rows, groups)
    guessing = len(y) - int(np.bincount(y).max())
    suspects = _screen(sample, y, folds, guessing) if guessing >= RARE_BELOW else {}
    # Two leaked codes must not vouch for each other. Two measurements may, as an iris's petals do.
    codes = [
        name for name, own in suspects.items() if own.is_code and own.errors <= MAX_MEASURE_ERROR * guessing
    ]
    leaks: dict[str, Leak] = {}
    errors_without = {}
    for name, suspect in sorted(suspects.items(), key=lambda item: item[1].is_code):
        left_out = frozenset([name, *codes, *leaks])
        if len(left_out) == features.shape[1]:
            continue
        why = "repeats the label under other names"
        if not suspect.is_copy:
            if left_out not in errors_without:
                predicted = out_of_fold(sample.drop(columns=list(left_out)), y, folds).argmax(axis=1)
                errors_without[left_out] = int(np.count_nonzero(predicted != y))
            if not _stands_alone(suspect, errors_without[left_out], guessing):
                continue
            alone, others = 1 - suspect.errors / len(y), 1 - errors_without[left_out] / len(y)
            why = f"alone gives the label of {alone:.1%} of rows; the other columns together, of {others:.1%}"
        leaks[name] = Leak(_implied(features[[name]], labels.codes, judged, suspect.is_code), why)
    return leaks if len(leaks) < features.shape[1] else {}


def _screen(sample: pd.DataFrame, y: Ints, folds: Ints, guessing: int) -> dict[str, _Suspect]:
    coded, n_classes, suspects = FeatureMatrix.of(sample), len(np.unique(y)), {}
    for name, values, is_nominal in zip(sample, coded.values.T, coded.schema.n_levels > 0, strict=True):
        levels, codes = np.unique(values, return_inverse=True)
        is_code = bool(is_nominal) or len(levels) <= max(10, 2 * n_classes)
        errors = _lookup_errors(codes, y, folds) if is_code else _neighbour_errors(values, y, folds)
        if not is_code and np.isnan(levels[-1]):  # such as a date of leaving, which only those who left have
            errors = min(errors, _lookup_errors(np.isnan(values).astype(np.int64), y, folds))
        if errors <= (MAX_CODE_ERROR if is_code else MAX_MEASURE_ERROR) * guessing:
            suspects[name] = _Suspect(errors, is_code, errors == 0 and len(levels) == n_classes)
    return suspects


def _lookup_errors(codes: Ints, y: Ints, folds: Ints) -> int:
    """Errors of the commonest class of each level, counted in the other folds."""
    counts = np.zeros((FOLDS, codes.max() + 1, y.max() + 1), np.int32)
    np.add.at(counts, (folds, codes, y), 1)
    elsewhere = counts.sum(axis=0) - counts
    guess = np.where(elsewhere.any(axis=2), elsewhere.argmax(axis=2), np.bincount(y).argmax())
    return int(np.count_nonzero(guess[folds, codes] != y))


def _neighbour_errors(values: Floats, y: Ints, folds: Ints) -> int:
    """Errors of the class of the nearest value in the other folds. Gaps are near each other."""
    values = np.nan_to_num(values, nan=1e300)
    order, errors = np.argsort(values), 0
    for fold in range(FOLDS):
        known, held = order[folds[order] != fold], folds == fold
        if not len(known):
            return len(y)
        nearest = known[np.searchsorted((values[known][1:] + values[known][:-1]) / 2, values[held])]
        errors += int(np.count_nonzero(y[nearest] != y[held]))
    return errors


def _stands_alone(suspect: _Suspect, others: int, guessing: int) -> bool:
    # Where the others know nothing, a measurement that separates the classes is the signal itself.
    if not suspect.is_code and others > 0.8 * guessing:
        return False
    # One that errs, where the others mostly find the label too, is merely the best of them.
    if not suspect.is_code and suspect.errors and others < 0.4 * guessing:
        return False
    beyond_chance = others - suspect.errors >= 3 * np.sqrt(others + suspect.errors)
    return bool(beyond_chance and others >= max(OTHERS_RATIO * suspect.errors, MAX_MEASURE_ERROR * guessing))


def _implied(column: pd.DataFrame, labels: Ints, judged: Ints, is_code: bool) -> Ints:
    """The class of nine in ten rows that share a level, or a stretch of values."""
    values = FeatureMatrix.of(column).values
    if not is_code:
        from sklearn.tree import DecisionTreeClassifier

        values, rows = bounded(values), at_most(judged, 5 * _SAMPLE)
        tree = DecisionTreeClassifier(
            max_leaf_nodes=2 * labels.max() + 2, min_samples_leaf=RARE_BELOW, random_state=0
        )
        values = tree.fit(values[rows], labels[rows]).apply(values)
    levels = np.unique(values.ravel(), return_inverse=True)[1]
    pairs = pd.DataFrame({"level": levels[judged], "label": labels[judged]}).value_counts().reset_index()
    total = pairs.groupby("level")["count"].transform("sum")
    clear = pairs[(pairs["count"] >= 0.9 * total) & (total >= _MIN_LEVEL_ROWS)]
    by_level, implied = np.full(levels.max() + 1, -1), np.full(len(labels), -1)
    by_level[clear["level"]] = clear["label"]
    implied[judged] = by_level[levels[judged]]
    return implied
