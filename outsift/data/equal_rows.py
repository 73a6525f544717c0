"""Finding rows that are equal in every feature."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from outsift.arrays import Array, Floats, Ints
from outsift.threads import blocks

_ROWS_AT_ONCE = 4096  # which stay in the processor's cache


def first_equal(columns: Sequence[Array]) -> Ints:
    """For each row, the first row that has the same bits in every one of the 32- or 64-bit `columns`."""
    columns = [column.view(f"u{column.itemsize}") for column in columns]
    return _first_with_hash(_hashes(columns), lambda rows: [column[rows] for column in columns])


def first_equal_row(values: Array) -> Ints:
    """`first_equal` for an (n, d) matrix of floats, in which gaps equal gaps and −0 equals 0."""
    return _first_with_hash(row_hashes(values), lambda rows: _bits(values[rows]))


def row_hashes(values: Array) -> Array:
    """A number for each row of a matrix of floats, which equal rows share."""
    hashes = np.empty(len(values), dtype=np.uint64)
    for some in blocks(len(values), _ROWS_AT_ONCE):
        hashes[some] = _hashes(_bits(values[some]))
    return hashes


def expected_repeats(values: Array) -> Floats:
    """How many rows would equal each one, if the columns were independent."""
    expected = np.full(len(values), float(len(values)))
    for column in values.T:
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        expected *= (np.bincount(codes) / len(values))[codes]
    return expected


def count_near_twins(values: Array, some: Ints) -> Ints:
    """How many distinct rows differ from each of `some` in just one column.

    Where rows coincide by chance, many more only just fail to. A record that was entered twice has no such company.
    """
    firsts, back = np.unique(first_equal_row(values), return_inverse=True)
    distinct = values[firsts]

    def hashed(j: int) -> Array:
        return np.asarray(pd.util.hash_array(pd.factorize(distinct[:, j])[0].astype(np.int64) + (j << 32)))

    whole, near = sum(map(hashed, range(values.shape[1]))), np.zeros(len(distinct), dtype=np.int64)
    for j in range(values.shape[1]):
        alike = pd.factorize(whole - hashed(j))[0]
        near += np.bincount(alike)[alike] - 1
    return near[back[some]]


def _first_with_hash(hashes: Array, columns_at: Callable[[Ints], Sequence[Array]]) -> Ints:
    """The cells are compared too, so that a collision of hashes never makes unequal rows equal."""
    rows, ordered = np.arange(len(hashes)), np.sort(hashes)
    if (ordered[1:] != ordered[:-1]).all():  # as is usual, and far quicker to see
        return rows
    codes, distinct = pd.factorize(hashes)
    first_of_hash = np.empty(len(distinct), dtype=np.int64)
    first_of_hash[codes[::-1]] = rows[::-1]
    first: Ints = first_of_hash[codes]
    later = np.flatnonzero(first != rows)
    for own in (later[some] for some in blocks(len(later), _ROWS_AT_ONCE)):
        differs = np.zeros(len(own), dtype=bool)
        for one, other in zip(columns_at(own), columns_at(first[own]), strict=True):
            differs |= one != other
        first[own[differs]] = own[differs]
    return first


def _bits(values: Array) -> list[Array]:
    """The columns, with one pattern of bits for all gaps and one for both zeros."""
    columns = np.add(values.T, 0.0, order="C")
    np.copyto(columns, np.nan, where=np.isnan(columns))
    return list(columns.view(f"u{columns.itemsize}"))


def _hashes(columns: Sequence[Array]) -> Array:
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        hashes += column
        if column.itemsize == 8:
            hashes ^= hashes >> np.uint64(32)  # a round number has only its high bits set
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes
