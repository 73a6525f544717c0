"""Two cells of a row that have changed places, such as a height and a weight."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from outsift.arrays import Bools, Floats, Ints
from outsift.checks.cells.columns import Usual
from outsift.checks.cells.suspect import Cell, Suspect

_SCORE = 0.95
_FAR = 0.25  # beyond the central range, in its widths


def find_swaps(columns: Sequence[Usual], suspects: Sequence[Suspect]) -> list[Suspect]:
    """Where a suspect cell and one other are both out of their own column's range, and within each other's."""
    doubted = defaultdict(list)
    for suspect in suspects:
        if suspect.kind != "gap_code":
            doubted[suspect.column].append(suspect.rows)
    found = {}
    for one in (own for own in columns if own.name in doubted):
        for row, other in _partners(one, np.concatenate(doubted[one.name]), columns):
            found[row, one.name], found[row, other.name] = (
                _suspect(row, one, other),
                _suspect(row, other, one),
            )
    return list(found.values())


def _partners(one: Usual, rows: Ints, columns: Sequence[Usual]) -> list[tuple[int, Usual]]:
    """The rows in which just one other column fits, each with that column."""
    rows = rows[_is_far(one.column.values[rows], one)]
    others = [own for own in columns if _are_apart(one, own)]
    fits = np.zeros((len(others), len(rows)), bool)
    for fit, other in zip(fits, others, strict=True):
        mine, theirs = one.column.values[rows], other.column.values[rows]
        fit[:] = _is_central(mine, other) & _is_central(theirs, one) & _is_far(theirs, other)
    return [(int(rows[i]), others[k]) for k, i in np.argwhere(fits & (fits.sum(axis=0) == 1))]


def _is_central(values: Floats, usual: Usual) -> Bools:
    return np.asarray((values >= usual.marks[1]) & (values <= usual.marks[99]))


def _is_far(values: Floats, usual: Usual) -> Bools:
    low, high = usual.marks[[1, 99]]
    return np.asarray((values < low - _FAR * (high - low)) | (values > high + _FAR * (high - low)))


def _are_apart(one: Usual, other: Usual) -> bool:
    """Where the columns overlap, a value of one may lie in the other's range by chance."""
    same_kind = one.column.is_number == other.column.is_number
    return same_kind and bool(one.marks[90] < other.marks[10] or other.marks[90] < one.marks[10])


def _suspect(row: int, one: Usual, other: Usual) -> Suspect:
    first, second = (f"{own.name} is {own.column.show(own.column.values[row])}" for own in (one, other))
    spans = " and ".join(f"{own.name} {own.column.span(own.marks[1], own.marks[99])}" for own in (one, other))
    reason = f"{first} and {second}, as if they were swapped: nearly all rows have {spans}."
    return Suspect(one.name, np.array([row]), "swap", _SCORE, reason, Cell(row, other.name))
