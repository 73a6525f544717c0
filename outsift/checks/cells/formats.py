"""Cells that are not written as the rest of their column is."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow.compute as pc
from rapidfuzz.distance import Hamming

from outsift.arrays import Bools
from outsift.checks.cells.columns import Levels, Measures, sample_rows
from outsift.checks.cells.suspect import Suspect
from outsift.data.cells.notation import Notation, Text
from outsift.data.cells.parsed import mask, matching, only
from outsift.data.cells.survey import few

_SAMPLE = 500
_MIN_DISTINCT = 20  # fewer are names of categories, which may have any form
_MAX_SHAPES, _MIN_SHAPE_SHARE, _MIN_COVERED = 2, 0.1, 0.9
_NEARLY_ALL = 0.97  # numbers from 1 upwards never have more than 90 % of one length
_NOTHING_TO_SAY = r"^\s*(-|None)\s*$"  # a person who writes these means a gap
_GARBLED = "\ufffd|[\u0080-\u009f]|[ÃÂ][\u00a0-\u00bf]|â€"
_RUNS = re.compile(r"(\d+)|((?:[^\W\d_]+ )*[^\W\d_]+)|(.)", re.DOTALL)
_MAX_CODE = 64  # characters
_LOOSE_ACCENT = r"[A-Za-z]\p{Mn}"
_SURE, _LIKELY = 0.9, 0.7


def find_unreadable(text: Text, column: Levels, measures: Measures, notation: Notation) -> Iterator[Suspect]:
    """Words among numbers or dates, and a unit on some numbers where most have none."""
    has_value = np.zeros(len(column.counts), bool)
    has_value[column.codes[~np.isnan(measures.values)]] = True
    # A word that many rows have is the column's way to write a gap.
    faults = (
        ~has_value
        & (column.counts <= few(int(column.counts.sum())))
        & ~matching(column.texts, _NOTHING_TO_SAY)
    )
    others = f"{notation.kind}s" + (f" in {notation.unit}" if notation.unit else "")
    yield from _suspects(
        column,
        faults,
        f", where {text.count(has_value):,} other rows have {others}.",
        _SURE,
        _refiller(column) if faults.any() else None,
    )
    if notation.kind == "number" and notation.unit:
        bare = has_value & text.parsed("number").is_bare
        if np.count_nonzero(bare) >= _MIN_DISTINCT and text.count(bare) > text.count(has_value) / 2:
            marked = has_value & (text.parsed("number").units == notation.unit)
            why = f", where {text.count(bare):,} other rows have a bare number."
            yield from _suspects(
                column, marked, why, _LIKELY, lambda cell: cell.replace(notation.unit, "").strip()
            )


def find_garbled(column: Levels) -> Iterator[Suspect]:
    """Text that was decoded in another encoding than it was written in."""
    why = ", with characters that a wrong encoding leaves behind."
    beyond_ascii = ~mask(pc.string_is_ascii(column.texts))
    texts = pc.utf8_normalize(only(column.texts, beyond_ascii), "NFC")
    # An accent that joins no letter is part of some spellings, but then many cells have one.
    loose = matching(texts, _LOOSE_ACCENT)
    garbled = matching(texts, _GARBLED) | (
        loose & (column.counts[loose].sum() < _MIN_SHAPE_SHARE * column.counts.sum())
    )
    return _suspects(column, garbled, why, _SURE, _decoded)


def find_misshapen(column: Levels) -> Iterator[Suspect]:
    """In a column of codes, the cells with another pattern of letters, digits and marks, or another length."""
    if np.count_nonzero(column.counts) < _MIN_DISTINCT:
        return
    cells, total = _some(column), column.counts.sum()
    trimmed = pc.utf8_trim_whitespace(column.texts)
    is_rare = column.counts <= few(int(total)) / 2
    for pattern, least, words in _rules(cells):
        fits = matching(trimmed, f"^(?:{pattern})$")
        if (n_fit := column.counts[fits].sum()) >= least * column.counts[
            fits | is_rare
        ].sum() and n_fit > total / 2:
            why = f", where {n_fit:,} other rows {words}."
            yield from _suspects(column, ~fits & is_rare, why, _LIKELY, _refiller(column))


def _some(column: Levels) -> list[str]:
    filled = column.codes[column.codes >= 0]
    return [cell.strip() for cell in column.texts.take(filled[sample_rows(len(filled), _SAMPLE)]).to_pylist()]


def _rules(cells: list[str]) -> Iterator[tuple[str, float, str]]:
    """Patterns that may hold, each with the share of rows that it must fit and how to say so."""
    if np.median([cell.count(" ") for cell in cells]) > 1:  # prose, names or addresses
        return
    shapes = [_shape(cell) for cell in cells]
    usual = [own for own, n in Counter(shapes).most_common(_MAX_SHAPES) if n >= _MIN_SHAPE_SHARE * len(cells)]
    if usual and all(r"\d" in own for own in usual):
        examples = " or ".join(repr(cells[shapes.index(own)]) for own in usual)
        yield "|".join(usual), _MIN_COVERED, f"have the form of {examples}"
    length, n = Counter(map(len, cells)).most_common(1)[0]
    if min(n, sum(r"\d" in own for own in shapes)) >= _MIN_COVERED * len(cells) and length <= _MAX_CODE:
        yield f"(?s).{{{length}}}", _NEARLY_ALL, f"have {length} characters"
    if sum("@" in cell for cell in cells) >= _MIN_COVERED * len(cells):
        yield r"[^@\s]+@[^@\s]+\.[^@\s]+", _MIN_COVERED, "have an e-mail address"


def _shape(cell: str) -> str:
    """A pattern for the cells with the same order of numbers, words and marks."""
    return "".join(
        r"\d+" if digits else r"\pL+(?: \pL+)*" if words else rf"\x{{{ord(mark):x}}}"
        for digits, words, mark in _RUNS.findall(cell)
    )


def _refiller(column: Levels) -> Callable[[str], str | None]:
    """What puts a cell's numbers into the text that most cells have around theirs, if that is nearly its own."""
    cells = _some(column)
    frame, n = Counter(tuple(re.split(r"\d+", cell)) for cell in cells).most_common(1)[0]
    lengths = {
        tuple(map(len, re.findall(r"\d+", cell))) for cell in cells if tuple(re.split(r"\d+", cell)) == frame
    }

    def refill(cell: str) -> str | None:
        numbers, own = re.findall(r"\d+", cell), re.split(r"\d+", cell.strip())
        if n <= len(cells) / 2 or not numbers or tuple(map(len, numbers)) not in lengths:
            return None
        written, meant = ("".join(filter(str.isalpha, "".join(parts))).casefold() for parts in (own, frame))
        if list(map(bool, own[1:-1])) != list(map(bool, frame[1:-1])) or len(written) != len(meant):
            return None
        if 3 * Hamming.distance(written, meant) > len(meant) or not any(frame) or tuple(own) == frame:
            return None
        return "".join(part + number for part, number in zip(frame, [*numbers, ""], strict=True))

    return refill


def _decoded(cell: str) -> str | None:
    for encoding in ("cp1252", "latin-1"):
        try:
            return cell.encode(encoding).decode()
        except UnicodeError:
            continue
    return None


def _suspects(
    column: Levels, chosen: Bools, why: str, score: float, mend: Callable[[str], str | None] | None
) -> Iterator[Suspect]:
    for code, rows in column.rows_of(np.flatnonzero(chosen & (column.counts > 0))):
        reason = f"{column.name} is {column.show(code)}{why}"
        yield Suspect(column.name, rows, "format", score, reason, mend(column.text(code)) if mend else None)
