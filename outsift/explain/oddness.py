"""Why a row stands out in a table without a label: its odd cells, with counts to check against the table."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.base import Detector
from outsift.detectors.oddness.core import OddnessCore
from outsift.explain.base import N_NEIGHBOURS, Explainer, Reason, neighbour_words
from outsift.explain.conditions import value_words
from outsift.explain.odd_cells import Comparer, Comparison
from outsift.findings.flags import Findings

_CANDIDATES, _NAMED = 5, 3  # cells per row
_LEAST_PART = 0.2  # of the score of the row's oddest cell
_PARTNERS = 12
_RARE, _RARE_BESIDE = 0.01, 0.05  # shares of the rows that are as extreme
_SHARPER = 4  # how many times more telling a comparison must be to be worth a second column
_LEAST_FORCE = 0.03  # of that of the row's most telling comparison
_LONG_NUMBER, _DIGITS = 8, 3
_NONE_RARE = "No one cell explains it. The oddest:"


@dataclass(frozen=True, kw_only=True)
class OddnessExplainer(Explainer):
    """`detector` is the run's. If that cannot name cells, an `OddnessCore` is fitted to do so."""

    detector: Detector

    def explain(self, findings: Findings, rows: Ints, n_neighbours: int = N_NEIGHBOURS) -> list[Reason]:
        """A reason for each of `rows`, which are positions in the input."""
        if not len(rows):
            return []
        X, found, checked = self.coded(rows), findings.rows.iloc[rows], _checked(findings, rows)
        # A row that is flagged for a suspect cell alone has its whole reason already.
        settled = (found["kind"].notna() & (found["kind"] != "outlier")).to_numpy(dtype=bool)
        candidates: list[list[int]] = [[] for _ in rows]
        for i, scores in zip(
            np.flatnonzero(~settled).tolist(), self.oddness.cell_scores(X.take(~settled)), strict=True
        ):
            candidates[i] = _candidates(scores)
        comparisons, neighbours = self._compare(X, rows, candidates), self.neighbours(X, rows, n_neighbours)
        reasons = []
        for i, (row, said) in enumerate(zip(rows.tolist(), found["reason"].fillna("").tolist(), strict=True)):
            told = [column for column, reason in checked[row] if reason in said]
            facts, columns = self._facts(row, candidates[i], comparisons[i], told)
            text = " ".join(filter(None, [*facts, said, neighbour_words(neighbours[i])]))
            reasons.append(Reason(text, neighbours[i], tuple(dict.fromkeys([*columns, *told]))))
        return reasons

    @cached_property
    def oddness(self) -> OddnessCore:
        """What says which cells are odd."""
        if isinstance(self.detector, OddnessCore):
            return self.detector
        return OddnessCore(random_state=0).fit_rows(self.data)

    def _compare(
        self, X: FeatureMatrix, rows: Ints, candidates: list[list[int]]
    ) -> list[dict[int, list[Comparison]]]:
        """Each candidate against its whole column, and then, if it is not rare there, beside other columns."""
        comparer, n_plain = Comparer(self.data.X, X.values, self.places[rows] >= 0), X.schema.n_plain
        alone = comparer.alone([(i, j) for i, own in enumerate(candidates) for j in own if j < n_plain])
        common = [cell for cell, comparison in alone.items() if not _is_rare(comparison)]
        columns = sorted({j for _, j in common})
        partners = self.oddness.partners(self.data.X, columns, _PARTNERS)
        beside = comparer.beside(
            common, {j: own[own < n_plain] for j, own in zip(columns, partners, strict=True)}
        )
        return [
            {j: [alone[i, j], *beside.get((i, j), [])] for j in own if (i, j) in alone}
            for i, own in enumerate(candidates)
        ]

    def _facts(
        self, row: int, candidates: list[int], comparisons: dict[int, list[Comparison]], told: list[str]
    ) -> tuple[list[str], list[str]]:
        """Sentences on the cells that the reason has not `told` of yet, and all the columns that make the row odd."""
        schema, shown = self.data.X.schema, _telling(comparisons)
        names = schema.names
        texts = list(dict.fromkeys(names[j] for j in candidates if j >= schema.n_plain))
        facts = [f"Its {name} is unlike the other rows'." for name in texts]
        if comparisons and not (shown or told or texts):
            facts, shown = [_NONE_RARE], {j: own[0] for j, own in list(comparisons.items())[:_NAMED]}
        cells = [self._words(row, j, comparison) for j, comparison in shown.items() if names[j] not in told]
        return [*facts, *cells], [*texts, *(names[j] for j in _columns(shown))]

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
            f"({'most often' if schema.n_levels[j] else 'usually'} {self._span(j, *comparison.usual, rough=True)}; "
            f"{comparison.as_extreme:,} of the {comparison.others:,} other {such}rows are {side})."
        )

    def _span(self, j: int, first: int, last: int, rough: bool = False) -> str:
        """From the value in one row to that in another. If `rough`, a long fraction is cut to suit the span."""
        low, high = ends = [self._cells[j][self.data.positions[place]] for place in (first, last)]
        if rough and isinstance(low, float) and low < high and len(f"{low}{high}") > 2 * _LONG_NUMBER:
            ends = [round(end, _DIGITS - math.ceil(math.log10(high - low))) for end in ends]
        return " to ".join(dict.fromkeys(map(value_words, ends)))

    @cached_property
    def _cells(self) -> list[Any]:
        return [column.array for _, column in self.dataset.features.items()]


def _checked(findings: Findings, rows: Ints) -> dict[int, list[tuple[str, str]]]:
    """The column and the reason of each suspect cell in each of the rows."""
    checked: dict[int, list[tuple[str, str]]] = {row: [] for row in rows.tolist()}
    cells = findings.cells[findings.cells["row"].isin(rows)]
    for row, column, reason in zip(cells["row"], cells["column"], cells["reason"], strict=True):
        checked[row].append((column, reason))
    return checked


def _candidates(scores: Floats) -> list[int]:
    oddest = np.argsort(-scores, kind="stable")[:_CANDIDATES]
    return [j for j in oddest.tolist() if scores[j] > _LEAST_PART * scores.max(initial=0)]


def _is_rare(comparison: Comparison) -> bool:
    return comparison.as_extreme <= round(
        (_RARE_BESIDE if comparison.likeness else _RARE) * comparison.others
    )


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
    ordered = sorted(telling.items(), key=lambda item: -item[1].force)[:_NAMED]
    return {
        j: comparison for j, comparison in ordered if comparison.force > _LEAST_FORCE * ordered[0][1].force
    }


def _columns(shown: dict[int, Comparison]) -> list[int]:
    """The judged columns, then those that they are judged beside."""
    return [*shown, *(comparison.likeness.column for comparison in shown.values() if comparison.likeness)]
