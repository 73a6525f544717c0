"""Decisions as evidence on labels or, in a table without any, on whole rows."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsift.arrays import Array, Bools, Ints
from outsift.data.labelled_rows import LabelledRows
from outsift.data.prepared import PreparedTable
from outsift.review.decisions import RowDecisions


@dataclass(frozen=True)
class Answers:
    """One entry for each labelled row that a reviewer has judged, in the table's order."""

    places: Ints  # among the labelled rows
    wrong: Bools
    truth: Array  # the right value of the target, or its blank for a row that was removed

    @classmethod
    def of(cls, decisions: RowDecisions, rows: LabelledRows, odd: Collection[int]) -> "Answers":
        """A row that was removed with an `odd` value in it says nothing about its label."""
        judged = [row for row, action in decisions.actions.items() if action != "remove" or row not in odd]
        places = np.flatnonzero(np.isin(rows.positions, judged))
        truth = rows.labels[places]
        for i, row in enumerate(rows.positions[places].tolist()):
            if decisions.actions[row] != "keep":
                truth[i] = decisions.relabels.get(row, rows.target.blank)
        return cls(places, truth != rows.labels[places], truth)

    def __len__(self) -> int:
        return len(self.places)

    def at_most(self, n: int, rng: np.random.Generator) -> "Answers":
        some = np.sort(rng.permutation(len(self))[:n])
        return Answers(self.places[some], self.wrong[some], self.truth[some])


def with_odd_features(table: PreparedTable, cells: pd.DataFrame) -> set[int]:
    """The rows that may be removed for a suspect cell, and not for their label."""
    if not table.target:
        return set()
    return set(cells["row"][cells["column"] != table.target].tolist())
