"""The target column as classes: blanks, stray spellings and rare classes."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Floats, Ints
from outsift.data import limits
from outsift.data.columns.probe import at_most, deal_folds, out_of_fold
from outsift.data.names import listing
from outsift.errors import InputError
from outsift.naming import setting
from outsift.targets.classes import RARE_BELOW

_MIN_ROWS_TO_TELL = 5
_MANY = 20  # different values
_MIN_AUC = 0.75
_NUMBER = re.compile(r"[+-]?(0|[1-9]\d*)([.,]\d+)?(e[+-]?\d+)?")
NO_NUMBER = {"na", "nan", "n/a", "null", "#n/a", "?"}


@dataclass(frozen=True)
class Labels:
    """`codes` index `classes`, with −1 for a blank."""

    codes: Ints
    classes: tuple[Any, ...]
    notes: tuple[str, ...] = ()

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.classes))

    def recode(self, into: Ints) -> "Labels":
        """Make class c part of class `into[c]`, or blank where that is −1."""
        kept = np.unique(into[into >= 0])
        new = np.append(np.where(into >= 0, np.searchsorted(kept, into), -1), -1)
        return Labels(new[self.codes], tuple(self.classes[c] for c in kept), self.notes)


def read_labels(column: pd.Series, name: str, are_codes: bool = False) -> Labels:
    """One class for each value in use: in declared order, or else sorted. Refuses what is no set of classes.

    With `are_codes`, it is known that any numbers name classes, however they look.
    """
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    try:
        codes, distinct = pd.factorize(column, sort=declared)
    except TypeError:
        raise InputError(f"The target {name!r} holds lists or records. Give each row one label.") from None
    labels = Labels(codes.astype(np.int64), tuple(distinct.tolist()))
    if not declared:
        if not are_codes:
            _refuse_continuous(labels, name)
        _check_discrete(labels, name)
        labels = _sorted(labels)
    labels = _without_blanks(labels, set() if declared else NO_NUMBER)
    if len(labels.classes) > limits.MAX_CLASSES:
        raise too_many(len(labels.classes), name)
    return labels


def check_classes(labels: Labels, name: str) -> None:
    """Refuse a target with fewer than two classes."""
    if not labels.classes:
        raise InputError(
            f"The target {name!r} is blank in every row. Name the label column with {setting('target')}."
        )
    if len(labels.classes) == 1:
        raise InputError(
            f"The target {name!r} has only one class, {labels.classes[0]!r}. Two or more are needed: "
            f"check {setting('target')}, or export the other classes too."
        )


def merge_spellings(labels: Labels, features: pd.DataFrame, groups: Ints | None) -> Labels:
    """Join classes that differ in case or spaces to the commonest of them, unless the features differ too."""
    into, notes = np.arange(len(labels.classes)), []
    spellings: dict[object, list[int]] = defaultdict(list)
    for own in np.argsort(-labels.sizes, kind="stable").tolist():
        rivals = spellings[_key(labels.classes[own])]
        same = next((c for c in rivals if not _told_apart(labels.codes, c, own, features, groups)), None)
        written = repr(labels.classes[own])
        if same is not None:
            into[own] = same
            notes.append(
                f"The label {written} ({count_of_rows(labels.sizes[own])}) counts as {labels.classes[same]!r}."
            )
            continue
        if rivals:
            rival = labels.classes[rivals[0]]
            notes.append(
                f"The labels {rival!r} and {written} stay two classes: the features tell them apart."
            )
        rivals.append(own)
    return Labels(labels.codes, labels.classes, tuple(notes)).recode(into)


def label_notes(labels: Labels) -> list[str]:
    """Sentences on merged spellings, blank labels and rare classes."""
    notes = list(labels.notes)
    if blank := int(np.count_nonzero(labels.codes < 0)):
        notes.append(f"The label is blank in {count_of_rows(blank)}: kept, and not scored.")
    if rare := [labels.classes[c] for c in np.flatnonzero(labels.sizes < RARE_BELOW)]:
        notes.append(f"Classes of under {RARE_BELOW} rows are kept whole: {listing(rare, 50)}.")
    return notes


def count_of_rows(count: int) -> str:
    return f"{count:,} row{'s' * int(count != 1)}"


def _key(label: Any) -> float | str:
    """What the spellings of one class share. 1 and 1.0 do, but 007 and 7 do not."""
    text = "".join(unicodedata.normalize("NFKC", str(label)).casefold().split())
    if _NUMBER.fullmatch(text) and len(text.partition(".")[0]) < 16:
        return float(text.replace(",", "."))
    return text.removesuffix(".") or text


def _sorted(labels: Labels) -> Labels:
    keys = [_key(label) for label in labels.classes]
    ranks = [
        (key if isinstance(key, float) else np.inf, str(own))
        for key, own in zip(keys, labels.classes, strict=True)
    ]
    order = sorted(range(len(keys)), key=ranks.__getitem__)
    return Labels(np.append(np.argsort(order), -1)[labels.codes], tuple(labels.classes[c] for c in order))


def _without_blanks(labels: Labels, no_number: set[str]) -> Labels:
    """Spaces are blank. So is NA beside two or more classes that are all numbers; beside words it is a word."""
    keys = [_key(label) for label in labels.classes]
    words = {key for key in keys if isinstance(key, str)} - {""}
    blank = {""} | (words if words <= no_number and len(set(keys) - words - {""}) > 1 else set())
    return labels.recode(np.array([-1 if key in blank else c for c, key in enumerate(keys)], np.int64))


def looks_continuous(distinct: Floats, sizes: Ints) -> bool:
    """Whether these numbers, which so many rows each have, are too fine or too scattered to look like classes."""
    fractional, sparse = bool((distinct % 1).any()), len(sizes) > sizes.sum() / 2
    return bool((fractional and sparse) or (len(sizes) > _MANY and (fractional or np.median(sizes) < 5)))


def _refuse_continuous(labels: Labels, name: str) -> None:
    keys = [_key(label) for label in labels.classes[:1000]]
    numbers = np.array([key for key in keys if isinstance(key, float)])
    if len(numbers) > 0.9 * len(keys) and looks_continuous(numbers, labels.sizes):
        raise InputError(
            f"The target {name!r} looks continuous: it has {len(labels.classes):,} different numbers in "
            f"{count_of_rows(labels.sizes.sum())}, such as {listing(labels.classes[:3])}. "
            f"Cut it into classes first, or choose another {setting('target')}."
        )


def _check_discrete(labels: Labels, name: str) -> None:
    count, sizes = len(labels.classes), labels.sizes
    if count > limits.MAX_CLASSES:
        raise too_many(count, name)
    if count > _MANY and count > sizes.sum() / 2:
        raise InputError(
            f"The target {name!r} has {count:,} different values in {count_of_rows(sizes.sum())}, as an id or free "
            f"text would. Name the column of classes with {setting('target')}."
        )


def too_many(count: int, name: str) -> InputError:
    return InputError(
        f"The target {name!r} has {count:,} classes, and the limit is {limits.MAX_CLASSES:,}. "
        f"Merge classes, or choose another {setting('target')}."
    )


def _told_apart(codes: Ints, one: int, other: int, features: pd.DataFrame, groups: Ints | None) -> bool:
    """Whether a forest ranks the two spellings' rows well, and three standard errors better than chance."""
    first, second = (at_most(np.flatnonzero(codes == own), 200) for own in (one, other))
    if min(len(first), len(second)) < _MIN_ROWS_TO_TELL:
        return False
    rows = np.concatenate([first, second])
    is_second = (codes[rows] == other).astype(np.int64)
    scores = out_of_fold(features.iloc[rows], is_second, deal_folds(rows, groups))[:, 1]
    auc = (1 + np.sign(scores[len(first) :, None] - scores[: len(first)]).mean()) / 2
    error = np.sqrt((len(rows) + 1) / (12 * len(first) * len(second)))
    return bool(auc > max(_MIN_AUC, 0.5 + 3 * error))
