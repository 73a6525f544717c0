"""Why a row stands out in a table without a label: its odd cells, with counts to check against the table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.base import Detector
from outsift.detectors.oddness import Oddness
from outsift.explain.base import N_NEIGHBOURS, Explainer, Reason, neighbour_words
from outsift.explain.conditions import value_words
from outsift.explain.odd_cells import Cell, Comparer, Comparison
from outsift.findings.flags import Findings

_CANDIDATES, _NAMED = 5, 3  # cells per row
_LEAST_PART = 0.2  # of the score of the row's oddest cell
_PARTNERS = 12
_RARE, _RARE_BESIDE = 0.01, 0.05  # shares of the rows that are as extreme
_SHARPER = 4  # how many times more telling a comparison must be to be worth a second column
_NONE_RARE = "No cell is rare by itself or beside one other. The oddest:"


@dataclass(frozen=True, kw_only=True)
class OddnessExplainer(Explainer):
    """`detector` is the run's. If that cannot name cells, an `Oddness` is fitted to do so."""

    detector: Detector

    def explain(self, findings: Findings, rows: Ints, n_neighbours: int = N_NEIGHBOURS) -> list[Reason]:
        """A reason for each of `rows`, which are positions in the input."""
        if not len(rows):
            return []
        X = self.coded(rows)
        candidates = [_candidates(scores) for scores in self.oddness.cell_scores(X)]
        alone, beside = self._compare(X, rows, candidates)
        neighbours, reasons = self.neighbours(X, rows, n_neighbours), []
        for i, said in enumerate(findings.rows["reason"].iloc[rows].fillna("").tolist()):
            own = {j: [alone[i, j], *beside.get((i, j), [])] for j in candidates[i] if (i, j) in alone}
            telling = _telling(own)
            shown = telling or {j: own[j][0] for j in list(own)[:_NAMED]}
            facts = [self._words(rows[i], j, comparison) for j, comparison in shown.items()]
            parts = [
                _NONE_RARE if shown and not telling else "",
                *facts,
                said,
                neighbour_words(neighbours[i]),
            ]
            columns = tuple(X.schema.names[j] for j in _columns(shown))
            reasons.append(Reason(" ".join(filter(None, parts)), neighbours[i], columns))
        return reasons

    @cached_property
    def oddness(self) -> Oddness:
        """What says which cells are odd."""
        if isinstance(self.detector, Oddness):
            return self.detector
        return Oddness(random_state=0).fit_rows(self.data)

    def _compare(
        self, X: FeatureMatrix, rows: Ints, candidates: list[list[int]]
    ) -> tuple[dict[Cell, Comparison], dict[Cell, list[Comparison]]]:
        """Every candidate against its whole column, and those that are not rare there beside other columns."""
        comparer = Comparer(self.data.X, X.values, self.places[rows] >= 0)
        alone = comparer.alone([(i, j) for i, own in enumerate(candidates) for j in own])
        common = [cell for cell, comparison in alone.items() if not _is_rare(comparison)]
        columns = np.unique([j for _, j in common]).astype(np.int64)
        partners = self.oddness.partners(self.data.X, columns, _PARTNERS)
        return alone, comparer.beside(common, dict(zip(columns.tolist(), partners, strict=True)))

    def _words(self, row: int, j: int, comparison: Comparison) -> str:
        """Such as "kg is 90 where cm is 150 to 155 (usually 45 to 60; 0 of the 31 other such rows are as high)."."""
        schema, likeness = self.data.X.schema, comparison.likeness
        where = such = ""
        if likeness:
            where, such = f" where {schema.names[likeness.column]} is {self._span(*likeness)}", "such "
        elif comparison.others < len(self.data) - 1:
            such = "filled "
        side = "that too" if schema.n_levels[j] else "as high" if comparison.high else "as low"
        return (
            f"{schema.names[j]} is {value_words(self._cells[j][row])}{where} "
            f"({'most often' if schema.n_levels[j] else 'usually'} {self._span(j, *comparison.usual)}; "
            f"{comparison.as_extreme:,} of the {comparison.others:,} other {such}rows are {side})."
        )

    def _span(self, j: int, *places: int) -> str:
        ends = (value_words(self._cells[j][self.data.positions[place]]) for place in places)
        return " to ".join(dict.fromkeys(ends))

    @cached_property
    def _cells(self) -> list[Any]:
        return [column.array for _, column in self.dataset.features.items()]


def _candidates(scores: Floats) -> list[int]:
    oddest = np.argsort(-scores, kind="stable")[:_CANDIDATES]
    return [j for j in oddest.tolist() if scores[j] > _LEAST_PART * scores.max(initial=0)]


def _is_rare(comparison: Comparison) -> bool:
    return comparison.as_extreme <= (_RARE_BESIDE if comparison.likeness else _RARE) * comparison.others


def _telling(comparisons: dict[int, list[Comparison]]) -> dict[int, Comparison]:
    """Of each column's comparisons, of which the first is with all rows, the best that shows its cell to be rare.

    One wrong cell makes others look wrong beside it, so no column is named twice.
    """
    telling = {j: alone for j, (alone, *_) in comparisons.items() if _is_rare(alone)}
    for j, (alone, *beside) in comparisons.items():
        for comparison in beside:
            fresh = set(_columns({j: comparison})).isdisjoint(_columns(telling))
            if fresh and _is_rare(comparison) and comparison.force > _SHARPER * alone.force:
                telling[j] = comparison
    return {j: telling[j] for j in [j for j in comparisons if j in telling][:_NAMED]}


def _columns(shown: dict[int, Comparison]) -> list[int]:
    """The judged columns, then those that they are judged beside."""
    return [*shown, *(comparison.likeness.column for comparison in shown.values() if comparison.likeness)]
