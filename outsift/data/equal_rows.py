"""Finding rows that are equal in every feature."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from outsift.arrays import Array, Ints


def first_equal(columns: Sequence[Array]) -> Ints:
    """For each row, the first row that has the same bits in every one of the 32- or 64-bit `columns`."""
    columns = [column.view(f"u{column.itemsize}") for column in columns]
    rows, hashes = np.arange(len(columns[0])), _hashes(columns)
    codes, distinct = pd.factorize(hashes)
    first_of_hash = np.empty(len(distinct), dtype=np.int64)
    first_of_hash[codes[::-1]] = rows[::-1]
    first: Ints = first_of_hash[codes]
    # Checked, so that a collision of hashes never makes unequal rows equal.
    later = np.flatnonzero(first != rows)
    earlier = first[later]
    differs = np.zeros(len(later), dtype=bool)
    for column in columns:
        differs |= column[later] != column[earlier]
    first[later[differs]] = later[differs]
    return first


def first_equal_row(values: Array) -> Ints:
    """`first_equal` for an (n, d) matrix of floats, in which gaps equal gaps and −0 equals 0."""
    return first_equal(_bits(values))


def row_hashes(values: Array) -> Array:
    """A number for each row of a matrix of floats, which equal rows share."""
    return _hashes(_bits(values))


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


def _bits(values: Array) -> list[Array]:
    return list(np.where(np.isnan(values), np.nan, values + 0.0).view(f"u{values.itemsize}").T)


def _hashes(columns: Sequence[Array]) -> Array:
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        hashes += column
        if column.itemsize == 8:
            hashes ^= hashes >> np.uint64(32)  # a round number has only its high bits set
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes
