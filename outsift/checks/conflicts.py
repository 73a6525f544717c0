"""Rows whose label is contradicted by equal rows, or by a column that gives the label away."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from outsift.data.equal_rows import count_near_twins
from outsift.data.labelled_rows import LabelledRows
from outsift.data.prepared import PreparedTable

_FEW = 25  # so many dissenters are worth a look in any table


@dataclass(frozen=True)
class Conflicts:
    reasons: dict[int, str] = field(default_factory=dict)  # by position in the input
    notes: tuple[str, ...] = ()


def find_conflicts(table: PreparedTable, rows: LabelledRows) -> Conflicts:
    """Of equal rows with different labels, those that are outvoted or tied; unless such rows are the table's nature."""
    if rows.target.task != "classes":  # equal rows with different numbers are the rule
        return Conflicts()
    reasons = _leak_contradictions(table)
    if rows.equal.max() + 1 == len(rows):  # no two rows are equal
        return Conflicts(reasons)
    dissent = _dissenters(rows)
    if len(dissent) > _FEW and np.median(count_near_twins(rows.X.values, dissent["row"].to_numpy())):
        note = (
            f"{len(dissent):,} rows differ in {table.target} from rows with the same features. The columns have so "
            "few values that different cases coincide, so no row is flagged for that."
        )
        return Conflicts(reasons, (note,))
    for row, other, n_others in dissent[["row", "other", "n_others"]].to_numpy().tolist():
        name, label = table.row_name(int(rows.positions[other])), table.classes[rows.labels[other]]
        who = f"{name}, which is" if n_others == 1 else f"{name} and {n_others - 1:,} more, which are"
        reasons[int(rows.positions[row])] = f"Has the same features as {who} labelled '{label}'."
    return Conflicts(reasons)


def _leak_contradictions(table: PreparedTable) -> dict[int, str]:
    """Each labelled row for which a leak, or its group, implies another class."""
    reasons: dict[int, str] = {}
    for name, implied in table.leaks.items():
        for row in np.flatnonzero((implied >= 0) & (table.labels >= 0) & (implied != table.labels)):
            label = table.classes[implied[row]]
            reasons.setdefault(int(row), f"Its {name} nearly always goes with the label '{label}'.")
    return reasons


def _dissenters(rows: LabelledRows) -> pd.DataFrame:
    """Each `row` whose label has no lead among its equals, and the first `other` of the `n_others` against it."""
    repeated = np.flatnonzero(np.bincount(rows.equal)[rows.equal] > 1)
    # Rows of nothing but gaps are not known to be equal.
    repeated = repeated[~np.isnan(rows.X.values[repeated]).all(axis=1)]
    each = pd.DataFrame({"row": repeated, "set": rows.equal[repeated], "label": rows.labels[repeated]})
    sides = each.groupby(["set", "label"], as_index=False)["row"].agg(other="min", n_others="size")
    leading = sides.sort_values(["n_others", "other"], ascending=[False, True]).groupby("set").head(2)
    each["n_own"] = each.groupby(["set", "label"])["row"].transform("size")
    pairs = leading.merge(each, on="set", suffixes=("_other", ""))
    against = pairs[(pairs["label"] != pairs["label_other"]) & (pairs["n_others"] >= pairs["n_own"])]
    return against.drop_duplicates("row")
