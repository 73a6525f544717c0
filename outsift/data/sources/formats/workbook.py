"""Excel workbooks: the values of one sheet."""

import datetime as dt
import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from outsift.arrays import Ints
from outsift.data.cells.values import from_python, typed_frame
from outsift.data.limits import check_bytes, check_shape
from outsift.data.names import listing, tidy
from outsift.data.sources.formats.base import Request
from outsift.data.sources.formats.layout import BOTTOM_ROWS, TOP_ROWS, count_footer, find_layout, footer_notes
from outsift.data.sources.table import Table
from outsift.errors import InputError

Grid = list[list[Any]]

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


@dataclass(frozen=True)
class SheetRows:
    """An `Original`. What stands above the first row and below the last goes into every file written."""

    sheet: str
    grid: Grid
    index: list[int]  # the sheet's row for each row of data
    names: list[str]
    left: int  # empty columns before the table
    suffix: str = ".xlsx"

    def cells(self, rows: Ints) -> pd.DataFrame:
        texts = [_texts(self.grid[self.index[row]][self.left :]) for row in rows]
        return pd.DataFrame(texts, columns=self.names, dtype="str")

    def write(self, path: Path, rows: Ints, target: str, relabels: Mapping[int, int]) -> None:
        import xlsxwriter

        body, j = [], self.left + self.names.index(target)
        for row in rows:
            cells = self.grid[self.index[row]]
            body.append([*cells[:j], self.grid[self.index[relabels.get(row, row)]][j], *cells[j + 1 :]])
        with xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True}) as book:
            sheet = book.add_worksheet(self.sheet)
            formats = {kind: book.add_format({"num_format": text}) for kind, text in _TIME_FORMATS.items()}
            for i, cells in enumerate(self.grid[: self.index[0]] + body + self.grid[self.index[-1] + 1 :]):
                for column, value in enumerate(cells):
                    _write_cell(sheet, (i, column), value, formats)


def _write_cell(sheet: Any, at: tuple[int, int], value: Any, formats: dict[Any, Any]) -> None:
    if isinstance(value, str):
        sheet.write_string(*at, value)  # `write` would make a formula of =1+1, and a link of an address
    elif isinstance(value, ErrorCell):
        sheet.write_formula(*at, f"={value}", None, value.text)
    elif value is not None:
        sheet.write(*at, value, formats.get(type(value)))


def read(data: bytes, request: Request) -> Table:
    """Read the named sheet, or else the only one that holds such a table."""
    try:
        _check_size(data, request.name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _choose_sheet(book, request)
        grid = _grid(book, sheet)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"Cannot read {request.name} as a workbook: {error}. Save it again as .xlsx, without a password."
        ) from None
    filled = [i for i, row in enumerate(grid) if any(map(str.strip, _lazy_texts(row)))]
    stated = request.options.header_row
    top = filled[: TOP_ROWS + (int(stated) if stated.isdecimal() else 0)]
    left = next((j for j in range(len(grid[0]) if grid else 0) if any(row[j] is not None for row in grid)), 0)
    sample = [_texts(grid[i][left:]) for i in top]
    layout = find_layout(sample, [i + 1 for i in top], request)
    index = filled[layout.start :]
    bottom = [_texts(grid[i]) for i in index[1:][-BOTTOM_ROWS:]]
    footer = count_footer(bottom, sample[layout.start :][: max(len(index) - BOTTOM_ROWS, 1)])
    index = index[: len(index) - footer]
    as_text = request.accept(layout.names, len(index))
    columns = {name: _column([grid[i][j] for i in index]) for j, name in enumerate(layout.names, left)}
    note = f"Only the values of the sheet {sheet!r} are kept: no formulas, formats or other sheets."
    return request.table(
        typed_frame(columns, request.options, as_text),
        SheetRows(sheet, grid, index, layout.names, left),
        (note, *layout.notes, *footer_notes(footer)),
    )


def _check_size(data: bytes, name: str) -> None:
    """The reader fills the whole rectangle up to the farthest value, however few the values are."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), name)
        for member in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                xml = archive.read(member)
                letters = set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', xml))
                last = re.match(rb'<c r="[A-Z]+(\d+)"', xml[xml.rfind(b'<c r="', 0, xml.rfind(b"</c>")) :])
                check_shape(int(last[1]) if last else 0, max(map(_column_number, letters), default=26))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _choose_sheet(book: CalamineWorkbook, request: Request) -> str:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted := request.options.sheet:
        if wanted not in names:
            raise InputError(f"{request.name} has no sheet {wanted!r}. Its sheets are {listing(names)}.")
        return wanted
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
    if len(names) > 1:
        tops = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=TOP_ROWS)
            for name in names
        }
        names = [name for name, top in tops.items() if len(top) > 1 and len(top[0]) > 1] or names[:1]
        if target := tidy(request.columns.target):
            names = [name for name in names if any(target in map(tidy, row) for row in tops[name])] or names
    if len(names) != 1:
        raise InputError(
            f"{request.name} has tables on the sheets {listing(names)}. Choose one with --sheet."
        )
    return names[0]


def _grid(book: CalamineWorkbook, sheet: str) -> Grid:
    rows = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(
        False, preserve_errors=True, empty_as_none=True
    )
    return [[_value(cell) for cell in row] for row in rows]


def _value(cell: Any) -> Any:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    return ErrorCell(cell.value) if isinstance(cell, CellError) else cell


def _column(values: list[Any]) -> pa.Array:
    kinds = set(map(type, values))
    if {dt.date, dt.datetime} <= kinds:
        values = [dt.datetime.combine(own, dt.time()) if type(own) is dt.date else own for own in values]
    return pa.array(_texts(values)) if kinds & {ErrorCell, str, bool, dt.time} else from_python(values)


def _lazy_texts(values: list[Any]) -> Any:
    return ("" if own is None else str(own).upper() if isinstance(own, bool) else str(own) for own in values)


def _texts(values: list[Any]) -> list[str]:
    return list(_lazy_texts(values))
