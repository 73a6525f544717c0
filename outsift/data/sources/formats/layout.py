"""Where the table is on a sheet that people have written around: titles, units, totals and footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from outsift.data.cells.numerals import GAP_WORDS
from outsift.data.names import tidy, unique_names
from outsift.data.sources.formats.base import Request
from outsift.errors import InputError

Row = Sequence[str]

TOP_ROWS = 60
BOTTOM_ROWS = 8

_NUMBER = re.compile(r"[-+−(]?[.,]?\d[\d.,\s]*([eE][-+]?\d+)?\)?")
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|average|mean|summe|gesamt|celkem|totaal|totale):?", re.I)


@dataclass(frozen=True)
class Layout:
    """The columns' names, and the first row of data among the rows that were looked at."""

    names: list[str]
    start: int
    notes: list[str]


def find_layout(top: Sequence[Row], numbers: Sequence[int], request: Request) -> Layout:
    """Find the header among the first filled rows. `numbers` are their numbers in the file, from 1."""
    if not top:
        raise InputError(f"{request.name} is empty: it has no rows. Export it again.")
    rows = [[tidy(cell) for cell in row] for row in top]
    stated = request.options.header_row
    if stated.isdecimal() and int(stated) not in numbers:
        raise InputError(f"Row {stated} of {request.name} is empty or missing. Correct --header-row.")
    header = list(numbers).index(int(stated)) if stated.isdecimal() else _header(rows, request.columns.target)
    notes = [f"The table starts at row {numbers[header]}; what is above it is not data."] if header else []
    below = rows[header + 1 :]
    if stated == "none" or (stated == "auto" and _is_data(rows[header], below, request.columns.target)):
        notes.append("There is no header, so the columns are called column_1, column_2 and so on.")
        return Layout(unique_names([""] * len(rows[header])), header, notes)
    if below and _is_units(below[0], below[1:]):
        notes.append(f"Row {numbers[header + 1]} holds units or descriptions, and is not data.")
        return Layout(_names(rows[header], below), header + 2, notes)
    return Layout(_names(rows[header], below), header + 1, notes)


def count_footer(bottom: Sequence[Row], body: Sequence[Row]) -> int:
    """How many of the last filled rows are totals or footnotes, given a sample of the rows above them."""
    seen = {cell.strip() for row in body for cell in row}
    full = min((_filled(row) for row in body), default=0)
    count = 0
    for row in reversed(bottom):
        cells = [cell.strip() for cell in row if cell.strip()]
        is_total = _TOTAL.fullmatch(cells[0]) and not any(cell in seen for cell in cells if _is_word(cell))
        is_note = (
            len(cells) == 1 < full and re.search(r"^[#`]|\w\W* \W*\w", cells[0]) and cells[0] not in seen
        )
        if not (is_total or is_note):
            break
        count += 1
    return count


def footer_notes(count: int) -> list[str]:
    """A sentence on the rows that `count_footer` found."""
    return [f"The last {count} filled row(s) hold totals or notes, and are not data."] if count else []


def _header(rows: list[list[str]], target: str) -> int:
    """The first row that is about as full as the table, unless a fuller row of names follows it."""
    filled = [_filled(row) for row in rows]
    typical = sorted(filled[len(rows) // 2 :])[len(rows) // 4]
    best = next(i for i, count in enumerate(filled) if count > typical / 2 or count == max(filled))
    for i in range(best + 1, min(best + 20, len(rows) - 1)):
        if filled[i] > filled[best] and tidy(target) not in filter(None, rows[best][1:]):
            best = i if _is_names(rows[i], rows[i + 1 :]) else best
    naming = [i for i in range(len(rows)) if target and tidy(target) in rows[i] and filled[i] > 1]
    return naming[0] if naming and best not in naming and filled[naming[0]] >= filled[best] else best


def _names(header: list[str], below: list[list[str]]) -> list[str]:
    width = Counter(map(len, below)).most_common(1)[0][0] if below else 0
    if width > len(header) and all(any(row[len(header) :]) for row in below if len(row) == width):
        raise InputError(
            f"The header names {len(header)} columns, but the rows have {width} cells. "
            "Name every column, or correct --separator or --header-row."
        )
    return unique_names(header)


def _is_names(row: Row, below: Sequence[Row]) -> bool:
    return all(_is_word(cell) and cell not in column for cell, column in _columns(row, below) if cell)


def _is_data(row: Row, below: Sequence[Row], target: str) -> bool:
    """A first row with numbers that is like the rows below it. Years and 0, 1, 2 are names."""
    pairs = [(cell, column) for cell, column in _columns(row, below) if cell]
    values = [cell for cell, _ in pairs if not _is_word(cell)]
    if not below or not values or (target and tidy(target) in row):
        return False
    if len(values) == len(pairs):
        return not (all(map(str.isdecimal, values)) and all(int(a) < int(b) for a, b in pairwise(values)))
    return all(cell in column for cell, column in pairs if _is_word(cell))


def _is_units(row: Row, below: Sequence[Row]) -> bool:
    """Words above columns of numbers, and nothing that recurs as a label would."""
    over_numbers = [cell for cell, column in _columns(row, below) if _is_numeric(column)]
    return (
        len(below) > 2
        and any(cell.lower() not in GAP_WORDS for cell in over_numbers)
        and _is_names(row, below)
    )


def _columns(row: Row, below: Sequence[Row]) -> list[tuple[str, tuple[str, ...]]]:
    return [(column[0], column[1:]) for column in zip_longest(row, *below, fillvalue="")]


def _is_numeric(column: Row) -> bool:
    return any(column) and not any(map(_is_word, column))


def _is_word(cell: str) -> bool:
    return bool(cell) and not _NUMBER.fullmatch(cell)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)
