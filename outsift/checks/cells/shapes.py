"""Codes and dates that are not written as the rest of their column is."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from rapidfuzz.distance import Hamming

from outsift.checks.cells.columns import Levels
from outsift.checks.cells.suspect import Suspect
from outsift.data.cells.parsed import matching
from outsift.data.cells.survey import few
from outsift.data.columns.probe import sample_rows

_SAMPLE = 300
_MIN_DISTINCT = 20  # fewer are names of categories, which may have any form
_MAX_SHAPES, _MIN_SHAPE_SHARE = 2, 0.1
_MOST = 0.9
_NEARLY_ALL = 0.97  # numbers from 1 upwards never have more than 90 % of one length
_MAX_LENGTH, _MAX_SPACES = 64, 2  # of a code, as against prose, names and addresses
_MAX_CHANGED = 1 / 3  # of the letters around a cell's numbers, or it may be in another unit
_RUNS = re.compile(r"([0-9]+)|((?:[^\W\d_]+ )*[^\W\d_]+)|(.)", re.DOTALL)
_DIGITS = re.compile("[0-9]+")
_LETTER, _CAPITAL = r"\pL", r"\p{Lu}"
_TIME = r"(?:[ T,]+\d\d?:\d\d.*)?"
_SCORE = 0.7


class _Rule(NamedTuple):
    pattern: str
    least: float  # the share of rows that it must fit
    words: str


@dataclass(frozen=True)
class Template:
    """The text that most cells of a column have around their numbers, if there is one."""

    around: tuple[str, ...] = ()
    lengths: frozenset[tuple[int, ...]] = frozenset()  # that the numbers in it have

    @classmethod
    def of(cls, column: Levels) -> "Template":
        cells = _some(column)
        around = {cell: tuple(_DIGITS.split(cell)) for cell in cells}
        usual, n = Counter(around[cell] for cell in cells.elements()).most_common(1)[0]
        if n <= cells.total() / 2 or not any(usual):
            return cls()
        return cls(usual, frozenset(_lengths(cell) for cell in cells if around[cell] == usual))

    def refill(self, cell: str) -> str | None:
        """The cell's numbers in the usual text, if that differs from its own by little more than marks."""
        own, numbers = tuple(_DIGITS.split(cell.strip())), _DIGITS.findall(cell)
        if not numbers or _lengths(cell) not in self.lengths or own == self.around:
            return None
        written, meant = ("".join(filter(str.isalpha, "".join(each))).lower() for each in (own, self.around))
        if len(written) != len(meant) or Hamming.normalized_distance(written, meant) > _MAX_CHANGED:
            return None
        return "".join(part + number for part, number in zip(self.around, [*numbers, ""], strict=True))


def find_misshapen(column: Levels) -> Iterator[Suspect]:
    """In a column of codes, the cells with another order of letters, digits and marks, or another length."""
    if np.count_nonzero(column.counts) < _MIN_DISTINCT:
        return
    cells = _some(column)
    codes = Counter(
        {cell: n for cell, n in cells.items() if len(cell) <= _MAX_LENGTH and cell.count(" ") < _MAX_SPACES}
    )
    if sum(n for cell, n in codes.items() if "@" in cell) >= _MOST * cells.total():
        yield from _breaks(column, _Rule(r"[^@\s]+@[^@\s]+\.[^@\s]+", _MOST, "have an e-mail address"))
    elif sum(n for cell, n in codes.items() if _DIGITS.search(cell)) > cells.total() / 2:
        yield from _breaks(column, _usual_shapes(codes))
        length = Counter(map(len, codes.elements())).most_common(1)[0][0]
        yield from _breaks(column, _Rule(f"(?s).{{{length}}}", _NEARLY_ALL, f"have {length} characters"))


def find_misshapen_dates(column: Levels) -> Iterator[Suspect]:
    """Dates in another form than the rest, whatever their time of day. They may well have been misread."""
    if np.count_nonzero(column.counts) >= _MIN_DISTINCT:
        rule = _usual_shapes(Counter(re.sub(f"{_TIME}$", "", cell) for cell in _some(column).elements()))
        yield from _breaks(column, rule._replace(pattern=f"(?:{rule.pattern}){_TIME}"))


def _some(column: Levels) -> Counter[str]:
    filled = column.codes[column.codes >= 0]
    return Counter(map(str.strip, column.texts.take(filled[sample_rows(len(filled), _SAMPLE)]).to_pylist()))


def _lengths(cell: str) -> tuple[int, ...]:
    return tuple(map(len, _DIGITS.findall(cell)))


def _usual_shapes(cells: Counter[str]) -> _Rule:
    shapes = {cell: _shape(cell) for cell in cells}
    counts = Counter(shapes[cell] for cell in cells.elements())
    usual = [own for own, n in counts.most_common(_MAX_SHAPES) if n >= _MIN_SHAPE_SHARE * cells.total()]
    examples = {shape: cell for cell, shape in shapes.items()}
    return _Rule(
        "|".join(usual), _MOST, f"have the form of {' or '.join(repr(examples[own]) for own in usual)}"
    )


def _shape(cell: str) -> str:
    """A pattern for the cells with the same order of numbers, words and marks."""
    parts = []
    for digits, words, mark in _RUNS.findall(cell):
        letter = _CAPITAL if words.isupper() else _LETTER
        parts.append(r"\d+" if digits else f"{letter}+(?: {letter}+)*" if words else rf"\x{{{ord(mark):x}}}")
    return "".join(parts)


def _breaks(column: Levels, rule: _Rule) -> Iterator[Suspect]:
    """A value that many rows have, such as a word for a gap, neither breaks a rule nor counts against it."""
    counts = column.counts
    pattern = f"^(?:{rule.pattern})$"
    if pc.all(pc.string_is_ascii(column.texts)).as_py():  # the letters of all scripts are slow to compile
        pattern = pattern.replace(_CAPITAL, "[A-Z]").replace(_LETTER, "[A-Za-z]")
    fits = matching(pc.utf8_trim_whitespace(column.texts), pattern)
    broken = ~fits & (counts > 0) & (counts <= few(int(counts.sum())) / 2)
    n_fit, n_broken = counts[fits].sum(), counts[broken].sum()
    if n_broken and n_fit >= max(rule.least * (n_fit + n_broken), counts.sum() / 2):
        why = f"where {n_fit:,} other rows {rule.words}"
        yield from column.misformed(broken, why, _SCORE, Template.of(column).refill)
