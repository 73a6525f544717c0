"""The order of the checks."""

from collections.abc import Iterator

import pandas as pd

from outsift.checks.cells.alone import check_alone
from outsift.checks.cells.columns import Levels, Measures
from outsift.checks.cells.dependencies import find_breaks
from outsift.checks.cells.excuses import without_excused
from outsift.checks.cells.garbled import find_garbled
from outsift.checks.cells.groups import disagreements
from outsift.checks.cells.in_row import find_wild_in_row
from outsift.checks.cells.listing import list_cells
from outsift.checks.cells.misspellings import find_misspellings
from outsift.checks.cells.reading import Columns, read_columns
from outsift.checks.cells.reports import find_outvoted
from outsift.checks.cells.shapes import find_misshapen, find_misshapen_dates
from outsift.checks.cells.suspect import Suspect
from outsift.checks.cells.swaps import find_swaps
from outsift.checks.cells.unreadable import find_unreadable
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table
from outsift.threads import blocks

_COLUMNS_AT_ONCE = 100  # only these are compared with each other, which keeps the time linear in the width
_UNCHECKED = ("target", "embedding", "prediction")


def find_cells(table: Table, dataset: PreparedTable) -> pd.DataFrame:
    """One row per suspect cell, best first, with the columns `CELL_COLUMNS`.

    Of the target only words among its numbers are listed: the detectors judge its values.
    """
    names = [name for name, own in dataset.columns.items() if own.role not in _UNCHECKED]
    found: list[Suspect] = []
    for block in blocks(len(names), _COLUMNS_AT_ONCE):
        columns = read_columns(table, dataset, names[block])
        found += [*_among_levels(columns), *_among_measures(columns, dataset, len(names)), *_in_form(columns)]
    if dataset.kind.task == "numbers":
        found += _in_form(Columns(written=read_columns(table, dataset, [dataset.target]).written))
    return list_cells(found, table, dataset)


def _among_levels(columns: Columns) -> list[Suspect]:
    if not columns.levels:
        return []
    rates = disagreements(columns.levels)
    breaks, borne_out = find_breaks(columns.levels, *rates)
    misspelt = [
        own for column in columns.words for own in find_misspellings(column, borne_out.get(column.name))
    ]
    return [*misspelt, *breaks, *find_outvoted(columns.levels, *rates)]


def _among_measures(columns: Columns, dataset: PreparedTable, n_columns: int) -> list[Suspect]:
    """The target may excuse a cell or have changed places with it. It predicts none, since it may be wrong itself."""
    checked = [check_alone(column, n_columns) for column in columns.measures]
    usual = [own for own, _ in checked if own]
    alone = [suspect for _, suspects in checked for suspect in suspects]
    in_row = find_wild_in_row([own for own in usual if not own.column.is_key], columns.words, n_columns)
    levels = columns.levels
    if dataset.kind.task == "classes":
        levels = [*levels, Levels(dataset.target, dataset.labels, pd.Index(dataset.classes, dtype=object))]
    elif dataset.kind.task == "numbers":
        target, _ = check_alone(Measures(dataset.target, pd.Series(dataset.labels)), n_columns)
        usual += [target] if target else []
    swaps = find_swaps([own for own in usual if not own.column.is_key], [*alone, *in_row])
    swaps = [own for own in swaps if own.column != dataset.target]
    return without_excused([*swaps, *alone, *in_row], usual, levels)


def _in_form(columns: Columns) -> Iterator[Suspect]:
    for written in columns.written:
        yield from find_unreadable(written)
    for column in columns.dates:
        yield from find_misshapen_dates(column)
    for column in columns.words:
        yield from find_garbled(column)
        yield from find_misshapen(column)
