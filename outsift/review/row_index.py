"""Knowing a row again by its own cells, wherever it stands and however its table was saved."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property

import numpy as np
import pandas as pd

from outsift.arrays import Array, Ints
from outsift.data.sources.formats.new_cells import model_rows
from outsift.data.sources.table import Table
from outsift.review.fingerprints import cell_prints, column_term, read_prints, written_cells, written_prints
from outsift.review.first_format import retyped_rows
from outsift.review.keys import Basis, Key
from outsift.review.numbering import Numbering

_FEW_ROWS = 20_000  # whose costly cells are fingerprinted anew for each call, rather than all rows' once


class _Lookup:
    """From a fingerprint to the positions, ascending, of the rows that have it."""

    def __init__(self, prints: Array, rows: Ints | None = None) -> None:
        """With `rows`, which ascend, only those can be found."""
        self.prints = prints
        order = np.argsort(prints if rows is None else prints[rows], kind="stable")
        self._order = order if rows is None else rows[order]
        self._sorted = prints[self._order]

    def __getitem__(self, wanted: int) -> Ints:
        start, stop = (self._sorted.searchsorted(np.uint64(wanted), side) for side in ("left", "right"))
        return self._order[start:stop]

    def any_of(self, wanted: Iterable[int]) -> Ints:
        return np.sort(np.concatenate([np.arange(0), *(self[each] for each in set(wanted))]))


class RowIndex:
    """A table's rows by their fingerprints. The table must have the basis's columns.

    Rows that are written the same are also read the same. So the values, which are at hand, narrow down the
    rows whose text must be fetched.
    """

    def __init__(self, table: Table, basis: Basis) -> None:
        names, n_rows = basis.names_in(table.frame.columns), len(table.frame)
        self._table, self._numbering = table, basis.numbering
        self._names, self._term, self._without = names, cache(self._term_of), cache(self._lookup_without)
        self._columns = {name: names[name] for name in basis.columns}
        self._constant_columns = [names[name] for name in basis.constants if name in names]
        self.labels = (
            cell_prints(table.frame[names[basis.target]]) >> 32
            if basis.target
            else np.zeros(n_rows, np.uint64)
        )
        self._costly = {name: own for name, own in self._columns.items() if _is_costly(table.frame[own])}
        cheap = {name: own for name, own in self._columns.items() if name not in self._costly}
        self._roughly = _Lookup(read_prints(table.frame, cheap))
        self._written, self._constants = np.zeros((2, n_rows), dtype=np.uint64)
        self._is_fetched = np.zeros(n_rows, dtype=bool)

    def keys(self, rows: Sequence[int]) -> list[Key]:
        """The key of each row."""
        as_read = self._as_read_around(list(rows))
        self._fetch(as_read.any_of(as_read.prints[list(rows)].tolist()))
        return [self._key(row, as_read) for row in rows]

    @cached_property
    def _as_read(self) -> _Lookup:
        if not self._costly:
            return self._roughly
        return _Lookup(self._roughly.prints + read_prints(self._table.frame, self._costly))

    def _as_read_around(self, rows: list[int]) -> _Lookup:
        """`_as_read`, but perhaps only for the rows that have the same cheap cells as one of these."""
        near = self._roughly.any_of(self._roughly.prints[rows].tolist())
        if not self._costly or len(near) > _FEW_ROWS:
            return self._as_read
        prints = self._roughly.prints.copy()
        prints[near] += read_prints(self._table.frame[list(self._costly.values())].iloc[near], self._costly)
        return _Lookup(prints, near)

    @cached_property
    def _numbers(self) -> Numbering | None:
        return Numbering.of(self._table, self._numbering)

    def _key(self, row: int, as_read: _Lookup) -> Key:
        cells, label = int(as_read.prints[row]), int(self.labels[row])
        number = int(self._numbers.numbers[row]) if self._numbers else None
        alike = as_read[cells]
        same = alike[self._written[alike] == self._written[row]]
        copies = same[self.labels[same] == label]
        written = int(self._written[row]), len(same) < len(alike), int(self._constants[row])
        return Key(cells, label, int(copies.searchsorted(row)) + 1, len(copies), row + 1, *written, number)

    def equal_rows(self, keys: Sequence[Key], scope: Callable[[], Ints]) -> dict[Key, Ints]:
        """For each key, the rows that have its cells, whatever their label and number.

        Other rows may have changed how a row is read. So if one is missed, the text of all of `scope` is searched.
        """
        wanted = {key: key.written for key in keys if key.written is not None}
        self._fetch(self._as_read.any_of(key.cells for key in wanted))
        if not np.isin(np.fromiter(wanted.values(), np.uint64), self._written[self._is_fetched]).all():
            self._fetch(scope())
        as_written, found = _Lookup(self._written), {key: self._as_read[key.cells] for key in keys}
        for key, written in wanted.items():
            rows = as_written[written] if len(as_written[written]) or key.has_lookalike else found[key]
            closest = rows[self._constants[rows] == key.constants]
            found[key] = closest if (self.labels[closest] == key.label).any() else rows
        if missed := [key for key in keys if key.written is None and not len(found[key])]:
            retyped = retyped_rows(self._table, self._columns, {key.cells for key in missed})
            found |= {key: retyped[key.cells] for key in missed if key.cells in retyped}
        return found

    def cell_print(self, row: int, column: str) -> str:
        """What the cell adds to its row's fingerprint, if it has a say in it. "" if there is no such column."""
        return (
            f"{self._term(column)[row]:016x}" if self._names.get(column, column) in self._table.frame else ""
        )

    def rows_but_for(self, key: Key, prints: Mapping[str, str]) -> Ints:
        """The rows that are read as the key's was, leaving aside the columns whose `cell_print` then is given."""
        aside = frozenset(prints.keys() & self._columns.keys())
        return self._without(aside)[(key.cells - sum(int(prints[name], 16) for name in aside)) % 2**64]

    def _term_of(self, column: str) -> Array:
        return column_term(self._table.frame[self._names.get(column, column)], column)

    def _lookup_without(self, columns: frozenset[str]) -> _Lookup:
        return _Lookup(self._as_read.prints - sum(map(self._term, columns), np.uint64(0)))

    def _fetch(self, rows: Ints) -> None:
        for some, cells in written_cells(self._table, np.sort(rows[~self._is_fetched[rows]])):
            self._written[some] = written_prints(cells, list(self._columns.values()))
            self._constants[some] = written_prints(cells, self._constant_columns) >> 32
        self._is_fetched[rows] = True


def _is_costly(column: pd.Series) -> bool:
    """Whether it holds texts or times that mostly differ, for each of which Python has to make a fingerprint."""
    if not (isinstance(column.dtype, pd.StringDtype) or column.dtype.kind in "mM"):
        return False
    sample = column.iloc[model_rows(len(column))]
    return bool(2 * sample.nunique() > sample.count())
