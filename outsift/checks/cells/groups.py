"""What the rows that share a key say of another column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsift.arrays import Bools, Floats, Ints
from outsift.checks.cells.columns import Levels, grouped
from outsift.checks.cells.suspect import Cell, Suspect
from outsift.data.columns.probe import sample_rows

MIN_GROUP = 3  # rows; of two that differ, neither is the wrong one
_SAMPLE, _PAIRS, _MIN_PAIRS = 20_000, 500, 20


@dataclass(frozen=True)
class Votes:
    """Each array has an entry for each of `rows`, those that have both cells."""

    key: Levels
    column: Levels
    rows: Ints
    size: Ints  # of the row's group
    own: Ints  # the rows in it that have this row's value
    most: Ints  # those that have its commonest value
    leader: Ints  # one of those

    @classmethod
    def of(cls, key: Levels, column: Levels) -> "Votes":
        rows = np.flatnonzero((key.codes >= 0) & (column.codes >= 0))
        keys = key.codes[rows]
        pairs, distinct = pd.factorize(pairs_of(key, column, rows))
        counts, holder = np.bincount(pairs), np.empty(len(distinct), np.int64)
        holder[pairs] = rows
        best, order = np.zeros(len(key.distinct), np.int64), np.argsort(counts, kind="stable")
        best[distinct[order] // len(column.distinct)] = order  # the last one written is the commonest
        return cls(
            key, column, rows, np.bincount(keys)[keys], counts[pairs], counts[best[keys]], holder[best[keys]]
        )

    @property
    def agrees(self) -> Bools:
        return np.asarray(self.own == self.most)

    def only(self, chosen: Bools) -> "Votes":
        arrays = (self.rows, self.size, self.own, self.most, self.leader)
        return Votes(self.key, self.column, *(each[chosen] for each in arrays))

    def suspects(self, trust: float) -> Iterator[Suspect]:
        """The rows as breaks of the dependency, which is itself right with about the chance `trust`."""
        key, column = self.key, self.column
        for own in grouped(np.arange(len(self.rows)), pairs_of(key, column, self.rows)):
            row, leader, most, size = (
                int(each[own[0]]) for each in (self.rows, self.leader, self.most, self.size)
            )
            reason = (
                f"{column.name} is {column.show(column.codes[row])}; {most:,} of the {size:,} rows with "
                f"{key.name} {key.show(key.codes[row])} have {column.show(column.codes[leader])}."
            )
            score = 0.5 + 0.5 * trust * most / (size + 1)
            yield Suspect(column.name, self.rows[own], "dependency", score, reason, Cell(leader, column.name))


def pairs_of(one: Levels, other: Levels, rows: Ints) -> Ints:
    """One number for each pair of values, of rows that have both."""
    return np.asarray(one.codes[rows].astype(np.int64) * len(other.distinct) + other.codes[rows])


def disagreements(columns: Sequence[Levels]) -> tuple[Floats, Floats]:
    """On a sample, how often two rows differ in column j: (k, j) if they share key k, and (j,) if they are any two.

    NaN where too few rows share a key.
    """
    sample = np.random.default_rng(0).permutation(sample_rows(len(columns[0].codes), _SAMPLE))
    # NumPy sorts and compares short integers several times faster.
    narrowest = np.min_scalar_type(-1 - max(len(own.distinct) for own in columns))
    codes = np.column_stack([own.codes[sample].astype(narrowest) for own in columns])

    def differing(first: Ints, second: Ints) -> Floats:
        one, other = codes.take(first, axis=0), codes.take(second, axis=0)
        both = np.minimum(one, other) >= 0
        n_pairs, n_differing = (own.sum(axis=0, dtype=np.int16) for own in (both, both & (one != other)))
        return np.where(n_pairs >= _MIN_PAIRS, n_differing / np.maximum(n_pairs, 1), np.nan)

    by_key = np.empty((len(columns), len(columns)))
    for k, key in enumerate(columns):
        keys = codes[: max(4 * _PAIRS, 4 * len(key.distinct)), k]
        order = np.argsort(keys, kind="stable")
        shared = np.flatnonzero((keys[order[1:]] == keys[order[:-1]]) & (keys[order[1:]] >= 0))
        shared = shared[:: len(shared) // _PAIRS + 1]
        by_key[k] = differing(order[shared], order[shared + 1])
    np.fill_diagonal(by_key, np.nan)
    some = np.arange(min(len(sample), 4 * _PAIRS))
    return by_key, differing(some[1:], some[:-1])
