"""What calamine does not report of a sheet: its number formats, and an OpenDocument sheet's merged cells."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from xml.etree import ElementTree

NumberFormat = str | int  # Excel's code, or the number of a built-in one, which follows the reader's country
Merge = tuple[tuple[int, int], tuple[int, int]]  # the first and the last cell, as row and column from 0

_BUILT_IN = 50  # formats below this number need no code
_ADDRESS = re.compile(r'<(?:\w+:)?c[^>]*? r="([A-Z]+)(\d+)"')
_DATE_PARTS = {"year": "yy", "month": "m", "day": "d", "hours": "h", "minutes": "m", "seconds": "s"}


@dataclass
class Looks:
    formats: dict[int, dict[int, NumberFormat]] = field(default_factory=dict)  # by column, then by row
    merges: list[Merge] = field(default_factory=list)

    def format_at(self, row: int, column: int) -> NumberFormat | None:
        return self.formats[column].get(row) if column in self.formats else None

    def set_format(self, row: int, column: int, code: NumberFormat | None) -> None:
        if code and code != "General":
            self.formats.setdefault(column, {})[row] = code


def is_open_document(data: bytes) -> bool:
    return (
        zipfile.is_zipfile(io.BytesIO(data)) and "content.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()
    )


def read_looks(data: bytes, sheet: str, shape: tuple[int, int]) -> Looks:
    """The format is told by the content, as calamine tells it. `shape` is that of the cells with values."""
    if not data.startswith(b"PK"):
        return _xls_looks(data, sheet)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return _ods_looks(archive, sheet, shape) if is_open_document(data) else _xlsx_looks(archive, sheet)


def _xls_looks(data: bytes, name: str) -> Looks:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO()
        )
        sheet, looks = book.sheet_by_name(name), Looks()
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError) as error:
        raise ValueError(error) from None
    keys = [style.format_key for style in book.xf_list]
    codes = [key if key < _BUILT_IN else book.format_map[key].format_str for key in keys]
    for i in range(sheet.nrows):
        for j in range(sheet.ncols):
            looks.set_format(i, j, codes[sheet.cell_xf_index(i, j)])
    return looks


def _xlsx_looks(archive: zipfile.ZipFile, name: str) -> Looks:
    looks = Looks()
    if "xl/styles.xml" not in archive.namelist():
        return looks
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    custom = {own.get("numFmtId"): own.get("formatCode") for own in styles.iterfind("{*}numFmts/*")}
    keys = [own.get("numFmtId", "0") for own in styles.iterfind("{*}cellXfs/*")]
    codes = {str(i): code for i, key in enumerate(keys) if (code := custom.get(key) or int(key))}
    if codes:
        # A pattern passes over the plain cells, for each of which an XML parser would call Python.
        xml = archive.read(_sheet_member(archive, name)).decode()
        for style in re.finditer(f' s="({"|".join(codes)})"', xml):
            if cell := _ADDRESS.match(xml, xml.rfind("<", 0, style.start())):
                looks.set_format(int(cell[2]) - 1, column_number(cell[1]) - 1, codes[style[1]])
    return looks


def _sheet_member(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    key = {own["name"]: own["id"] for own in map(_attributes, sheets)}[name]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {own.get("Id"): own.get("Target", "") for own in links}[key]
    return posixpath.normpath(posixpath.join("xl", target)).lstrip("/")


@cache
def column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _ods_looks(archive: zipfile.ZipFile, name: str, shape: tuple[int, int]) -> Looks:
    parts = [part for part in ("styles.xml", "content.xml") if part in archive.namelist()]
    roots = [ElementTree.fromstring(archive.read(part)) for part in parts]
    styles = [own for root in roots for group in root if _tag(group).endswith("styles") for own in group]
    named = {_attributes(own).get("name"): own for own in styles}
    data_styles = {key: _attributes(own).get("data-style-name", "") for key, own in named.items()}
    codes = {key: _ods_code(named[own], named) for key, own in data_styles.items() if own in named}
    table = {_attributes(own)["name"]: own for own in roots[-1].iterfind("{*}body/*/{*}table")}[name]
    columns = _repeated(table.iterfind(".//{*}table-column"), "columns", shape[1])
    defaults, looks = {j: given.get("default-cell-style-name") for j, _, given in columns}, Looks()
    for i, row, _ in _repeated(table.iterfind(".//{*}table-row"), "rows", shape[0]):
        for j, _, given in _repeated(iter(row), "columns", shape[1]):
            looks.set_format(i, j, codes.get(given.get("style-name") or defaults.get(j)))
            if (rows := int(given.get("number-rows-spanned", 1))) > 1:
                looks.merges.append(((i, j), (i + rows - 1, j)))
    return looks


def _repeated(elements: Iterator[Any], kind: str, limit: int) -> Iterator[tuple[int, Any, dict[str, str]]]:
    """Each position up to `limit`, with its element: one element stands for a run of equal ones."""
    start = 0
    for element in elements:
        given = _attributes(element)
        stop = min(start + int(given.get(f"number-{kind}-repeated", 1)), limit)
        yield from ((position, element, given) for position in range(start, stop))
        start = stop


def _ods_code(style: Any, named: dict[str | None, Any]) -> str:
    """An OpenDocument number style in Excel's notation; nothing if it has a part that is not known here."""
    parts = [_ods_part(own, _tag(style)) for own in style if _tag(own) not in {"map", "text-properties"}]
    if None in parts:
        return ""
    code = "".join(filter(None, parts))
    if _attributes(style).get("truncate-on-overflow") == "false":
        code = re.sub(r"^h+", r"[\g<0>]", code)
    # A style with conditions is itself the last section, as for negative amounts.
    others = [named.get(_attributes(own).get("apply-style-name")) for own in style.iterfind("{*}map")]
    return ";".join([*(_ods_code(own, {}) for own in others if own is not None), code])


def _ods_part(element: Any, kind: str) -> str | None:
    tag, given, text = _tag(element), _attributes(element), element.text or ""
    places = int(given.get("decimal-places", 0))
    decimals = "." + "0" * places if places else ""
    if tag in {"text", "currency-symbol"}:
        literal = "".join(f"\\{letter}" for letter in text)
        return literal.replace("\\%", "%") if kind == "percentage-style" else literal
    if tag in {"number", "scientific-number"}:
        digits = "0" * int(given.get("min-integer-digits", 0))
        if given.get("grouping") == "true":
            digits = "#," + digits.rjust(3, "#")
        elif kind == "number-style" and digits == "0" and "decimal-places" not in given:
            return "General"
        return (digits or "#") + decimals + "E+00" * (tag != "number")
    if tag in _DATE_PARTS:
        letters = _DATE_PARTS[tag] * (2 if given.get("style") == "long" else 1)
        return letters + "mm" * (given.get("textual") == "true") + decimals
    return {"am-pm": "AM/PM", "text-content": "@", "boolean": '"TRUE";"TRUE";"FALSE"'}.get(tag)


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _attributes(element: Any) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.items()}
