"""A table's columns as the checks see them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from outsift.arrays import Floats
from outsift.checks.cells.columns import Levels, Measures
from outsift.checks.cells.tails import MIN_VALUES
from outsift.data.cells.conventions import Conventions
from outsift.data.cells.notation import Notation, Text
from outsift.data.cells.survey import survey
from outsift.data.cells.values import as_cells, without_arrow
from outsift.data.columns.counting import count_distinct
from outsift.data.columns.probe import sample_rows
from outsift.data.columns.spec import encode
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table

_REPEAT_ROWS, _SURVEY_ROWS = 20_000, 300
_MAX_DISTINCT = 0.97  # of a sample; numbers that repeat less are neither a key nor depend on one
_MOSTLY = 0.8  # of the cells, for text to count as numbers with faults
_MAX_REREAD = 20_000  # rows; the text of dates that were typed on loading is slow to get again
_NAMING_ROLES = ("id", "group")


class Written(NamedTuple):
    """Measurements that the table holds as text."""

    text: Text
    levels: Levels
    values: Floats
    notation: Notation


@dataclass(frozen=True)
class Columns:
    """A column may be in several of these."""

    measures: list[Measures] = field(default_factory=list)
    levels: list[Levels] = field(default_factory=list)  # all text and categories, and measures that repeat
    words: list[Levels] = field(default_factory=list)  # text and categories that hold no measures
    written: list[Written] = field(default_factory=list)
    dates: list[Levels] = field(default_factory=list)  # as they were written


def read_columns(table: Table, dataset: PreparedTable, names: Sequence[str]) -> Columns:
    frame = without_arrow(table.frame[list(names)])
    columns, sample = Columns(), sample_rows(len(frame), _REPEAT_ROWS)
    for name, column in frame.items():
        cells = as_cells(column)
        is_key = dataset.columns[name].role in _NAMING_ROLES or isinstance(
            dataset.spec.types.get(name), tuple
        )
        if isinstance(cells, Text):
            _add_text(columns, cells, dataset)
        elif cells is not None and isinstance(cells.dtype, pd.CategoricalDtype):
            columns.levels.append(levels := Levels.of(name, cells))
            columns.words.append(levels)
        elif cells is not None:
            columns.measures.append(measures := Measures(name, cells, is_key))
            if _repeats(measures.values[sample]):
                columns.levels.append(Levels.of(name, cells))
    dates = [name for name, dtype in frame.dtypes.items() if dtype.kind == "M"]
    if dates and len(frame) <= _MAX_REREAD:
        for name, own in table.original.cells(np.arange(len(frame)), dates).items():
            columns.dates.append(Levels.of(name, Text(name, pa.array(own.array))))
    return columns


def _repeats(values: Floats) -> bool:
    n_gaps = np.count_nonzero(np.isnan(values))
    return bool(count_distinct(values) + bool(n_gaps) <= _MAX_DISTINCT * (len(values) - n_gaps))


def _add_text(columns: Columns, text: Text, dataset: PreparedTable) -> None:
    name = text.name
    columns.levels.append(levels := Levels.of(name, text))
    known = dataset.spec.types.get(name)
    notation = known if isinstance(known, Notation) else None
    if notation is None and dataset.columns[name].role not in _NAMING_ROLES:
        notation = _likely_notation(text, dataset.spec.conventions)
    if notation is None:
        columns.words.append(levels)
        return
    is_read = notation is known and name in dataset.features
    columns.measures.append(
        measures := Measures(name, dataset.features[name] if is_read else encode(text, notation)[0])
    )
    columns.written.append(Written(text, levels, measures.values, notation))
    if notation.kind == "date":
        columns.dates.append(levels)


def _likely_notation(text: Text, conventions: Conventions) -> Notation | None:
    """Of a column that the run did not read, or in which it met too many faults to take it for numbers."""
    if np.count_nonzero(text.counts) < MIN_VALUES:
        return None
    some = Text(text.name, text.cells.take(sample_rows(len(text.cells), _SURVEY_ROWS)))
    fits = np.logical_or(*some.parsed("number").fits.values())
    if some.count(fits) >= _MOSTLY * some.counts.sum() > 0:
        some = Text(text.name, some.cells.filter(fits[some.codes]))
    if (found := survey(some)) is None:
        return None
    # No cell of this column is learnt from, so a convention that nothing settles is no cause to refuse the table.
    return (conventions | Conventions("point", "day-first")).notation(replace(found, is_mixed=False))
