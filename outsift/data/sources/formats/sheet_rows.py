"""A sheet's rows, written back as an Excel workbook."""

import datetime as dt
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from outsift.arrays import Ints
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

    def cells(self, rows: Ints) -> pd.DataFrame:
        shown = [texts(self.grid[i][self.left :]) for i in self.index[rows]]
        return pd.DataFrame(shown, columns=self.names, dtype="str")

    def write(self, path: Path, rows: Ints, target: str, relabels: Mapping[int, int]) -> None:
        import xlsxwriter

        label = self.left + self.names.index(target)
        donors = {self.index[row]: self.index[donor] for row, donor in relabels.items()}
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
                    source = donors.get(own, own) if j == label else own
                    if (value := self.grid[source][j]) is not None:
                        code: NumberFormat | None = self.looks.format_at(source, j) or _TIME_FORMATS.get(
                            type(value)
                        )
                        _write_cell(sheet, (i, j), value, formats(code) if code else None)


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
