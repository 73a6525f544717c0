"""Whether a row could be data, judged by how its cells compare with the columns that they stand in."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Row = Sequence[str]

_NUMBER = re.compile(r"[-+−(]?[.,]?\d[\d.,\s]*([eE][-+]?\d+)?\)?")
_SAMPLE = 300
_NAME_WORDS = 3
_PHRASE = "phrase"
_ROUNDING = 1e-3  # by which a total may differ from the sum of the cells as they are shown


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


class ColumnProfile:
    """What a column holds, in a few rows of trimmed text or in a whole Arrow array. Nothing is worked out unasked."""

    def __init__(self, cells: Row | pa.Array) -> None:
        self._cells = cells

    @cached_property
    def is_numeric(self) -> bool:
        return _most([is_number(cell) for cell in self._filled])

    @cached_property
    def is_closed(self) -> bool:
        """Whether its values recur, as labels do and names do not."""
        return 0 < 2 * len(set(self._filled)) <= len(self._filled)

    @property
    def is_usually_filled(self) -> bool:
        return _most([bool(cell) for cell in self._sample])

    def has(self, cell: str) -> bool:
        return cell in self._values

    def knows(self, cell: str) -> bool:
        """Whether the cell is one of its values, or a number among numbers."""
        return (self.is_numeric and is_number(cell)) or self.has(cell)

    def resembles(self, cell: str) -> bool:
        """Whether the cell would not stand out."""
        return self.knows(cell) or (not self.is_closed and self.could_hold(cell))

    def could_hold(self, cell: str) -> bool:
        """Whether the cell might be a new value, being written as the others are. Free text may hold anything."""
        return self.knows(cell) or not (self.is_numeric or self._shapes.isdisjoint({_shape(cell), _PHRASE}))

    def sums_to(self, cell: str) -> bool:
        if not (self.is_numeric and is_number(cell)):
            return False
        total, terms = _plain_numbers(pa.array([cell]))[0], _plain_numbers(_text(self._cells))
        return bool(np.isclose(total, np.nansum(terms), _ROUNDING) and total not in terms)

    @cached_property
    def _sample(self) -> Row:
        if isinstance(self._cells, Sequence):
            return self._cells
        spread = np.unique(np.linspace(0, len(self._cells) - 1, min(_SAMPLE, len(self._cells)), dtype=int))
        return list(_text(self._cells.take(spread)).to_pylist())

    @cached_property
    def _filled(self) -> Row:
        return [cell for cell in self._sample if cell]

    @cached_property
    def _values(self) -> set[str]:
        # A rare class must be found wherever it stands.
        whole = self.is_closed and not isinstance(self._cells, Sequence)
        return set(_text(pc.unique(self._cells)).to_pylist() if whole else self._filled)

    @cached_property
    def _shapes(self) -> set[object]:
        return set(map(_shape, self._filled))


def is_like_data(row: Row, columns: Sequence[ColumnProfile]) -> bool:
    """Whether most cells are known to their columns. Columns of names or free text have no say."""
    pairs = zip(row, columns, strict=False)
    return _most([own.knows(cell) for cell, own in pairs if cell and (own.is_numeric or own.is_closed)])


def _most(votes: Sequence[bool]) -> bool:
    return 2 * sum(votes) > len(votes)


def _shape(cell: str) -> object:
    words = cell.split()
    if len(words) <= _NAME_WORDS and all(map(str.isalpha, words)):
        return "name"
    if len(words) >= _NAME_WORDS:
        return _PHRASE
    return any(map(str.isdigit, cell)), any(map(str.isalpha, cell)), " " in cell


def _text(cells: Row | pa.Array) -> pa.Array:
    cells = pa.array(cells, pa.string()) if isinstance(cells, Sequence) else cells.cast(pa.string())
    return pc.utf8_trim_whitespace(cells.fill_null(""))


def _plain_numbers(cells: pa.Array) -> np.ndarray:
    """The decimal mark is not settled yet, so the last mark in a cell stands for it."""
    cells = pc.replace_substring_regex(pc.replace_substring(cells, ",", "."), r"(\.\d*$)|[\s\pZ.]", r"\1")
    plain = pc.match_substring_regex(cells, r"^-?\d+(\.\d*)?$")
    return np.asarray(pc.if_else(plain, cells, None).cast(pa.float64()))
