"""Reading the target column as classes or as numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from outsift.arrays import Array, Floats, Ints
from outsift.data import limits
from outsift.data.cells.conventions import Conventions
from outsift.data.columns.features import Feature, read_features
from outsift.data.columns.labels import (
    Labels,
    check_classes,
    count_of_rows,
    label_notes,
    looks_continuous,
    read_labels,
)
from outsift.data.columns.order import find_order
from outsift.data.encoding import FeatureMatrix
from outsift.data.names import listing
from outsift.errors import InputError
from outsift.naming import setting
from outsift.targets import Classes, NoTarget, Numbers, Target

_FEW_VALUES = 13
_FEW_COUNTS = 7
_THIN = 0.02  # of the rows


@dataclass(frozen=True)
class TargetColumn:
    """`values` has one entry per row, as `kind` defines them."""

    name: str  # "" where there is no target
    kind: Target
    values: Array
    why: str = ""  # how it was taken, in a few words
    notes: tuple[str, ...] = ()

    @classmethod
    def of_labels(cls, name: str, labels: Labels) -> "TargetColumn":
        check_classes(labels, name)
        return cls(name, Classes(labels.classes), labels.codes, notes=tuple(label_notes(labels)))

    @classmethod
    def absent(cls, n_rows: int) -> "TargetColumn":
        return cls("", NoTarget(), np.zeros(n_rows, dtype=np.int64))

    @property
    def labels(self) -> Labels | None:
        """The classes, if that is what it holds."""
        return Labels(self.values, self.kind.names) if self.kind.task == "classes" else None


def read_target(
    column: pd.Series, task: str, features: Mapping[str, Feature], conventions: Conventions
) -> TargetColumn:
    """`task` is the setting: auto, classes or numbers. `features` are the other columns, ids among them."""
    if task != "auto":
        why = f"{task}, as {setting('task')} says"
        chosen = (
            _of_classes(column)
            if task == "classes"
            else _of_numbers(column, read_numbers(column, conventions))
        )
        return replace(chosen, why=why)
    if column.dtype == "category":
        return _of_classes(column)
    if count := _few_values(column):
        return replace(_of_classes(column), why=f"classes: it has only {count} different values")
    if (read := read_numbers(column, conventions)) is None:
        return _of_classes(column)
    are_numbers, because = _choose(_floats(read), features)
    taken, other = ("numbers", "classes") if are_numbers else ("classes", "numbers")
    chosen = _of_numbers(column, read) if are_numbers else _of_classes(column)
    note = (
        f"{chosen.name!r} is taken as {taken}: {because}. If it holds {other}, give {setting('task', other)}."
    )
    return replace(chosen, why=f"{taken}: {because}", notes=(note, *chosen.notes))


def read_numbers(column: pd.Series, conventions: Conventions) -> Feature | None:
    """The column as a feature would be read, if that gives numbers."""
    cells = column.astype("str") if column.dtype == "category" else column
    name = str(column.name)
    read = read_features(cells.to_frame(name), [name], conventions)[0][name]
    return read if read.values is not None and read.values.dtype.kind in "iuf" else None


def _floats(read: Feature) -> Floats:
    """An infinity is a gap."""
    assert read.values is not None
    return FeatureMatrix.of(read.values.to_frame()).values[:, 0]


def _few_values(column: pd.Series) -> int:
    """How many it has, if they are as few as digits, months or grades, which are classes despite any order; else 0."""
    sizes = (column.astype("str") if column.dtype == object else column).value_counts()
    if len(sizes) > min(_FEW_VALUES, sizes.sum() / 2):
        return 0
    numbers = pd.to_numeric(sizes.index.astype("str"), errors="coerce")
    return 0 if _could_be_counts(np.sort(numbers), sizes.to_numpy()[np.argsort(numbers)]) else len(sizes)


def _could_be_counts(distinct: Floats, sizes: Ints) -> bool:
    """Counts start at 0 and thin out, where a scale of grades stops."""
    return bool(len(sizes) >= _FEW_COUNTS and distinct[0] == 0 and sizes[-2:].sum() < _THIN * sizes.sum())


def _choose(values: Floats, features: Mapping[str, Feature]) -> tuple[bool, str]:
    """Whether these are numbers, and why. The rows decide, and the look of the values only where they cannot."""
    distinct, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    continuous = looks_continuous(distinct, sizes)
    if len(sizes) <= _FEW_VALUES and not (continuous or _could_be_counts(distinct, sizes)):
        return False, "it has few different values"
    many = f"it has {len(sizes):,} different values in {sizes.sum():,} rows"
    if len(sizes) > min(sizes.sum() / 2, limits.MAX_CLASSES):
        return True, many
    usable = {name: own.values for name, own in features.items() if own.values is not None}
    order = find_order(values, pd.DataFrame(usable, index=range(len(values)), copy=False))
    if order.trend and (continuous or not order.clusters):
        return True, "rows with nearby values are alike"
    if continuous and not order.clusters:
        return True, many
    return False, "rows with nearby values are not alike"


def _of_classes(column: pd.Series) -> TargetColumn:
    name = str(column.name)
    return TargetColumn.of_labels(name, read_labels(column, name, are_codes=True))


def _of_numbers(column: pd.Series, read: Feature | None) -> TargetColumn:
    name = str(column.name)
    if read is None:
        cells = column.dropna().astype("str").drop_duplicates()
        words = cells[pd.to_numeric(cells, errors="coerce").isna()]
        such = listing((words if len(words) else cells).head(3).tolist())
        raise InputError(
            f"The target {name!r} does not hold numbers: it has {such}. "
            f"Mend those cells, or give {setting('task', 'classes')}."
        )
    values = _floats(read)
    known = values[~np.isnan(values)]
    if not len(known) or known.min() == known.max():
        found = f"is {Numbers().text(known[0])}" if len(known) else "is blank"
        raise InputError(f"The target {name!r} {found} in every row. Choose another {setting('target')}.")
    notes = []
    if blank := len(values) - len(known):
        bad = [cell for cell in column[np.isnan(values)].dropna().astype("str").unique() if cell.strip()]
        such = f", such as {listing(bad, 3)}" if bad else ""
        notes.append(f"{name!r} has no number in {count_of_rows(blank)}{such}: kept, and not scored.")
    return TargetColumn(name, Numbers(), values, notes=tuple(notes))
