"""Why a number is suspect, in words and figures that a person can check against the table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from outsift.arrays import Ints
from outsift.detectors.base import Detector, Scores
from outsift.explain.base import N_NEIGHBOURS, Explainer, Reason, neighbour_words
from outsift.findings.flags import Findings


@dataclass(frozen=True, kw_only=True)
class NumberExplainer(Explainer):
    detector: Detector

    def explain(self, findings: Findings, rows: Ints, n_neighbours: int = N_NEIGHBOURS) -> list[Reason]:
        """A reason for each of `rows`, which are positions in the input."""
        if not len(rows):
            return []
        neighbours = self.neighbours(self.coded(rows), rows, n_neighbours)
        said = findings.rows["reason"].iloc[rows].fillna("").tolist()
        return [
            Reason(" ".join(filter(None, [self._range_words(row), own, neighbour_words(near)])), near)
            for row, own, near in zip(rows.tolist(), said, neighbours, strict=True)
        ]

    def _range_words(self, row: int) -> str:
        if self.places[row] < 0 or self._scores.usual is None:
            return ""
        low, high = np.asarray(self._scores.usual[self.places[row]])
        value = self.dataset.kind.text(self.dataset.labels[row])
        return f"{self.dataset.target} is {value}, where {low:.4g} to {high:.4g} is usual for such a row."

    @cached_property
    def _scores(self) -> Scores:
        return self.detector.own_scores()
