"""Far values that the rest of their rows bears out: these are another kind of row, and no wrong cells."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.checks.cells.columns import Levels, Usual
from outsift.checks.cells.suspect import Kind, Suspect

_MAX_NUMBERED_LEVELS = 20
_NEARLY_ALL = 0.8
_MIN_CLUSTER = 3  # rows
_MIN_DISTANCE = 0.7  # between the distributions of a cluster and of the rest; one of two classes has 0.5
_CHANCE = 0.01  # that wrong cells in random rows pass for a cluster
_MEAN_SURPRISE, _DEVIATIONS = np.pi**2 / 6, 4  # for random rows 2mD² has this mean, and a deviation near 1
_SAMPLE = 200

_Group = tuple[str, Kind, bool]  # a column, a kind of suspect, and whether the values lie above its median


def without_excused(
    suspects: Sequence[Suspect], measures: Sequence[Usual], levels: Sequence[Levels]
) -> list[Suspect]:
    """Drop the far values that mark a level of another column, or a cluster that other columns show too."""
    usual = {own.name: own for own in measures}
    # Two columns may have a code, or another unit, in the same rows. Neither then speaks for the other.
    doubted = {suspect.column for suspect in suspects}
    slipped = {suspect.column for suspect in suspects if suspect.kind == "unit"}
    groups: dict[_Group, list[Suspect]] = defaultdict(list)
    for suspect in suspects:
        own = usual[suspect.column]
        # The wild values of a column with a slip of unit are likely to be that group's fringe.
        kind = "unit" if suspect.kind == "wild" and own.name in slipped else suspect.kind
        groups[own.name, kind, bool(own.column.values[suspect.rows[0]] > own.marks[50])].append(suspect)
    categories = [own for own in levels if own.name not in doubted and _is_category(own)]
    numbers = [own for own in measures if own.column.is_number and not own.column.is_key]
    rows_of = {key: np.concatenate([suspect.rows for suspect in group]) for key, group in groups.items()}
    marking = {key for own in categories for key in _marking(rows_of, own)}
    kept = []
    for (name, kind, is_high), group in groups.items():
        rows = rows_of[name, kind, is_high]
        is_sure = kind == "gap_code" and usual[name].column.values[rows[0]] < 0 <= usual[name].marks[0]
        if not is_sure and (name, kind, is_high) in marking:
            continue
        others = [own for own in numbers if own.name != name and not (kind == "unit" and own.name in slipped)]
        # The other cell of a swap is bound to stand apart.
        if kind == "gap_code" or not _form_a_cluster(rows, others, int(kind == "swap")):
            kept += group
    return kept


def _is_category(column: Levels) -> bool:
    n_levels = len(column.distinct)
    return n_levels > 0 and (not column.is_measure or n_levels <= _MAX_NUMBERED_LEVELS)


def _marking(groups: Mapping[_Group, Ints], column: Levels) -> Iterator[_Group]:
    """The groups that mark a level: alone, or as a mark of 0 does that every cheat has in one exam or another."""
    sharing = defaultdict(list)
    for key, rows in groups.items():
        if len(rows) < 2:
            continue
        if _mark_a_level(rows, column):
            yield key
        codes = column.codes[rows]
        if (codes == codes[0]).all() and column.counts[codes[0]] < len(column.codes) / 2:
            sharing[key[1:], codes[0]].append(key)
    for keys in (own for own in sharing.values() if len(own) > 1):
        if _mark_a_level(np.unique(np.concatenate([groups[key] for key in keys])), column):
            yield from keys


def _mark_a_level(rows: Ints, column: Levels) -> bool:
    """Whether nearly all the rows have levels that few other rows have."""
    codes, counts = np.unique(column.codes[rows], return_counts=True)
    theirs = (codes >= 0) & (counts > 1) & (counts > column.counts[codes] / 2)
    return bool(counts[theirs].sum() >= _NEARLY_ALL * len(rows))


def _form_a_cluster(rows: Ints, columns: Sequence[Usual], n_passed_over: int) -> bool:
    """Whether the rows differ from the rest, in one column or over all, by Kolmogorov and Smirnov's statistic."""
    if len(rows) < _MIN_CLUSTER or len(columns) <= n_passed_over:
        return False
    # The percentiles include the rows, which lessens any distance.
    least = _MIN_DISTANCE * (1 - len(rows) / len(columns[0].column.values))
    rows = rows[:: len(rows) // _SAMPLE + 1]
    distances = np.array([_distance(own.column.values[rows], own.marks) for own in columns])
    distances = np.sort(distances)[::-1][n_passed_over:]
    surprises = 2 * len(rows) * np.where(distances > least, distances, 0) ** 2
    in_one = surprises[0] > np.log(2 * len(surprises) / _CHANCE)
    return bool(in_one or surprises.mean() > _MEAN_SURPRISE + _DEVIATIONS / np.sqrt(len(surprises)))


def _distance(values: Floats, marks: Floats) -> float:
    """The greatest difference between the values' distribution and the one with these percentiles. Gaps lessen it."""
    known = np.sort(values[~np.isnan(values)])
    before = np.arange(len(known))
    below, up_to = (
        np.searchsorted(marks, known, side) * len(known) / len(marks) for side in ("left", "right")
    )
    return float(np.maximum(below - before, before + 1 - up_to).max(initial=0) / len(values))
