"""The checks of a column of measurements that need no other column."""

from collections.abc import Sequence

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.checks.cells.columns import Measures, Usual, grouped, percentiles
from outsift.checks.cells.gap_codes import find_gap_codes
from outsift.checks.cells.suspect import Suspect, score_of
from outsift.checks.cells.tails import MIN_VALUES
from outsift.checks.cells.units import Slip, decimal_slips, find_signs, find_slips
from outsift.checks.cells.wild import without_wild

_HUGE = 1e100  # counts as infinite, so that no square overflows
_MAX_HUGE = 0.25  # such values for each other one
_CODE_SCORE, _ZERO_SCORE, _UNIT_SCORE = 0.95, 0.85, 0.9


def check_alone(column: Measures, n_columns: int) -> tuple[Usual | None, list[Suspect]]:
    """The column's usual values, if it has enough to tell, and the cells outside them."""
    values = column.values
    everything = np.sort(values)  # gaps come last
    everything = everything[: everything.searchsorted(np.inf, "right")]
    ordered = everything[everything.searchsorted(-_HUGE, "right") : everything.searchsorted(_HUGE)]
    if len(ordered) < MIN_VALUES:
        return None, []
    codes, ordered = find_gap_codes(ordered)
    slips: list[Slip] = []
    for find in (find_signs, find_slips) if column.is_number and not column.is_key else ():
        found, ordered = find(ordered)
        slips += found
    ordered = ordered if column.is_key else without_wild(ordered, n_columns)
    usual = Usual(column, percentiles(ordered))
    if len(ordered) == len(everything):
        return usual, []
    rows = np.flatnonzero((values < ordered[0]) | (values > ordered[-1]))
    is_huge = np.abs(values[rows]) >= _HUGE
    if is_huge.sum() > _MAX_HUGE * len(ordered):  # the column's own way to say "no limit"
        rows = rows[~is_huge]
    if len(rows) and column.is_number:
        slips += decimal_slips(ordered)
    return usual, [_suspect(usual, own, codes, slips) for own in grouped(rows, values[rows])]


def _suspect(usual: Usual, rows: Ints, codes: Floats, slips: Sequence[Slip]) -> Suspect:
    column, value = usual.column, usual.column.values[rows[0]]
    stated = f"{column.name} is {column.show(value)}; its usual range is {usual.span()}."
    if value in codes:
        held = f"{len(rows):,} rows have this value, which" if len(rows) > 1 else "It"
        reason = f"{stated} {held} looks like a code for a gap."
        return Suspect(column.name, rows, "gap_code", _CODE_SCORE if value else _ZERO_SCORE, reason, "")
    for slip in slips:
        if slip.low <= value <= slip.high:
            mended = slip.mended(value) if (usual.marks % 1).any() else float(round(value * slip.factor))
            reason = f"{stated} {slip.words.capitalize()} it would be {column.show(mended)}."
            return Suspect(column.name, rows, "unit", _UNIT_SCORE, reason, mended)
    median = usual.marks[50]
    reach = max(usual.marks[-1] - median, median - usual.marks[0])
    excess = np.sqrt(abs(value - median) / reach) if reach else 1
    return Suspect(column.name, rows, "wild", score_of(excess), stated)
