"""Columns that alone give the label away: those made from it, which would hide its errors, and honest ones.

A column that was made from the label agrees with it even where it is wrong. An honest column, such as a breed beside a
species, disagrees just there, and so is the best evidence about those rows.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.data.columns.labels import Labels
from outsift.data.columns.probe import FOLDS, at_most, deal_folds, out_of_fold
from outsift.data.dense import bounded
from outsift.data.encoding import FeatureMatrix
from outsift.targets.classes import RARE_BELOW
from outsift.threads import blocks

# Errors are counted as shares of those made by always guessing the commonest class.
MAX_CODE_ERROR = 0.10
MAX_MEASURE_ERROR = 0.04
MAX_GROUP_ERROR = 0.3
OTHERS_RATIO = 3.0
_CLUELESS = 0.8  # columns that make this share of guessing's errors could not find a wrong label anyway
_BACKED = 3.0  # the nats by which the other columns must side with a column against the label
_MIXED = 0.75  # changes of class along a column, for each error of guessing; pure chance has 1 or more
_SAMPLE = 4000
_COLUMNS_AT_ONCE = 32
_MIN_LEVEL_ROWS = 5
_MAJORITY = 0.75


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
    judged = _in_common_classes(labels)
    if not len(judged) or features.shape[1] < 2:
        return {}
    rows = at_most(judged, _SAMPLE)
    sample = features if len(rows) == len(features) else features.iloc[rows]
    y, folds = labels.codes[rows], deal_folds(rows, groups)
    guessing = len(y) - int(np.bincount(y).max())
    suspects = _screen(sample, y, folds, guessing) if guessing >= RARE_BELOW else {}
    # Two leaked codes must not vouch for each other. Two measurements may, as an iris's petals do.
    codes = [
        name for name, own in suspects.items() if own.is_code and own.errors <= MAX_MEASURE_ERROR * guessing
    ]
    leaks: dict[str, Leak] = {}
    without: dict[frozenset[str], Floats] = {}
    for name, suspect in sorted(suspects.items(), key=lambda item: item[1].is_code):
        left_out = frozenset([name, *codes, *leaks])
        if len(left_out) == features.shape[1]:
            continue
        why, implied = (
            "repeats the label under other names",
            implied_by(features[name], labels, suspect.is_code),
        )
        if not suspect.is_copy:
            if left_out not in without:
                without[left_out] = out_of_fold(sample.drop(columns=list(left_out)), y, folds)
            errors = int(np.count_nonzero(without[left_out].argmax(axis=1) != y))
            if not _stands_alone(suspect, errors, guessing):
                continue
            if _is_honest(implied[rows], y, without[left_out], errors > _CLUELESS * guessing):
                continue
            alone, others = 1 - suspect.errors / len(y), 1 - errors / len(y)
            why = f"alone gives the label of {alone:.1%} of rows; the other columns together, of {others:.1%}"
        leaks[name] = Leak(implied, why)
    return leaks if len(leaks) < features.shape[1] else {}


def decides_with_exceptions(column: pd.Series | Array, labels: Labels) -> bool:
    """Whether each value of a repeating code nearly always goes with one class, but not always."""
    rows = _in_common_classes(labels)
    codes, y = pd.factorize(column, use_na_sentinel=False)[0][rows], labels.codes[rows]
    implied = _majorities(codes, y)[codes] if len(rows) else y
    errors = np.count_nonzero(implied != y)
    return bool(
        ((implied >= 0) & (implied != y)).any() and errors < MAX_GROUP_ERROR * (len(y) - np.bincount(y).max())
    )


def implied_by(column: pd.Series, labels: Labels, is_code: bool = True) -> Ints:
    """For each row, the class of a clear majority of the rows that share its level or its stretch of values, or −1."""
    judged, values = _in_common_classes(labels), FeatureMatrix.of(column.to_frame()).values
    if not is_code:
        from sklearn.tree import DecisionTreeClassifier

        values, rows = bounded(values), at_most(judged, 5 * _SAMPLE)
        tree = DecisionTreeClassifier(
            max_leaf_nodes=2 * len(labels.classes), min_samples_leaf=RARE_BELOW, random_state=0
        )
        values = tree.fit(values[rows], labels.codes[rows]).apply(values)
    levels, implied = np.unique(values.ravel(), return_inverse=True)[1][judged], np.full(len(column), -1)
    implied[judged] = _majorities(levels, labels.codes[judged])[levels]
    return implied


def _in_common_classes(labels: Labels) -> Ints:
    """The rows of the classes that are not rare, if there are two or more."""
    common = np.append(labels.sizes >= RARE_BELOW, False)
    return np.flatnonzero(common[labels.codes] & (common.sum() > 1))


def _majorities(levels: Ints, y: Ints) -> Ints:
    """For each level, the class of a clear majority of its rows, or −1."""
    width, sizes = y.max() + 1, np.bincount(levels)
    pairs, counts = np.unique(levels * width + y, return_counts=True)
    level, label = np.divmod(pairs, width)
    clear = (counts >= _MAJORITY * sizes[level]) & (sizes[level] >= _MIN_LEVEL_ROWS)
    by_level = np.full(len(sizes), -1)
    by_level[level[clear]] = label[clear]
    return by_level


def _is_honest(implied: Ints, y: Ints, others: Floats, others_are_clueless: bool) -> bool:
    """Whether the column has exceptions, and on those the other columns side with it, or have nothing to say."""
    rows = np.flatnonzero((implied >= 0) & (implied != y))
    shares = np.bincount(y, minlength=others.shape[1]) / len(y)
    lift = np.log(0.1 + others / np.maximum(shares, 1e-9))  # a small forest says 0 too readily
    for_column = (lift[rows, implied[rows]] - lift[rows, y[rows]]).sum()
    return bool(len(rows) and (others_are_clueless or for_column > _BACKED))


def _screen(sample: pd.DataFrame, y: Ints, folds: Ints, guessing: int) -> dict[str, _Suspect]:
    coded, n_classes, suspects = FeatureMatrix.of(sample), len(np.unique(y)), {}
    for j in np.flatnonzero(~_are_mixed(coded.values, y, guessing)):
        name, values, is_nominal = sample.columns[j], coded.values[:, j], coded.schema.n_levels[j] > 0
        levels, codes = np.unique(values, return_inverse=True)
        is_code = bool(is_nominal) or len(levels) <= max(10, 2 * n_classes)
        errors = _lookup_errors(codes, y, folds) if is_code else _neighbour_errors(values, y, folds)
        if not is_code and np.isnan(levels[-1]):  # such as a date of leaving, which only those who left have
            errors = min(errors, _lookup_errors(np.isnan(values).astype(np.int64), y, folds))
        if errors <= (MAX_CODE_ERROR if is_code else MAX_MEASURE_ERROR) * guessing:
            suspects[name] = _Suspect(errors, is_code, errors == 0 and len(levels) == n_classes)
    return suspects


def _are_mixed(values: Floats, y: Ints, guessing: int) -> Bools:
    """The columns along which the class changes far too often for a leak. Most are, and this look is cheap."""
    changes = []
    for some in blocks(values.shape[1], _COLUMNS_AT_ONCE):
        along = y[np.argsort(np.ascontiguousarray(values[:, some].T))]
        changes.append(np.count_nonzero(along[:, 1:] != along[:, :-1], axis=1))
    # A few rows of a small class can lie apart by luck, with two changes each.
    return np.asarray(np.concatenate(changes) > _MIXED * guessing + 2 * RARE_BELOW)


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
    if not suspect.is_code and others > _CLUELESS * guessing:
        return False
    # One that errs, where the others mostly find the label too, is merely the best of them.
    if not suspect.is_code and suspect.errors and others < 0.4 * guessing:
        return False
    beyond_chance = others - suspect.errors >= 3 * np.sqrt(others + suspect.errors)
    return bool(beyond_chance and others >= max(OTHERS_RATIO * suspect.errors, MAX_MEASURE_ERROR * guessing))
