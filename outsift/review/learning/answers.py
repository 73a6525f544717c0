"""Decisions as evidence on labels."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from outsift.arrays import Bools, Ints
from outsift.data.labelled_rows import LabelledRows
from outsift.review.decisions import RowDecisions


@dataclass(frozen=True)
class Answers:
    """One entry for each labelled row whose label a reviewer has judged, in the table's order."""

    places: Ints  # among the labelled rows
    wrong: Bools
    truth: Ints  # the right class, or −1 for a row that was removed

    @classmethod
    def of(cls, decisions: RowDecisions, rows: LabelledRows, odd: Collection[int]) -> "Answers":
        """A row that was removed with an `odd` value in it says nothing about its label."""
        judged = [row for row, action in decisions.actions.items() if action != "remove" or row not in odd]
        places = np.flatnonzero(np.isin(rows.positions, judged))
        truth = rows.labels[places]
        for i, row in enumerate(rows.positions[places].tolist()):
            if decisions.actions[row] != "keep":
                truth[i] = decisions.relabels.get(row, -1)
        return cls(places, truth != rows.labels[places], truth)

    def __len__(self) -> int:
        return len(self.places)

    def at_most(self, n: int, rng: np.random.Generator) -> "Answers":
        some = np.sort(rng.permutation(len(self))[:n])
        return Answers(self.places[some], self.wrong[some], self.truth[some])
