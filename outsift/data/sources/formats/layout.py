"""Where the table is on a sheet that people have written around. A row is left out only if it cannot be data."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Ints
from outsift.data.cells.numerals import GAP_WORDS
from outsift.data.names import folded, tidy
from outsift.data.sources.formats.base import Request
from outsift.data.sources.formats.footer import count_footer
from outsift.data.sources.formats.likeness import ColumnProfile, Row, is_like_data, is_number
from outsift.errors import InputError
from outsift.naming import setting

TOP_ROWS = 60
_BOTTOM_ROWS = 8

# Reads the given filled rows, counted from 0, as text.
RowReader = Callable[[Ints], Sequence[Row]]

_NO_VALUE = GAP_WORDS | {"-", "--", "–", "—", ".", "unknown", "missing", "none"}


@dataclass(frozen=True)
class Layout:
    """The top of a table. `start` counts filled rows, from 0."""

    header: Row  # one name per column, which may be empty or repeated
    heading: list[Row]  # the rows that the names came from
    start: int
    notes: list[str]


def find_layout(read: RowReader, numbers: Ints, request: Request) -> Layout:
    """Find the header. `numbers` are those of the filled rows in the file, from 1."""
    if not len(numbers):
        raise InputError(f"{request.name} is empty: it has no rows. Export it again.")
    stated, target = request.options.header_row, folded(request.columns.target)
    if stated.isdecimal() and int(stated) not in numbers:
        raise InputError(
            f"Row {stated} of {request.name} is empty or missing. Correct {setting('header_row')}."
        )
    at = int(np.searchsorted(numbers, int(stated))) if stated.isdecimal() else 0
    rows = [list(map(tidy, row)) for row in read(np.arange(min(at + TOP_ROWS, len(numbers))))]
    if not stated.isdecimal():
        at = _first_wide(rows) if stated == "none" else _header(rows, target)
    below = rows[at + 1 :]
    columns = _profiles([row for row in below if row != rows[at]], len(rows[at]))
    if stated == "none" or (
        stated == "auto" and not _names(rows[at], target) and _is_data(rows[at], columns)
    ):
        while at and is_like_data(rows[at - 1], columns):
            at -= 1
        note = "There is no header, so the columns are called column_1, column_2 and so on."
        return Layout(
            [""] * max(len(rows[at]), _usual_width(below)), [], at, [*_title_notes(numbers, at), note]
        )
    if stated == "auto":
        _check_titles(rows[:at], columns, f"Row {numbers[at]} of {request.name}")
    _check_width(rows[at], below)
    heading: list[Row] = [rows[at]]
    notes = _title_notes(numbers, at)
    rest = [row for above, row in pairwise(below) if rows[at] not in (above, row)]  # without repeats
    if rest and _is_units(below[0], rows[at], _profiles(rest, len(rows[at]))):
        heading.append(below[0])
        notes.append(f"Row {numbers[at + 1]} holds units or further names, and is not data.")
    groups = rows[at - 1 : at] if at and _filled(rows[at - 1]) > 1 else []
    return Layout(_joined(rows[at], groups + heading), heading, at + len(heading), notes)


def find_body(
    read: RowReader, cells: Sequence[pa.Array], layout: Layout, target: int | None
) -> tuple[Ints, list[str]]:
    """Which of the rows in `cells`, the columns from `layout.start` on, are data; and notes on the others."""

    def rows(positions: Ints) -> list[Row]:
        return [[tidy(cell.lstrip("\ufeff")) for cell in row] for row in read(positions + layout.start)]

    n, notes = len(cells[0]), []
    bottom = rows(np.arange(max(n - _BOTTOM_ROWS, 1), n))
    if footer := count_footer(bottom, cells, target):
        notes.append(f"The last {footer} filled row(s) hold totals or notes, and are not data.")
    is_data = np.arange(n) < n - footer
    for heading in layout.heading:
        j = max(j for j, name in enumerate(heading) if name)
        if pa.types.is_string(cells[j].type) and not all(map(is_number, filter(None, heading))):
            alike = np.flatnonzero(pc.match_substring(cells[j], heading[j].split()[0]).fill_null(False))
            is_data[[i for i, row in zip(alike, rows(alike), strict=True) if row == heading]] = False
    if repeats := n - footer - is_data.sum():
        notes.append(f"The header is repeated in {repeats:,} row(s) among the data, which are left out.")
    return np.flatnonzero(is_data), notes


def _first_wide(rows: Sequence[Row]) -> int:
    """The first row that is over half as full as the table's rows, and so is no title."""
    filled = [_filled(row) for row in rows]
    typical = sorted(filled[len(rows) // 2 :])[len(rows) // 4]
    return next(i for i, count in enumerate(filled) if count > typical / 2 or count == max(filled))


def _header(rows: Sequence[Row], target: str) -> int:
    """The first wide row, unless another row of names holds the target or is fuller."""
    first = _first_wide(rows)

    def rank(i: int) -> tuple[bool, int]:
        return _filled(rows[i]) > 1 and _names(rows[i], target), _filled(rows[i])

    def is_names(i: int) -> bool:
        # Beside the target, names may be years.
        if not ranks[i][0] and (i < first or any(map(is_number, rows[i]))):
            return False
        others = [row for row in rows[min(i, len(rows) // 2) :] if row != rows[i]]
        cells = zip(rows[i], _profiles(others, len(rows[i])), strict=False)
        return not any(own.has(cell) for cell, own in cells if cell and not is_number(cell))

    ranks = list(map(rank, range(len(rows))))
    better = (i for i in range(len(rows) - 1) if ranks[i] > ranks[first] and is_names(i))
    return max(better, key=ranks.__getitem__, default=first)


def _names(row: Row, target: str) -> bool:
    return bool(target) and target in map(str.casefold, row)


def _is_data(row: Row, columns: Sequence[ColumnProfile]) -> bool:
    """Whether the row that should be the header is like the rows below it. Years and 0, 1, 2 are names."""
    words = [(cell, own) for cell, own in zip(row, columns, strict=False) if _is_word(cell)]
    numbers = [cell for cell in row if is_number(cell)]
    if not numbers:
        return bool(words) and all(own.has(cell) for cell, own in words)
    counts_up = all(map(str.isdecimal, numbers)) and all(int(a) < int(b) for a, b in pairwise(numbers))
    if counts_up and not any(own.has(cell) for cell, own in words):
        return False
    return not words or 2 * sum(own.could_hold(cell) for cell, own in words) > len(words)


def _is_units(row: Row, header: Row, columns: Sequence[ColumnProfile]) -> bool:
    """Whether the row has a word above numbers, and no cell that could be a value of its column."""
    cells = [
        (cell, own) for cell, name, own in zip(row, header, columns, strict=False) if cell not in ("", name)
    ]
    # Names and free text may be anything, so a row with a cell among them is data unless it describes every column.
    could_be = ColumnProfile.knows if _filled(row) >= _filled(header) else ColumnProfile.could_hold
    if any(could_be(own, cell) or re.match(r"\W*\d", cell) for cell, own in cells):
        return False
    return any(own.is_numeric and _is_word(cell) for cell, own in cells)


def _joined(header: Row, rows: Sequence[Row]) -> list[str]:
    """The header, in which empty and repeated names are told apart by the rows around it: `Before weight`."""
    counts, names = Counter(header), list(header)
    # A group's name stands above the first of its columns only.
    spread = [list(accumulate(row, _or_left)) for row in rows[:-1]]
    stacks = list(zip_longest(*spread, rows[-1], fillvalue=""))
    for j, (name, following) in enumerate(pairwise([*header, "end"])):
        heads_group = header is not rows[-1] and not following and stacks[j + 1][-1]
        if stacks[j][-1] and (not name or counts[name] > 1 or heads_group):
            names[j] = " ".join(dict.fromkeys(filter(None, stacks[j])))
    return names


def _or_left(left: str, cell: str) -> str:
    return cell or left


def _check_titles(titles: Sequence[Row], columns: Sequence[ColumnProfile], where: str) -> None:
    # One row of numbers above a header may be its columns' numbers or years.
    if sum(2 * _filled(row) > len(columns) + 1 and is_like_data(row, columns) for row in titles) > 1:
        raise InputError(
            f"{where} looks like the header, but rows above it look like data. Move the header to the top, "
            f"or give {setting('header_row')}."
        )


def _check_width(header: Row, below: Sequence[Row]) -> None:
    width = _usual_width(below)
    if width > len(header) and all(any(row[len(header) :]) for row in below if len(row) == width):
        raise InputError(
            f"The header names {len(header)} columns, but the rows have {width} cells. "
            f"Name every column, or correct {setting('separator')} or {setting('header_row')}."
        )


def _title_notes(numbers: Ints, at: int) -> list[str]:
    return [f"The table starts at row {numbers[at]}; what is above it is not data."] if at else []


def _profiles(rows: Sequence[Row], width: int) -> list[ColumnProfile]:
    return [ColumnProfile(column[1:]) for column in zip_longest([""] * width, *rows, fillvalue="")]


def _usual_width(rows: Sequence[Row]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 0


def _is_word(cell: str) -> bool:
    return cell.lower() not in _NO_VALUE and not is_number(cell)


def _filled(row: Row) -> int:
    return sum(map(bool, row))
