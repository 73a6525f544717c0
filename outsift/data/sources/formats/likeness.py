"""Whether a row could be data, judged by how its cells compare with the columns that they stand in."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Row = Sequence[str]

_NUMBER = re.compile(r"[-+−(]?[.,]?\d[\d.,\s]*([eE][-+]?\d+)?\)?")
_DIGIT = re.compile(r"\d")
_SAMPLE = 300


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


class ColumnProfile:
    """What some cells of a column hold. They are trimmed text."""

    def __init__(self, cells: Row) -> None:
        self._filled = [cell for cell in cells if cell]
        self._values = set(self._filled)

    @classmethod
    def sampled(cls, cells: pa.Array) -> "ColumnProfile":
        return cls(trimmed(cells.take(np.arange(0, len(cells), len(cells) // _SAMPLE + 1))).to_pylist())

    @cached_property
    def is_numeric(self) -> bool:
        return _most([is_number(cell) for cell in self._filled])

    @property
    def is_closed(self) -> bool:
        """Whether its values recur, as labels do and names do not."""
        return 0 < 2 * len(self._values) <= len(self._filled)

    def has(self, cell: str) -> bool:
        return cell in self._values

    def knows(self, cell: str) -> bool:
        """Whether the cell is one of its values, a number among numbers, or has digits among codes or dates."""
        if self.is_numeric:
            return self.has(cell) or is_number(cell)
        return self.has(cell) or (self._is_coded and bool(_DIGIT.search(cell)))

    def could_hold(self, cell: str) -> bool:
        """Whether it knows the cell, or is a column of names or free text, which may hold anything."""
        return self.knows(cell) or not (self.is_numeric or self.is_closed or self._is_coded)

    @cached_property
    def _is_coded(self) -> bool:
        return bool(self._values) and not self.is_closed and all(map(_DIGIT.search, self._values))


def is_like_data(row: Row, columns: Sequence[ColumnProfile]) -> bool:
    """Whether most cells are known to their columns. Columns of names or free text have no say."""
    pairs = zip(row, columns, strict=False)
    return _most([own.knows(cell) for cell, own in pairs if cell and (own.is_numeric or own.is_closed)])


def trimmed(cells: pa.Array) -> pa.Array:
    """Cells of any type as text, with "" for a gap."""
    return pc.utf8_trim_whitespace(cells.cast(pa.string()).fill_null(""))


def _most(votes: Sequence[bool]) -> bool:
    return 2 * sum(votes) > len(votes)
