"""Workbooks in each format, written without outsift's help."""

import itertools
import zipfile
from xml.sax.saxutils import escape, quoteattr

import openpyxl
import xlwt

SUFFIXES = [".xlsx", ".xls", ".ods"]
_SPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in [(own, own) for own in ("office", "table", "text", "style")]
    + [("number", "datastyle")]
)
_ZIP_STYLE = (
    '<number:number-style style:name="N1"><number:number number:decimal-places="0" number:min-integer-digits="5"/>'
    '</number:number-style><style:style style:name="zip" style:family="table-cell" style:data-style-name="N1"/>'
)


def save_sheet(path, rows, merges=(), zip_column=None, name="data"):
    """`merges` are (top, bottom, left, right), from 0. `zip_column` is shown with five digits."""
    {".xlsx": _xlsx, ".xls": _xls, ".ods": _ods}[path.suffix](path, rows, merges, zip_column, name)
    return str(path)


def _cells(rows):
    return [(i, j, value) for i, row in enumerate(rows) for j, value in enumerate(row) if value is not None]


def _xlsx(path, rows, merges, zip_column, name):
    book = openpyxl.Workbook()
    book.active.title = name
    for i, j, value in _cells(rows):
        cell = book.active.cell(i + 1, j + 1, value)
        cell.data_type = "s" if isinstance(value, str) else cell.data_type
        cell.number_format = "00000" if j == zip_column else cell.number_format
    for top, bottom, left, right in merges:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.save(path)


def _xls(path, rows, merges, zip_column, name):
    book = xlwt.Workbook()
    sheet = book.add_sheet(name)
    for i, j, value in _cells(rows):
        sheet.write(i, j, value, xlwt.easyxf(num_format_str="00000" if j == zip_column else "General"))
    for merge in merges:
        sheet.merge(*merge)
    book.save(path)


def _ods(path, rows, merges, zip_column, name):
    heights = {(top, left): bottom - top + 1 for top, bottom, left, _ in merges}

    def cell(i, j, value):
        extra = f' table:number-rows-spanned="{heights[i, j]}"' if (i, j) in heights else ""
        extra += ' table:style-name="zip"' * (j == zip_column)
        if isinstance(value, str):
            lines = "".join(f"<text:p>{escape(line)}</text:p>" for line in value.split("\n"))
            lines = lines.replace("\t", "<text:tab/>")
            return f'<table:table-cell office:value-type="string"{extra}>{lines}</table:table-cell>'
        number = "" if value is None else f' office:value-type="float" office:value="{value!r}"'
        return f"<table:table-cell{number}{extra}/>"

    texts = ["".join(cell(i, j, value) for j, value in enumerate(row)) for i, row in enumerate(rows)]
    body = "".join(
        f'<table:table-row table:number-rows-repeated="{len(list(run))}">{text}</table:table-row>'
        for text, run in itertools.groupby(texts)
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {_SPACES}><office:automatic-styles>{_ZIP_STYLE}</office:automatic-styles>"
            f"<office:body><office:spreadsheet><table:table table:name={quoteattr(name)}>{body}</table:table>"
            "</office:spreadsheet></office:body></office:document-content>",
        )
