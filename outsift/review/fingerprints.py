"""Fingerprints of cells and rows, as they are written and as they are read.

They are stored in decisions files, so they rest on nothing that a library may change, and a change here needs a new
format version there.
"""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from outsift.arrays import Array, Ints
from outsift.data.sources.table import Table

_DROPPED_BITS = 16  # of a fraction: 11 digits remain, which survive a spreadsheet and any parser
_CELLS_AT_ONCE = 1_000_000


def written_cells(table: Table, rows: Ints) -> Iterator[tuple[Ints, pd.DataFrame]]:
    """The rows' text, in pieces that bound its memory."""
    size = _CELLS_AT_ONCE // table.frame.shape[1] + 1
    for start in range(0, len(rows), size):
        yield rows[start : start + size], table.original.cells(rows[start : start + size])


def written_prints(cells: pd.DataFrame, columns: Sequence[str]) -> Array:
    """A uint64 per row, from the very text of its cells. No other row has a say in it."""
    rows = zip(*(cells[name].tolist() for name in columns), strict=True) if columns else [()] * len(cells)
    return np.fromiter((_digest("\x1f".join(row)) for row in rows), np.uint64, len(cells))


def read_prints(frame: pd.DataFrame, columns: Mapping[str, str]) -> Array:
    """A uint64 per row, from its values. `columns` maps the name that counts to the name in `frame`."""
    total = np.zeros(len(frame), dtype=np.uint64)
    for name, today in columns.items():
        total += column_term(frame[today], name)
    return total


def column_term(column: pd.Series, name: str) -> Array:
    """What one column adds to `read_prints`."""
    return _mixed(cell_prints(column) ^ np.uint64(_digest(name)))


def cell_prints(column: pd.Series) -> Array:
    """A uint64 per cell. `1`, `1.0` and the text " 1" are alike."""
    if column.dtype.kind in "iuf":
        return _number_prints(column.to_numpy(dtype=np.float64, na_value=np.nan))
    try:
        codes, distinct = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists and records have no hash
        codes, distinct = pd.factorize(pd.Series([str(cell) for cell in column], dtype=object))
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
