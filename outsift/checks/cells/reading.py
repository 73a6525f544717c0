"""A table's columns as the checks see them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from outsift.checks.cells.columns import Levels, Measures, sample_rows
from outsift.data.cells.notation import Notation, Text
from outsift.data.cells.survey import survey
from outsift.data.cells.values import as_cells
from outsift.data.columns.spec import encode
from outsift.data.prepared import PreparedTable

_SAMPLE = 20_000
_MAX_DISTINCT = 0.97  # of a sample; numbers that repeat less are neither a key nor depend on one
_MOSTLY = 0.8  # of the cells, for text to count as numbers with faults
_MIN_NUMBERS = 20  # distinct ones, in such a column
_NAMING_ROLES = ("id", "group")


@dataclass(frozen=True)
class Columns:
    """A column may be in several of these."""

    measures: list[Measures] = field(default_factory=list)
    levels: list[Levels] = field(default_factory=list)  # text, categories, and measures that repeat
    texts: list[Levels] = field(default_factory=list)  # text and categories that hold no measures
    written: list[tuple[Text, Levels, Measures, Notation]] = field(default_factory=list)  # measures as text


def read_columns(frame: pd.DataFrame, dataset: PreparedTable, names: Sequence[str]) -> Columns:
    columns, sample = Columns(), sample_rows(len(frame), _SAMPLE)
    for name in names:
        cells = as_cells(frame[name])
        if isinstance(cells, Text):
            _add_text(columns, cells, dataset)
        elif cells is not None and cells.dtype == "category":
            columns.levels.append(levels := Levels.of(name, cells))
            columns.texts.append(levels)
        elif cells is not None:
            is_key = dataset.columns[name].role in _NAMING_ROLES or isinstance(
                dataset.spec.types.get(name), tuple
            )
            columns.measures.append(Measures(name, cells, is_key))
            if _repeats(cells.iloc[sample] if len(sample) < len(cells) else cells):
                columns.levels.append(Levels.of(name, cells))
    return columns


def _repeats(cells: pd.Series) -> bool:
    return len(cells.unique()) <= _MAX_DISTINCT * cells.count()


def _add_text(columns: Columns, text: Text, dataset: PreparedTable) -> None:
    columns.levels.append(levels := Levels.of(text.name, text))
    known = dataset.spec.types.get(text.name)
    if isinstance(known, Notation):
        typed = dataset.features[text.name] if text.name in dataset.features else encode(text, known)[0]
    elif dataset.columns[text.name].role not in _NAMING_ROLES and (known := _likely_notation(text, dataset)):
        typed = encode(text, known)[0]
    else:
        columns.texts.append(levels)
        return
    columns.measures.append(measures := Measures(text.name, typed))
    columns.written.append((text, levels, measures, known))


def _likely_notation(text: Text, dataset: PreparedTable) -> Notation | None:
    """Of a column that the run did not read, or in which it met too many faults to take it for numbers."""
    if np.count_nonzero(text.counts) < _MIN_NUMBERS:
        return None
    conventions = dataset.spec.conventions
    some = Text(text.name, text.cells.take(sample_rows(len(text.cells), _SAMPLE // 20)))
    fits = np.logical_or(*some.parsed("number").fits.values())
    mostly = some.count(fits) >= _MOSTLY * some.counts.sum() > 0
    found = survey(Text(text.name, some.cells.filter(fits[some.codes]))) if mostly else survey(some)
    if found is None:
        return None
    notation = conventions.notation(found)
    return Notation(found.kind, notation.convention or next(iter(some.parsed(found.kind).fits)), found.unit)
