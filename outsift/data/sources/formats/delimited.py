"""CSV and TSV."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from outsift.arrays import Ints
from outsift.data.cells.values import typed_frame
from outsift.data.sources.formats.base import Request
from outsift.data.sources.formats.layout import BOTTOM_ROWS, TOP_ROWS, count_footer, find_layout, footer_notes
from outsift.data.sources.formats.records import RecordRows, Records, batches, encoding_notes
from outsift.data.sources.packing import Text, decode
from outsift.data.sources.table import Table
from outsift.errors import InputError

_SAMPLE_BYTES = 12_000
_MARKS = ",;\t|"


@dataclass(frozen=True)
class Dialect:
    """A quote counts only at the start of a cell, as in Excel; spaces may stand before it."""

    separator: str
    quote: str = '"'
    escape: str = ""

    @cached_property
    def _quoted(self) -> str:
        q = self.quote
        inside = rf"[^{q}\\]++|\\[\s\S]|{q}{q}" if self.escape else rf"[^{q}]++|{q}{q}"
        return rf"{'' if self.separator == ' ' else ' *+'}{q}(?:{inside})*+{q}"

    @cached_property
    def _cell(self) -> str:
        return rf"(?:{self._quoted})?+[^{re.escape(self.separator)}\r\n]*+"

    @cached_property
    def record(self) -> bytes:
        """The pattern of a record without its line end."""
        cells = rf"{self._cell}(?:{re.escape(self.separator)}{self._cell})*+"
        return rf"(?:[^{self.quote}\r\n]*+(?=[\r\n])|{cells})".encode()

    def raw_cells(self, record: str) -> list[str]:
        """The cells with their quotes."""
        record = record.rstrip("\r\n")
        if self.quote not in record:
            return record.split(self.separator)
        return re.findall(f"({self._cell}){re.escape(self.separator)}", record + self.separator)

    def cells(self, record: str) -> list[str]:
        """The cells as the user sees them."""
        cells = self.raw_cells(record)
        return [self._unquote(cell) if self.quote in cell else cell for cell in cells]

    def _unquote(self, cell: str) -> str:
        match = re.match(self._quoted, cell)
        if not match:
            return cell
        inside = match[0].lstrip(" ")[1:-1]
        pairs = rf"\\([\\{self.quote}])|{self.quote}({self.quote})"
        inside = re.sub(pairs, r"\1\2", inside) if self.escape else inside.replace(self.quote * 2, self.quote)
        return inside + cell[match.end() :]


@dataclass(frozen=True)
class DelimitedRows(RecordRows):
    dialect: Dialect

    def fields(self, record: str) -> list[str]:
        return self._padded(self.dialect.cells(record))[: len(self.names)]

    def with_cell(self, record: str, donor: str, column: int) -> str:
        cells = self._padded(self.dialect.raw_cells(record))
        cells[column] = self._padded(self.dialect.raw_cells(donor))[column]
        return self.dialect.separator.join(cells)

    def _padded(self, cells: list[str]) -> list[str]:
        return cells + [""] * (len(self.names) - len(cells))


def read(data: bytes, request: Request) -> Table:
    """Read the table, with whatever stands above and below it."""
    text = decode(data, request.name, request.options.encoding)
    dialect = _dialect(text, request)
    records = Records.split(text, dialect.record, dialect.quote.encode())
    blank = rf"^(sep=.)?[\s\pZ\x1a\x{ord(dialect.separator):02x}{dialect.quote}]*$"
    filled = np.flatnonzero(~records.matching(blank))
    stated = request.options.header_row
    top = filled[: TOP_ROWS + (int(stated) if stated.isdecimal() else 0)]
    sample = [dialect.cells(records[i]) for i in top]
    layout = find_layout(sample, (top + 1).tolist(), request)
    index = filled[layout.start :]
    bottom = [dialect.cells(records[i]) for i in index[1:][-BOTTOM_ROWS:]]
    footer = count_footer(bottom, sample[layout.start :][: max(len(index) - BOTTOM_ROWS, 1)])
    rows = DelimitedRows(records, index[: len(index) - footer], layout.names, request.packing, dialect)
    as_text = request.accept(layout.names, len(rows.index))
    columns, short = _columns(rows, request.name)
    if all(
        cell[:1] in {" ", ""} for i in rows.index[:TOP_ROWS] for cell in dialect.raw_cells(records[i])[1:]
    ):
        columns = {name: pc.ascii_ltrim(cells, " ") for name, cells in columns.items()}
    notes = encoding_notes(text) + layout.notes + footer_notes(footer)
    if short:
        notes.append(f"{short:,} row(s) have fewer cells than the header; the missing ones count as empty.")
    frame = typed_frame(columns, request.options, as_text, dialect.separator)
    return request.table(frame, rows, notes)


def _dialect(text: Text, request: Request) -> Dialect:
    import clevercsv

    # The time that detection takes grows with the sample, so a very long line is cut.
    sample = text.utf8[:_SAMPLE_BYTES].replace(b"\0", b"").decode(errors="ignore")
    lines = sample.splitlines(keepends=True)
    if len(text.utf8) > _SAMPLE_BYTES and lines and len(lines[-1]) < _SAMPLE_BYTES / 2:
        sample = "".join(lines[:-1])
    hint = re.match(r"sep=([ -~\t])[\r\n]", sample)
    separator = request.options.separator or (hint[1] if hint else "")
    # A mark that the header lacks is only part of the cells, however regularly it recurs in them.
    header = "".join(line for line in lines if request.columns.target in line)
    present = list(separator) or [m for m in _MARKS if m in header] or [m for m in _MARKS if m in sample]
    found = clevercsv.Detector().detect(sample, delimiters=present) if present else None
    if found and found.delimiter:
        return Dialect(found.delimiter, found.quotechar or '"', "\\" * (found.escapechar == "\\"))
    if len(present) == 1 or not sample.strip():
        return Dialect(present[0] if present else ",")
    raise InputError(
        f"Cannot tell what separates the cells of {request.name}, which starts with {lines[0].strip()[:60]!r}. "
        "A table needs a label column and one more; give --separator."
    )


def _columns(rows: DelimitedRows, name: str) -> tuple[dict[str, pa.Array], int]:
    """The cells by column, and the number of rows that were too short."""
    strings, short, parts = rows.records.strings(), 0, []
    for batch in batches(rows.index, max(1_000_000 // len(rows.names), 500)):
        part = _split_regular(strings.take(batch), rows)
        if part is None:
            part, too_short = _split_irregular(batch, rows, name)
            short += too_short
        parts.append(part)
    table = pa.concat_tables(parts)
    return dict(zip(rows.names, table.columns, strict=True)), short


def _split_regular(strings: pa.Array, rows: DelimitedRows) -> pa.Table | None:
    """Arrow's fast reader, for records of the right width that are quoted in the standard way."""
    dialect = rows.dialect
    q, separator = dialect.quote, rf"\x{ord(dialect.separator):02x}"
    data = strings.buffers()[2][: pc.sum(pc.binary_length(strings)).as_py()]
    if q.encode() in data.to_pybytes():
        cell = rf"({q}([^{q}]|{q}{q})*{q}|[^{q}{separator}]*)"
        standard = pc.match_substring_regex(strings, rf"^{cell}({separator}{cell})*[\r\n]+$")
        if dialect.escape or not pc.all(standard).as_py():
            return None
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, column_names=rows.names, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=dialect.separator, quote_char=q, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(rows.names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None


def _split_irregular(batch: Ints, rows: DelimitedRows, name: str) -> tuple[pa.Table, int]:
    width, short, split = len(rows.names), 0, []
    for record in batch:
        cells = rows.dialect.cells(rows.records[record])
        if any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"Line {rows.records.line(record)} of {name} has {len(cells)} cells, but the header has "
                f"{width}. Put quotes around cells that hold {rows.dialect.separator!r}, "
                "or correct --separator or --header-row."
            )
        short += len(cells) < width
        split.append(cells[:width] + [""] * (width - len(cells)))
    columns = [pa.array(column, pa.string()) for column in zip(*split, strict=True)]
    return pa.table(columns, names=rows.names), short
