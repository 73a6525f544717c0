"""A sheet's rows, written back as an Excel workbook."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from outsift.arrays import Ints
from outsift.data.sources.formats.new_cells import (
    NO_CHANGES,
    Changes,
    NewCell,
    commonest,
    model_rows,
)
from outsift.data.sources.formats.sheet_looks import Looks, NumberFormat
from outsift.errors import InputError

Grid = list[list[Any]]

_MAX_ROWS, _MAX_COLUMNS, _MAX_TEXT, _MAX_NAME = 2**20, 2**14, 2**15 - 1, 31  # Excel's own limits
_WIDTH_ROWS, _MAX_WIDTH, _MARGIN = 100, 40, 6  # the margin is for a currency, thousands and decimals
_TIME_FORMATS = {
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.date: "yyyy-mm-dd",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}


@dataclass(frozen=True)
class ErrorCell:
    """A formula's error, such as #DIV/0!."""

    text: str

    def __str__(self) -> str:
        return self.text


class _AllDigits(float):
    """XlsxWriter formats a number to 16 digits, and a double needs 17."""

    def __format__(self, spec: str) -> str:
        return repr(self)


@dataclass(frozen=True)
class SheetRows:
    """An `Original`. What stands above the first row and below the last goes into every file written."""

    sheet: str
    grid: Grid
    looks: Looks
    index: Ints  # the sheet's row for each row of data
    names: list[str]
    left: int  # empty columns before the table
    suffix: str = ".xlsx"

    def check_writable(self, name: str) -> None:
        """Other programs make sheets that Excel's format cannot hold, and XlsxWriter would cut them silently."""
        longest = max((len(cell) for row in self.grid for cell in row if type(cell) is str), default=0)
        for count, limit, unit in (
            (len(self.grid), _MAX_ROWS, "rows"),
            (len(self.grid[0]), _MAX_COLUMNS, "columns"),
            (longest, _MAX_TEXT, "characters in one cell"),
        ):
            if count > limit:
                raise InputError(
                    f"{name} could not be written back: it has {count:,} {unit}, and Excel's limit is {limit:,}. "
                    "Save it as CSV."
                )

    def cells(self, rows: Ints, columns: Sequence[str] | None = None) -> pd.DataFrame:
        shown = pd.DataFrame(
            [texts(self.grid[i][self.left :]) for i in self.index[rows]], columns=self.names, dtype="str"
        )
        return shown if columns is None else shown[list(columns)]

    def check(self, column: str, cell: NewCell) -> None:
        if len(cell.text) > _MAX_TEXT:
            raise ValueError(f"a cell of a workbook has at most {_MAX_TEXT:,} characters")

    def write(self, path: Path, rows: Ints, changes: Changes = NO_CHANGES) -> None:
        import xlsxwriter

        places = {
            (self.index[row], self.left + self.names.index(name)): cell
            for (row, name), cell in changes.items()
        }
        new = {place: self._new(cell, *place) for place, cell in places.items()}
        order = [
            *range(self.index[0]),
            *self.index[rows].tolist(),
            *range(self.index[-1] + 1, len(self.grid)),
        ]
        with xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True}) as book:
            sheet = book.add_worksheet(re.sub(r"[][:*?/\\]", "_", self.sheet[:_MAX_NAME]).strip("'"))
            formats = cache(lambda code: book.add_format({"num_format": code}))
            top = self.grid[max(self.index[0] - 1, 0) :][:_WIDTH_ROWS]
            for j, column in enumerate(zip(*top, strict=True)):  # or Excel shows #### for a date
                sheet.set_column(j, j, min(max(map(len, texts(list(column)))) + _MARGIN, _MAX_WIDTH))
            for i, own in enumerate(order):
                for j in range(len(self.grid[own])):
                    value, source = new.get((own, j)) or (self.grid[own][j], own)
                    if value is not None:
                        code: NumberFormat | None = self.looks.format_at(source, j) or _TIME_FORMATS.get(
                            type(value)
                        )
                        _write_cell(sheet, (i, j), value, formats(code) if code else None)

    def _new(self, cell: NewCell, i: int, j: int) -> tuple[Any, int]:
        """What to write there, in the type that most of the column has, and the row whose number format it takes."""
        if cell.like is not None:
            return self.grid[self.index[cell.like]][j], self.index[cell.like]
        sample = [i, *self.index[model_rows(len(self.index))]]
        is_text = {
            own: isinstance(value, str | ErrorCell)
            for own in sample
            if (value := self.grid[own][j]) is not None
        }
        model = next((own for own, text in is_text.items() if not text), i)
        if not cell.text or commonest(is_text.values()):
            return cell.text or None, i
        if isinstance(self.grid[model][j], bool) and cell.text.upper() in ("TRUE", "FALSE"):
            return cell.text.upper() == "TRUE", model
        if isinstance(cell.value, pd.Timestamp):
            time = cell.value.tz_localize(None).to_pydatetime(warn=False)
            return time.date() if time.time() == dt.time() else time, model
        if isinstance(cell.value, pd.Timedelta):
            return cell.value.to_pytimedelta(), model
        return (cell.value, model) if cell.is_number else (cell.text, i)


def _write_cell(sheet: Any, at: tuple[int, int], value: Any, look: Any) -> None:
    if isinstance(value, str):
        sheet.write_string(*at, value, look)  # `write` would make a formula of =1+1, and a link of an address
    elif isinstance(value, float):
        sheet.write_number(*at, _AllDigits(value), look)
    elif isinstance(value, ErrorCell):
        sheet.write_formula(*at, f"={value}", look, value.text)
    else:
        sheet.write(*at, value, look)


def texts(values: list[Any]) -> list[str]:
    return ["" if own is None else str(own).upper() if isinstance(own, bool) else str(own) for own in values]
