"""The checks of a column of measurements that need no other column."""

import numpy as np

from outsift.checks.cells.columns import Measures, grouped
from outsift.checks.cells.gap_codes import find_gap_codes
from outsift.checks.cells.suspect import Suspect, score_of
from outsift.checks.cells.tails import MIN_VALUES
from outsift.checks.cells.wild import usual_range


def check_alone(column: Measures, n_columns: int) -> list[Suspect]:
    values = column.values
    ordered = np.sort(values[np.isfinite(values)])
    if len(ordered) < MIN_VALUES:
        return []
    codes = find_gap_codes(ordered)
    ordered = ordered[~np.isin(ordered, codes)] if codes else ordered
    low, high = usual_range(ordered, n_columns)
    rows = np.flatnonzero((values < low) | (values > high) | np.isin(values, codes))
    found = []
    for own in grouped(rows, values[rows]):
        value = values[own[0]]
        reason = f"{column.name} is {column.show(value)}; its usual range is {column.span(low, high)}."
        if value in codes:
            found.append(Suspect(column.name, own, "gap_code", 0.9, reason, ""))
        else:
            found.append(Suspect(column.name, own, "wild", score_of(2), reason))
    return found
