"""Knowing a row again by its cells, wherever it stands and however its table was saved.

Fingerprints are stored in decisions files, so they rest on nothing that a library may change, and a change here needs
a new format version there.
"""

import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsift.arrays import Array, Ints
from outsift.data.prepared import PreparedTable

_DROPPED_BITS = 16  # of a fraction: 11 digits remain, which survive a spreadsheet and any parser


@dataclass(frozen=True)
class Basis:
    """The columns by which rows are known. `id_column` is one of `columns`, or "" where there is no real id."""

    target: str
    id_column: str
    columns: tuple[str, ...]

    @classmethod
    def of(cls, frame: pd.DataFrame, dataset: PreparedTable) -> "Basis":
        """All but the target, row numbers, and unused columns that are the same in every row, like an export's date."""
        roles = {
            name: column.role
            for name, column in dataset.columns.items()
            if column.role != "target"
            and (column.role not in ("id", "ignored") or _tells_rows_apart(frame[name]))
        }
        ids = [name for name, role in roles.items() if role == "id" and dataset.ids_are_stable]
        return cls(dataset.target, ids[0] if ids else "", tuple(sorted(roles)))


@dataclass(frozen=True)
class Key:
    """Names one row. Of `copies` rows with equal cells and label, it is number `copy`, from 1."""

    cells: int
    label: int
    copy: int
    copies: int
    row_number: int  # where the row stood, from 1. It is for people, and is never used to find the row.

    def __str__(self) -> str:
        return f"r{self.row_number}-{self.cells:016x}-{self.label:08x}-{self.copy}of{self.copies}"

    @classmethod
    def parse(cls, text: str) -> "Key":
        """The reverse of `str`, or a `ValueError`."""
        parts = re.fullmatch(r"r(\d+)-([0-9a-f]{16})-([0-9a-f]{8})-([1-9]\d*)of(\d+)", text)
        if parts is None:
            raise ValueError(f"{text!r} is not the key of a row")
        return cls(int(parts[2], 16), int(parts[3], 16), int(parts[4]), int(parts[5]), int(parts[1]))


class RowIndex:
    """A table's rows by their fingerprints."""

    def __init__(self, frame: pd.DataFrame, basis: Basis) -> None:
        self._cells = _row_prints(frame, basis.columns)
        self._labels = cell_prints(frame[basis.target]) >> 32
        self._order = np.argsort(self._cells, kind="stable")
        self._sorted = self._cells[self._order]

    def rows(self, cells: int, label: int | None = None) -> Ints:
        """The positions, ascending, of the rows with these cells and, if given, this label."""
        start, stop = (self._sorted.searchsorted(np.uint64(cells), side) for side in ("left", "right"))
        rows = self._order[start:stop]
        return rows if label is None else rows[self._labels[rows] == label]

    def key(self, row: int) -> Key:
        cells, label = int(self._cells[row]), int(self._labels[row])
        equal = self.rows(cells, label)
        return Key(cells, label, int(equal.searchsorted(row)) + 1, len(equal), row + 1)


def _tells_rows_apart(column: pd.Series) -> bool:
    """Not so for row numbers, even shuffled ones: the next export may number the rows anew."""
    if column.dtype.kind in "iuf" and column.min() in (0, 1) and (np.diff(np.sort(column)) == 1).all():
        return False
    return bool(column.nunique(dropna=False) > 1)


def _row_prints(frame: pd.DataFrame, columns: Sequence[str]) -> Array:
    """A uint64 per row, from its cells in the named columns, in whatever order those stand."""
    total = np.zeros(len(frame), dtype=np.uint64)
    for name in columns:
        total += _mixed(cell_prints(frame[name]) ^ np.uint64(_digest(name)))
    return total


def cell_prints(column: pd.Series) -> Array:
    """A uint64 per cell. `1`, `1.0` and the text " 1" are alike, since one new cell can change a column's type."""
    if column.dtype.kind in "iuf":
        return _number_prints(column.to_numpy(dtype=np.float64, na_value=np.nan))
    codes, distinct = pd.factorize(column)
    texts = [*(str(value).strip().removesuffix(" 00:00:00") for value in distinct.tolist()), ""]
    numbers = np.array([_as_number(text) for text in texts])
    digests = np.array([_digest(text) for text in texts], dtype=np.uint64)
    is_text = np.isnan(numbers) & np.array([text != "" for text in texts])
    return np.asarray(np.where(is_text, digests, _number_prints(numbers))[codes])


def _as_number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        return math.nan
    return number if abs(number) < 2**53 or math.isinf(number) else math.nan


def _number_prints(numbers: Array) -> Array:
    bits = np.where(np.isnan(numbers), np.nan, numbers + 0.0).view(np.uint64)
    rounded = (bits + np.uint64(1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS << _DROPPED_BITS
    return _mixed(np.where(numbers == np.floor(numbers), bits, rounded))


def _mixed(bits: Array) -> Array:
    """SplitMix64's finaliser."""
    bits = (bits ^ bits >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ bits >> 31)


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())
