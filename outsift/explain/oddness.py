"""Why a row stands out in a table without a label: its odd cells, with counts to check against the table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from outsift.arrays import Ints
from outsift.detectors.base import Detector
from outsift.detectors.oddness import Oddness
from outsift.explain.base import N_NEIGHBOURS, Explainer, Reason, neighbour_words
from outsift.explain.conditions import value_words
from outsift.explain.unusual import _rarity
from outsift.findings.flags import Findings

_NAMED = 2


@dataclass(frozen=True, kw_only=True)
class OddnessExplainer(Explainer):
    """`detector` is the run's. If that cannot name cells, an `Oddness` is fitted to do so."""

    detector: Detector

    def explain(self, findings: Findings, rows: Ints, n_neighbours: int = N_NEIGHBOURS) -> list[Reason]:
        """A reason for each of `rows`, which are positions in the input."""
        if not len(rows):
            return []
        X = self.coded(rows)
        named = np.argsort(-self._oddness.cell_scores(X), kind="stable")[:, :_NAMED]
        others, high, _ = _rarity(self.data, np.arange(len(self.data)), X.values)
        neighbours = self.neighbours(X, rows, n_neighbours)
        reasons = []
        for i, said in enumerate(findings.rows["reason"].iloc[rows].fillna("").tolist()):
            facts = [
                f"{X.schema.names[j]} is {value_words(self.dataset.features.iloc[rows[i], j])}"
                f" ({others[i, j]:,} other rows are "
                f"{'that too' if X.schema.n_levels[j] else 'as high' if high[i, j] else 'as low'})."
                for j in named[i]
            ]
            text = " ".join(filter(None, [*facts, said, neighbour_words(neighbours[i])]))
            reasons.append(Reason(text, neighbours[i], tuple(X.schema.names[j] for j in named[i])))
        return reasons

    @cached_property
    def _oddness(self) -> Oddness:
        if isinstance(self.detector, Oddness):
            return self.detector
        return Oddness(random_state=0).fit_rows(self.data)
