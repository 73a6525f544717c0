"""Excel and OpenDocument workbooks: one sheet's values."""

import datetime as dt
import io
import re
import zipfile
import zlib
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from outsift.arrays import Ints
from outsift.data.cells.values import cell_text, from_python, typed_frame
from outsift.data.limits import check_bytes, check_shape
from outsift.data.names import folded, listing
from outsift.data.sources.formats.base import Request
from outsift.data.sources.formats.layout import TOP_ROWS, find_body, find_layout
from outsift.data.sources.formats.sheet_looks import Looks, column_number, is_open_document, read_looks
from outsift.data.sources.formats.sheet_rows import ErrorCell, Grid, SheetRows, texts
from outsift.data.sources.table import Table
from outsift.errors import InputError
from outsift.naming import setting

_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, KeyError, ValueError)


def read(data: bytes, request: Request) -> Table:
    """Read the named sheet, or else the only one that holds such a table."""
    sheet, grid, looks = _open(data, request)
    filled = np.flatnonzero([any(map(_is_filled, row)) for row in grid])
    _fill_merged(grid, looks, filled)
    left = next((j for j in range(len(grid[0]) if grid else 0) if any(row[j] is not None for row in grid)), 0)

    def read_rows(positions: Ints) -> list[list[str]]:
        return [texts(grid[i][left:]) for i in filled[positions]]

    def columns(index: Ints) -> list[pa.Array]:
        return [_column(list(own)) for own in zip(*(grid[i][left:] for i in index), strict=True)]

    layout = find_layout(read_rows, filled + 1, request)
    index = filled[layout.start :]
    outline, cells = request.accept(layout.header, len(index)), columns(index)
    body, body_notes = find_body(read_rows, cells, layout, outline.target)
    request.check_rows(len(body))
    if len(body) < len(index):
        cells = columns(index[body])  # a total's words made text of their columns
    rows = SheetRows(sheet, grid, looks, index[body], outline.names, left)
    rows.check_writable(request.name)
    frame = typed_frame(dict(zip(outline.names, cells, strict=True)), request.options, outline.as_text)
    note = f"Only the values and number formats of the sheet {sheet!r} are kept: no formulas, colours or other sheets."
    return request.table(frame, rows, (note, *layout.notes, *body_notes))


def _open(data: bytes, request: Request) -> tuple[str, Grid, Looks]:
    try:
        if data.startswith(b"PK"):
            _check_size(data, request.name)
        is_ods = is_open_document(data)
        book = CalamineWorkbook.from_filelike(_with_plain_breaks(data) if is_ods else io.BytesIO(data))
        name = _choose_sheet(book, request)
        sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        shape = (sheet.end[0] + 1, sheet.end[1] + 1) if sheet.end else (0, 0)
        check_shape(*shape)
        looks = read_looks(data, name, shape)
        if not is_ods:
            looks.merges = sheet.merged_cell_ranges
        rows = sheet.to_python(False, preserve_errors=True, empty_as_none=True)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"Cannot read {request.name} as a workbook: {error}. Save it again as .xlsx, without a password."
        ) from None
    if is_ods:
        rows = [[_duration(cell) for cell in row] for row in rows]
    return name, [[_value(cell) for cell in row] for row in rows], looks


def _with_plain_breaks(data: bytes) -> io.BytesIO:
    """An OpenDocument file with characters for the elements of a tab and a line break, which calamine drops."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(copy, "w") as plain:
        for member in archive.namelist():
            xml = archive.read(member)
            plain.writestr(member, xml.replace(b"<text:tab/>", b"\t").replace(b"<text:line-break/>", b"\n"))
    copy.seek(0)
    return copy


def _fill_merged(grid: Grid, looks: Looks, filled: Ints) -> None:
    """A merged cell's value holds for all its rows. It stays in its first column, or a title would pass for names."""
    for (top, column), (bottom, _) in looks.merges:
        if top < len(grid) and column < len(grid[top]):
            for row in filled[
                np.searchsorted(filled, top + 1) : np.searchsorted(filled, bottom + 1)
            ].tolist():
                grid[row][column] = grid[top][column]
                looks.set_format(row, column, looks.format_at(top, column))


def _check_size(data: bytes, name: str) -> None:
    """The reader fills the whole rectangle up to the farthest value, however few the values are."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), name)
        for member in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                xml = archive.read(member)
                letters = set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', xml))
                last = re.match(rb'<c r="[A-Z]+(\d+)"', xml[xml.rfind(b'<c r="', 0, xml.rfind(b"</c>")) :])
                check_shape(
                    int(last[1]) if last else 0,
                    max((column_number(own.decode()) for own in letters), default=26),
                )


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
        if target := folded(request.columns.target):
            names = [name for name in names if any(target in map(folded, row) for row in tops[name])] or names
    if len(names) != 1:
        raise InputError(
            f"{request.name} has tables on the sheets {listing(names)}. Choose one with {setting('sheet')}."
        )
    return names[0]


def _is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _value(cell: Any) -> Any:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    return ErrorCell(cell.value) if isinstance(cell, CellError) else cell


def _duration(cell: Any) -> Any:
    """Calamine leaves an OpenDocument time of a day or more as it is stored: PT31H59M00S."""
    if not (isinstance(cell, str) and (found := re.fullmatch(r"(-?)PT(\d+)H(\d+)M(\d+\.?\d*)S", cell))):
        return cell
    hours, minutes, seconds = (float(found[1] + part) for part in found.groups()[1:])
    return dt.timedelta(hours=hours, minutes=minutes, seconds=seconds)


def _column(values: list[Any]) -> pa.Array:
    kinds = set(map(type, values))
    if {dt.date, dt.datetime} <= kinds:
        values = [dt.datetime.combine(own, dt.time()) if type(own) is dt.date else own for own in values]
    if {dt.time, dt.timedelta} <= kinds:
        values = [pd.Timedelta(str(own)).to_pytimedelta() if type(own) is dt.time else own for own in values]
        kinds.remove(dt.time)
    if kinds.isdisjoint({ErrorCell, str, bool, dt.time}):
        return from_python(values)
    return pa.array(
        texts([cell_text(own) if type(own) is float else own for own in values] if float in kinds else values)
    )
