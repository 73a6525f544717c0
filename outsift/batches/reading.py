"""Reading new rows by a baseline's conventions and roles."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Array, Floats
from outsift.batches.baseline import Baseline
from outsift.checks.drift import Drift, Side, find_drift
from outsift.config.table import ColumnOptions, ReadOptions
from outsift.data.cells.conventions import Conventions
from outsift.data.cells.values import without_arrow
from outsift.data.columns.labels import NO_NUMBER, too_many
from outsift.data.columns.roles import with_ids
from outsift.data.columns.task import read_numbers
from outsift.data.encoding import FeatureMatrix
from outsift.data.limits import MAX_CLASSES
from outsift.data.names import folded, listing
from outsift.data.prepared import Column, PreparedTable
from outsift.data.sources import load_table
from outsift.data.sources.frames import table_from_frame
from outsift.data.sources.table import Table
from outsift.data.text.attached import Attached
from outsift.data.units import group_codes, numbered
from outsift.errors import InputError
from outsift.naming import setting
from outsift.review.labels import class_named
from outsift.targets import Classes, NoTarget, Target

_BREAKS = ("column_gone", "column_empty", "type", "unit", "renamed_levels")


@dataclass(frozen=True)
class Batch:
    """What new rows are judged against."""

    baseline: Baseline  # as it was given
    usable: Baseline  # which does not learn from the columns that are broken in the batch
    drifts: tuple[Drift, ...] = ()
    broken: tuple[str, ...] = ()


def load_like(source: Any, options: ReadOptions, known: PreparedTable) -> Table:
    """A SOURCE or a frame, by the conventions of `known` unless `options` state others. It need not have a target."""
    if not isinstance(source, str):
        return table_from_frame(source)
    stated = options.model_dump(include=set(ReadOptions.model_fields), exclude_defaults=True)
    reading = ReadOptions(**{key: own for key, own in asdict(known.spec.conventions).items() if own} | stated)
    try:
        return load_table(source, reading, ColumnOptions(target=known.target))
    except InputError:
        return load_table(source, reading, ColumnOptions())


def read_test(source: Any, options: ReadOptions, training: PreparedTable) -> tuple[Table, PreparedTable]:
    """A verdict on a table that lacks a column would be about that lack, so it is refused."""
    try:
        table = load_like(source, options, training)
        theirs = {folded(name): name for name in table.frame}
        needed = [*training.spec.inputs, *filter(None, [training.target])]
        if lacking := [name for name in needed if folded(name) not in theirs]:
            raise InputError(
                f"It lacks the training table's {listing(lacking)}. Export it with the same columns."
            )
        names = {theirs[folded(name)]: name for name in needed if name not in table.frame}
        return table, prepared_like(training, table.frame.rename(columns=names))
    except InputError as error:
        raise InputError(f"In the table given as {setting('test')}: {error}") from None


def read_batch(table: Table, baseline: Baseline, attached: Attached) -> tuple[PreparedTable, Batch]:
    """A column that means something else in the batch would make right rows look wrong, so it is set aside."""
    baseline = baseline.spelt_as(list(table.frame))
    known, frame = baseline.dataset, attached.join(table.frame)[0]
    dataset, learnt = prepared_like(known, frame), known.spec.inputs
    optional = [name for name in baseline.options.predictions if name not in learnt]
    before, now = (own.drop(columns=optional, errors="ignore") for own in (baseline.table.frame, frame))
    drifts = tuple(find_drift(_side(before, known), _side(now, dataset)))
    broken = tuple(
        dict.fromkeys(own.column for own in drifts if own.kind in _BREAKS and own.column in learnt)
    )
    if len(broken) == len(learnt):
        raise InputError(
            f"{table.name} has none of the columns of the reference, {baseline.name}, in usable form: "
            f"{listing(learnt, 6)}. Check {setting('reference')}."
        )
    usable = baseline.without(broken) if broken else baseline
    if broken:
        dataset = prepared_like(usable.dataset, frame)
    aside = Column("ignored", "not as in the reference")
    columns = {name: aside if name in broken else dataset.columns[name] for name in table.frame}
    return replace(dataset, columns=columns), Batch(baseline, usable, drifts, broken)


def prepared_like(known: PreparedTable, frame: pd.DataFrame) -> PreparedTable:
    """New rows with the roles, features and classes of `known`. Rows that all lack a label have no target."""
    if not len(frame):
        raise InputError("The table has no rows. Export it again with its rows.")
    frame = without_arrow(frame)
    needed = [*known.spec.inputs, *filter(None, [known.target])]
    filled = frame.reindex(columns=list(dict.fromkeys([*frame, *needed])))
    kind, labels = _target(known, filled)
    holder = {column.role: name for name, column in known.columns.items() if name in frame}
    columns = {
        name: Column(known.columns[name].role, "as in the reference")
        if name in known.columns
        else Column("ignored", "not in the reference")
        for name in frame
    }
    if kind.task == "none" and "target" in holder:
        columns[known.target] = Column("ignored", "empty")
    dataset = PreparedTable(
        known.spec.encode(filled),
        "" if kind.task == "none" else known.target,
        labels,
        kind,
        columns,
        known.spec,
        derived=known.spec.derive(filled),
        groups=numbered(group_codes(frame[holder["group"]], len(frame))) if "group" in holder else None,
    )
    return with_ids(dataset, frame[holder["id"]], None) if "id" in holder else dataset


def _side(frame: pd.DataFrame, dataset: PreparedTable) -> Side:
    """A table as the search for drift takes it."""
    values = dataset.kind.column(dataset.labels)
    target = pd.Series(values, name=dataset.target, dtype=object if dataset.classes else None)
    return Side(frame, dataset.features, target if dataset.target else None)


def _target(known: PreparedTable, frame: pd.DataFrame) -> tuple[Target, Array]:
    kind, values = known.kind, np.full(len(frame), known.kind.blank)
    if kind.task == "classes":
        kind, values = _classes(frame[known.target], known.classes)
    elif kind.task == "numbers":
        values = _numbers(frame[known.target], known.spec.conventions)
    return (kind, values) if kind.known(values).any() else (NoTarget(), np.zeros(len(frame), dtype=np.int64))


def _numbers(column: pd.Series, conventions: Conventions) -> Floats:
    """By the reference's decimal mark, unless the cells rule that out."""
    read = read_numbers(column, conventions)
    if read is not None and read.values is not None:
        return FeatureMatrix.of(read.values.to_frame()).values[:, 0]
    if words := [
        cell for cell in column.dropna().astype("str").unique() if folded(cell) not in {"", *NO_NUMBER}
    ]:
        raise InputError(
            f"The target {column.name!r} holds numbers in the reference, but here it has {listing(words, 3)}. "
            "Mend those cells, or leave the column out."
        )
    return np.full(len(column), np.nan)


def _classes(column: pd.Series, classes: tuple[Any, ...]) -> tuple[Target, Array]:
    """A label that the reference lacks becomes a further class."""
    codes, written = pd.factorize(column)
    if len(written) > MAX_CLASSES:
        raise too_many(len(written), str(column.name))
    names, meant = list(classes), []
    for label in written.tolist():
        code = class_named(str(label), names)
        if code < 0 and folded(label) not in {"", *NO_NUMBER}:
            code = len(names)
            names.append(label)
        meant.append(code)
    return Classes(tuple(names)), np.array([*meant, -1], dtype=np.int64)[codes]
