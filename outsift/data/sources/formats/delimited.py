"""CSV, TSV and columns lined up with spaces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Ints
from outsift.data.cells.values import typed_frame
from outsift.data.limits import check_shape
from outsift.data.sources.formats.base import Request
from outsift.data.sources.formats.dialect import Dialect, find_dialect
from outsift.data.sources.formats.layout import TOP_ROWS, find_body, find_layout
from outsift.data.sources.formats.likeness import ColumnProfile, is_like_data
from outsift.data.sources.formats.new_cells import NewCell
from outsift.data.sources.formats.records import RecordRows, Records, batches, encoding_notes
from outsift.data.sources.packing import decode
from outsift.data.sources.table import Table
from outsift.errors import InputError
from outsift.naming import setting
from outsift.threads import in_threads

_BATCH_CELLS = 1_000_000
_FENCE = r"^\s*```+[ \w-]*\s*$"  # around a block of code in Markdown


@dataclass(frozen=True)
class DelimitedRows(RecordRows):
    dialect: Dialect

    def fields(self, index: Ints) -> list[list[str]]:
        width = len(self.names)
        return [row[:width] + [""] * (width - len(row)) for row in _rows(self.records, index, self.dialect)]

    def stored(self, record: str, column: int) -> str:
        spans = self.dialect.spans(record)
        return record[slice(*spans[column])] if column < len(spans) else ""

    def encoded(self, cell: NewCell, column: int, old: str) -> str:
        """It keeps the old cell's quotes, and the space that some files have after every separator."""
        bare, quote = old.lstrip(" "), self.dialect.quote
        padding = old.removesuffix(bare) if column and self.is_padded else ""
        was_quoted = bool(cell.text and quote) and bare.startswith(quote)
        return padding + self.dialect.written(cell.text.removeprefix(padding), was_quoted)

    @cached_property
    def is_padded(self) -> bool:
        """Whether a space follows every separator, and so is no part of the cells."""
        texts = (self.records[i].rstrip("\r\n") for i in self.index[:TOP_ROWS])
        return all(
            text[start] == " "
            for text in texts
            for start, stop in self.dialect.spans(text)[1:]
            if stop > start
        )

    def with_cell(self, record: str, column: int, stored: str) -> str:
        spans = self.dialect.spans(record)
        if column >= len(spans):
            return record + self.dialect.separator * (column + 1 - len(spans)) + stored
        return record[: spans[column][0]] + stored + record[spans[column][1] :]


def read(data: bytes, request: Request) -> Table:
    """Read the table, with whatever stands above and below it."""
    lines = Records.split(decode(data, request.name, request.options.encoding))
    dialect = find_dialect(lines, request)
    records = dialect.join_lines(lines)
    _check_quotes_close(records, lines, dialect, request)
    blank = rf"^(sep=.)?[\s\pZ\x00\x1a\x{ord(dialect.separator):02x}{dialect.quote}]*$"
    filled, fence_notes = _within_fences(records, np.flatnonzero(~records.matching(blank)), request.name)

    def read_rows(positions: Ints) -> list[list[str]]:
        return _rows(records, filled[positions], dialect)

    layout = find_layout(read_rows, filled + 1, request)
    index = filled[layout.start :]
    outline = request.accept(layout.header, len(index))
    rows = DelimitedRows(records, index, outline.names, request.packing, dialect)
    cells, widths = _columns(rows)
    if not request.options.quote:
        _check_no_rows_swallowed(rows, lines, cells, request.name)
    body, body_notes = find_body(read_rows, cells, layout, outline.target)
    request.check_rows(len(body))
    if len(body) < len(index):
        rows, cells = replace(rows, index=index[body]), [own.take(body) for own in cells]
    notes = (
        encoding_notes(records.text)
        + fence_notes
        + layout.notes
        + body_notes
        + _check_widths(rows, widths[body], request.name)
    )
    if rows.is_padded:
        cells = [pc.ascii_ltrim(own, " ") for own in cells]
    columns = dict(zip(outline.names, cells, strict=True))
    return request.table(
        typed_frame(columns, request.options, outline.as_text, dialect.separator), rows, notes
    )


def _within_fences(records: Records, filled: Ints, name: str) -> tuple[Ints, list[str]]:
    """Of a table that was copied with its Markdown fences, the `filled` records between them, and a note."""
    fences = np.flatnonzero(records.matching(_FENCE)) if b"`" in records.text.utf8 else np.arange(0)
    if len(fences) < 2:
        return filled, []
    first, second, *more = (records.line(int(fence)) for fence in fences[:3])
    if more:
        raise InputError(
            f"{name} has several blocks between ``` fences: lines {first} to {second}, and from {more[0]}. "
            "Keep only the table."
        )
    note = f"Only what stands between the ``` fences, in lines {first} and {second}, is read."
    return filled[(filled > fences[0]) & (filled < fences[1])], [note]


def _rows(records: Records, index: Ints, dialect: Dialect) -> list[list[str]]:
    """The given records' cells, however many each has."""
    rows: list[list[str]] = [[]] * len(index)
    if len(index):
        width = len(dialect.spans(records[index[-1]].rstrip("\r\n")))
        check_shape(1, width)
        for which, table in dialect.tables(records.strings().take(index), width):
            for i, row in zip(which, zip(*table.to_pydict().values(), strict=True), strict=True):
                rows[i] = list(row)
    return rows


def _columns(rows: DelimitedRows) -> tuple[list[pa.Array], Ints]:
    """The cells by column, and each row's number of cells, without empty ones beyond the header."""
    width, strings = len(rows.names), rows.records.strings()
    parts, positions, widths = [], [], np.empty(len(rows.index), dtype=np.int64)
    places = list(batches(np.arange(len(rows.index)), max(_BATCH_CELLS // width, 500)))
    parsed = in_threads(lambda some: list(rows.dialect.tables(strings.take(rows.index[some]), width)), places)
    for batch, tables in zip(places, parsed, strict=True):
        for which, table in tables:
            cells, own = table.columns, batch[which]
            widths[own] = min(len(cells), width)
            for surplus in cells[width:]:
                widths[own[np.asarray(pc.match_substring_regex(surplus, r"\S"))]] = len(cells)
            parts.append(
                pa.table(cells[:width] + [pa.repeat("", len(own))] * (width - len(cells)), rows.names)
            )
            positions.append(own)
    table, order = pa.concat_tables(parts), np.concatenate(positions)
    return (table if (np.diff(order) > 0).all() else table.take(np.argsort(order))).columns, widths


def _check_widths(rows: DelimitedRows, widths: Ints, name: str) -> list[str]:
    """Refuse a row in which a cell cannot be matched to its column. Returns a note on short rows."""
    width, dialect = len(rows.names), rows.dialect
    if len(wrong := np.flatnonzero(widths != width if dialect.aligned else widths > width)):
        if widths[wrong[0]] < width:
            remedy = "Between spaces an empty cell cannot be seen, so write it as ?"
        else:
            remedy = f"Put quotes around cells that hold {dialect.separator!r}"
        raise InputError(
            f"Line {rows.records.line(rows.index[wrong[0]])} of {name} has {widths[wrong[0]]} cells, but the header "
            f"has {width}. {remedy}, or correct {setting('separator')}, {setting('quote')} or {setting('header_row')}."
        )
    short = (widths < width).sum()
    return [f"{short:,} row(s) have fewer cells than the header; the missing ones count as empty."] * bool(
        short
    )


def _check_quotes_close(records: Records, lines: Records, dialect: Dialect, request: Request) -> None:
    """A quote may hold line ends only if another one ends that cell."""
    wrong = [len(records) - 1] * dialect.ends_open(records)
    if len(records) < len(lines):
        spanning = np.flatnonzero(np.diff(np.searchsorted(lines.bounds, records.bounds)) > 1)
        wrong += spanning[~dialect.are_well_quoted(records.strings().take(spanning))].tolist()
    if wrong:
        raise _stray_quote(records.line(min(wrong)), request.name, "does not end it")


def _check_no_rows_swallowed(
    rows: DelimitedRows, lines: Records, cells: Sequence[pa.Array], name: str
) -> None:
    """Refuse a record in which two lines would each be a row if quotes were plain text."""
    if len(rows.records) == len(lines):
        return
    columns, plain = [ColumnProfile.sampled(own) for own in cells], replace(rows.dialect, quote="")
    can_judge = any(own.is_numeric or own.is_closed for own in columns)
    separators = np.asarray(pc.count_substring(lines.strings(), plain.separator))
    is_wide = (separators == len(columns) - 1) | bool(plain.aligned)
    starts = np.searchsorted(lines.bounds, rows.records.bounds[:-1])
    doubtful = np.flatnonzero(np.add.reduceat(is_wide.astype(np.int64), starts) > 1)
    for record, text in zip(doubtful, rows.records.strings().take(doubtful).to_pylist(), strict=True):
        own = text.splitlines()
        split = [
            [line[slice(*span)].strip(f" {rows.dialect.quote}") for span in plain.spans(line)] for line in own
        ]
        like = [
            row for row in split if len(row) == len(columns) and (not can_judge or is_like_data(row, columns))
        ]
        if len(like) >= (2 if can_judge else len(own)):
            finding = f"swallows {len(own) - 1:,} more line(s) that look like rows"
            otherwise = f" If they are one cell, give {setting('quote', 'double')}."
            raise _stray_quote(rows.records.line(int(record)), name, finding, otherwise)


def _stray_quote(line: int, name: str, finding: str, otherwise: str = "") -> InputError:
    return InputError(
        f"Line {line} of {name} has a quote that starts a cell and {finding}. Remove that quote, or give "
        f"{setting('quote', 'none')} if quotes are plain text in this file.{otherwise}"
    )
