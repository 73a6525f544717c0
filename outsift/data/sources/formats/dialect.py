"""How a text file marks its cells. Patterns find where records and cells end; Arrow alone reads what they hold."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from outsift.arrays import Bools, Ints
from outsift.data.names import folded
from outsift.data.sources.formats.base import Request
from outsift.data.sources.formats.records import Records
from outsift.errors import InputError
from outsift.naming import setting

_SEPARATORS = "\t;,| "  # in a tie the first wins, as it is the least likely to be part of a cell
_BLANKS = " \t\xa0"
_END = 2**62  # a position past the end of any text
_SAMPLE_LINES = 100
_SAMPLE_BYTES = 2**20


@dataclass(frozen=True)
class Dialect:
    """A quote counts only at the start of a cell, as in Excel; spaces may stand before it."""

    separator: str
    quote: str = '"'  # or "" if there is none
    aligned: int = 0  # if not 0, a run of at least this many blanks is one separator; 2 goes without quotes
    backslash: bool = False  # a quote within quotes is written \", as Spark and R do

    def join_lines(self, lines: Records) -> Records:
        """One record for all the lines that a quoted cell spans."""
        if not self.quote or self.quote.encode() not in lines.text.utf8:
            return lines
        opens = self._leave_open(lines.strings())
        if not opens.any():
            return lines
        stays = self._leave_open(_prefixed(self.quote, lines.strings()))  # as if each began within quotes
        inside, is_open = np.zeros(len(lines), dtype=bool), False
        for i, (if_closed, if_open) in enumerate(zip(opens.tolist(), stays.tolist(), strict=True)):
            inside[i], is_open = is_open, if_open if is_open else if_closed
        return replace(lines, bounds=lines.bounds[np.append(~inside, True)])

    def ends_open(self, records: Records) -> bool:
        """Whether the text ends within quotes."""
        return bool(self.quote and self._leave_open(records.strings()[-1:])[0])

    def are_well_quoted(self, strings: pa.Array) -> Bools:
        """In which texts each quote that opens a cell also ends it."""
        cell = rf"(?:{self._opening}{self._inside}{self.quote} *|{self._bare})"
        return _matching(strings, rf"^{cell}(?:(?:{self._gap}|[\r\n]){cell})*$")

    def spans(self, record: str) -> list[tuple[int, int]]:
        """Where each cell, with its quotes, stands in a record that has no line end."""
        if not self.aligned:
            return [cell.span(1) for cell in self._cell.finditer(record + self.separator)]
        return [cell.span(1) for cell in self._cell.finditer(record + "  ") if cell[1]]

    def written(self, text: str, quoted: bool) -> str:
        """A cell with that text, in quotes if they are wanted or needed. Raises `ValueError`."""
        if not text:
            return "?" * bool(self.aligned)  # between spaces an empty cell cannot be seen
        splits = len(self.spans(text)) != 1 or "\r" in text or "\n" in text
        if not self.quote:
            if splits:
                raise ValueError("the file has no quotes, so a cell cannot hold its separator or a line end")
            return text
        if not (quoted or splits or self.quote in text or text != text.strip()):
            return text
        escaped = text.replace("\\", "\\\\") if self.backslash else text
        return (
            self.quote
            + escaped.replace(self.quote, ("\\" if self.backslash else self.quote) + self.quote)
            + self.quote
        )

    def tables(self, records: pa.Array, width: int) -> Iterator[tuple[Ints, pa.Table]]:
        """The records' cells: for each number of cells, which records have it and their table. Most have `width`."""
        records, widths = self._standard(records), np.full(len(records), width)

        def note(row: Any) -> str:
            widths[row.number - 1] = row.actual_columns
            return "skip"

        usual = self._read(records, width, note)
        for own in np.unique(widths):
            which = np.flatnonzero(widths == own)
            yield which, usual if own == width else self._read(records.take(which), int(own))

    def _read(self, records: pa.Array, width: int, on_other_width: Any = None) -> pa.Table:
        data = records.buffers()[2][: pc.sum(pc.binary_length(records)).as_py()]
        names = list(map(str, range(width)))
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(
                delimiter="\t" if self.aligned else self.separator,
                quote_char=self.quote or False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_other_width,
            ),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )

    def _standard(self, records: pa.Array) -> pa.Array:
        """The records without what Arrow does not know: backslashes, alignment, and spaces before quotes."""
        quoted = f"{self.quote}{self._inside}{self.quote}" if self.quote else ""
        if self.aligned:
            ended = pc.binary_replace_slice(pc.utf8_trim(records, _BLANKS + "\r\n"), _END, _END, "  ")
            cells = pc.replace_substring_regex(ended, self._cell.pattern, "\\1\t")
            records = pc.binary_replace_slice(cells, -1, _END, "\n")
        elif self.quote and self.separator != " " and self._has_spaced_quote(records):
            # With a separator put first, each cell is matched whole, so nothing within quotes is changed.
            pattern = rf"({self._gap}) *({quoted})"
            marked = pc.replace_substring_regex(_prefixed(self.separator, records), pattern, r"\1\2")
            records = pc.binary_replace_slice(marked, 0, 1, "")
        if self.backslash:
            records = pc.replace_substring_regex(records, rf"\\(\\)|\\({self.quote})", r"\1\2\2")
        return records

    def _has_spaced_quote(self, records: pa.Array) -> bool:
        if self.quote.encode() not in records.buffers()[2].to_pybytes():  # much the faster search
            return False
        return bool(_matching(records, rf"(^|{self._gap}) +{self.quote}").any())

    def _leave_open(self, lines: pa.Array) -> Bools:
        q, marks = self.quote, self._marks
        cell = rf"(?:{self._opening}{self._inside}{q}(?:[^{q}{marks}][^{marks}]*)?|{self._bare})"
        return _matching(lines, rf"^(?:{cell}{self._gap})*{self._opening}{self._inside}$")

    # These patterns mean the same to Python and to Arrow's RE2.

    @property
    def _marks(self) -> str:
        return _BLANKS if self.aligned else rf"\x{ord(self.separator):02x}"

    @property
    def _gap(self) -> str:
        return f"[{self._marks}]" + "+" * bool(self.aligned)

    @property
    def _opening(self) -> str:
        return self.quote if self.separator == " " else f" *{self.quote}"

    @property
    def _inside(self) -> str:
        q = self.quote
        plain, escaped = (rf"[^{q}\\]*", rf"{q}{q}|\\[\s\S]") if self.backslash else (f"[^{q}]*", q + q)
        return f"{plain}(?:(?:{escaped}){plain})*"

    @property
    def _bare(self) -> str:
        spaces = "" if self.separator == " " else " *"
        return rf"{spaces}(?:[^ {self.quote}{self._marks}\r\n][^{self._marks}\r\n]*)?"

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        quoted = f"(?:{self._opening}{self._inside}{self.quote})?" if self.quote else ""
        more = f"(?:[ \xa0][^{self._marks}]+)*" * (self.aligned > 1)
        return re.compile(f"({quoted}[^{self._marks}]*{more}){self._gap}")


def find_dialect(lines: Records, request: Request) -> Dialect:
    """The separator that gives the first lines one width, and the target as a cell. The quote is never guessed."""
    quote = {"": '"', "none": ""}.get(request.options.quote, request.options.quote)
    count = np.clip(np.searchsorted(lines.bounds, _SAMPLE_BYTES), _SAMPLE_LINES // 10, _SAMPLE_LINES)
    bounds = lines.bounds[: count + 1]
    sample = Records(replace(lines.text, utf8=lines.text.utf8[: bounds[-1]]), bounds)
    text = sample.span(0, len(sample))
    hint = re.match(r"sep=([ -~\t])[\r\n]", text)
    stated = request.options.separator or (hint[1] if hint else "") or "," * (not text.strip())
    # A mark that stands only within quotes, in cells that have blanks around them, separates nothing.
    unquoted = re.sub(rf"(?<!\S){quote}[^{quote}\r\n]*{quote}(?!\S)", "", text) if quote else text
    dialects = [Dialect(mark, quote) for mark in stated or _SEPARATORS if stated or mark in unquoted]
    if stated in {"", " "}:
        dialects += [Dialect(" ", quote, aligned=1), Dialect(" ", "", aligned=2)]
    fits = {own: fit for own in dialects if (fit := _fit(own, sample, folded(request.columns.target)))}
    if not (fits or stated):
        raise InputError(
            f"Cannot tell what separates the cells of {request.name}, which starts with "
            f"{text.strip().splitlines()[0][:60]!r}. A table needs two columns or more; "
            f"give {setting('separator')}."
        )
    dialect = max(fits, key=fits.__getitem__, default=None) or dialects[0]
    # One byte is found many times faster than two, and most files have no backslash.
    if dialect.quote and b"\\" in lines.text.utf8 and f"\\{quote}".encode() in lines.text.utf8:
        whole = replace(lines, bounds=lines.bounds[[0, -1]]).strings()
        readings = (dialect, replace(dialect, backslash=True))
        return next((own for own in readings if own.are_well_quoted(whole)[0]), dialect)
    return dialect


def _fit(dialect: Dialect, sample: Records, target: str) -> tuple[int, ...]:
    """How well the dialect makes a table of the sample; nothing if it makes none."""
    texts = [own.rstrip("\r\n") for own in dialect.join_lines(sample).strings().to_pylist() if own.strip()]
    spans = list(map(dialect.spans, texts))
    widths = Counter(len(own) for own in spans if len(own) > 1)
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    is_space, is_usual = dialect.separator == " ", 2 * count > len(texts)
    if not count or (is_space and not is_usual):
        return ()
    naming = (
        (text, own) for text, own in zip(texts, spans, strict=True) if target and target in folded(text)
    )
    cells = (
        text[start:stop]
        for text, own in naming
        if len(own) == width or (len(own) > 1 and not is_space)
        for start, stop in own
    )
    names_target = any(folded(cell).strip(dialect.quote) == target for cell in cells)
    return names_target, is_usual, not is_space, count, dialect.aligned < 2, -width * is_space


def _matching(strings: pa.Array, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(strings, pattern))


def _prefixed(prefix: str, strings: pa.Array) -> pa.Array:
    return pc.binary_replace_slice(strings, 0, 0, prefix)
