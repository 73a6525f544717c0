"""Features as ranks, and class weights per rank: what J48, PART and JRip choose their tests from.

Each column is sorted once. After that, a set of rows is put in order by adding it into a table with a line
per rank and reading back the lines that a bit set marks, so that no node and no rule sorts anything.
"""

from typing import NamedTuple

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.kernels import inner_kernel, kernel, popcount

GAP = 0


class Ranked(NamedTuple):
    """Rank 0 is a gap. Ranks from 1 number a column's distinct values or levels, ascending."""

    ranks: Ints  # (d, n) int32
    values: Floats  # (d, n + 1) what each rank stands for
    n_ranks: Ints  # (d,) the gap's included
    n_levels: Ints  # (d,) declared levels; 0 for a numeric feature
    has_gaps: bool


class Tally(NamedTuple):
    """Scratch space of `tally`, and its result. `table` and `marks` are all zero between calls."""

    table: Floats
    marks: Ints
    ranks: Ints  # the ranks that occur, ascending
    counts: Floats  # [i × k + c] is the weight of class c at ranks[i]


def rank(X: FeatureMatrix) -> Ranked:
    """Rank every column."""
    n, d = X.shape
    columns = np.fmax(X.values.T, -np.inf, out=np.empty((d, n)))
    ranks, values, n_ranks = np.empty((d, n), np.int32), np.empty((d, n + 1)), np.empty(d, np.int64)
    _number(columns, columns.argsort(axis=1), ranks, values, n_ranks)
    return Ranked(ranks, values, n_ranks, X.schema.n_levels, not ranks.all())


def new_tally(ranked: Ranked, n_classes: int) -> Tally:
    """Room for the column with the most ranks."""
    size = int(ranked.n_ranks.max())
    return Tally(
        np.zeros(size * n_classes),
        np.zeros(size // 64 + 1, np.int64),
        np.empty(size, np.int64),
        np.empty(size * n_classes),
    )


@kernel
def _number(columns: Floats, order: Ints, ranks: Ints, values: Floats, n_ranks: Ints) -> None:
    """`columns` is (d, n) with −∞ for a gap, and `order` sorts each of them."""
    for j in range(len(columns)):
        last, count = -np.inf, GAP
        values[j, GAP] = last
        for i in range(columns.shape[1]):
            row = order[j, i]
            count += columns[j, row] > last
            last = columns[j, row]
            ranks[j, row] = count
            values[j, count] = last
        n_ranks[j] = count + 1


@inner_kernel
def tally(ranks: Ints, n_ranks: int, rows: Ints, weights: Floats, labels: Ints, k: int, out: Tally) -> int:
    """Sum the weights of `rows` by rank and class into `out`, and return how many ranks occur.

    `ranks` and `labels` are indexed by row, `weights` runs beside `rows`, and labels are below `k`.
    """
    table, marks, found, counts = out
    for i in range(len(rows)):
        row = rows[i]
        own = np.uint64(ranks[row])
        table[np.uint64(own * np.uint64(k) + labels[row])] += weights[i]
        marks[own >> np.uint64(6)] |= 1 << np.int64(own & np.uint64(63))
    size = 0
    for word in range((n_ranks + 63) >> 6):
        bits = marks[word]
        marks[word] = 0
        while bits:
            at = 64 * word + popcount(np.uint64(~bits & (bits - 1)))
            bits &= bits - 1
            found[size] = at
            for c in range(k):
                # Unsigned indices spare numba's test for a negative one.
                cell = np.uint64(at * k + c)
                counts[np.uint64(size * k + c)] = table[cell]
                table[cell] = 0.0
            size += 1
    return size
