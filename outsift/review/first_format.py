"""What the keys of format 1 lack: the text of a row's cells, and its number.

Such a key has only a fingerprint of the cells as they were read, and whether a column was then read as values or left
as text depended on its other rows and on the release.
"""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain, combinations, islice

import numpy as np
import pandas as pd

from outsift.arrays import Ints
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table
from outsift.review.fingerprints import column_term, read_prints, written_cells
from outsift.review.keys import Basis
from outsift.review.numbering import counts_rows

_MAX_TRIES = 256  # every choice for eight columns
_BEYOND_NUMBERS_AND_DATES = r"[^\d\s.,'/:+()-]"


def retyped_rows(table: Table, columns: Mapping[str, str], wanted: Collection[int]) -> dict[int, Ints]:
    """The rows for those of the wanted fingerprints that appear once some columns are taken as text."""
    frame = table.frame
    cells = pd.concat(part for _, part in written_cells(table, np.arange(len(frame))))
    changes, with_words = {}, set()
    for name, today in columns.items():
        if (change := column_term(cells[today], name) - column_term(frame[today], name)).any():
            changes[name] = change
            if cells[today][frame[today].notna().to_numpy()].str.contains(_BEYOND_NUMBERS_AND_DATES).any():
                with_words.add(name)
    as_read, left, found = read_prints(frame, columns), set(wanted), dict[int, Ints]()
    for as_text in _choices(list(changes), frozenset(with_words)):
        prints = sum((changes[name] for name in as_text), as_read)
        for each in left.intersection(prints[np.isin(prints, np.fromiter(left, np.uint64))].tolist()):
            found[each] = np.flatnonzero(prints == each)
        if not (left := left - found.keys()):
            break
    return found


def _choices(names: list[str], likeliest: frozenset[str]) -> Iterator[frozenset[str]]:
    """Sets of columns to take as text: none, the likeliest, and then those that differ least from either."""
    subsets = chain.from_iterable(combinations(names, size) for size in range(len(names) + 1))
    near = (
        start.symmetric_difference(some)
        for some in islice(subsets, _MAX_TRIES)
        for start in (likeliest, frozenset[str]())
    )
    return iter(dict.fromkeys(near))


def unnamed_numbering(basis: Basis, table: Table, dataset: PreparedTable) -> str:
    """The column of ids from 1 that the basis left out without naming it. Its decisions have their number as `id`."""
    own = basis.names_in(table.frame.columns).values()
    if basis.id_column or set(own) & {name for name, each in dataset.columns.items() if each.role == "id"}:
        return ""
    fitness = {
        name: (counts_rows(table, name), column.role == "id")
        for name, column in dataset.columns.items()
        if name not in own
    }
    return max((name for name in fitness if any(fitness[name])), key=fitness.__getitem__, default="")
