"""Why a number is suspect, in words and figures that a person can check against the table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.base import Detector
from outsift.detectors.residuals.shape import Shape
from outsift.detectors.residuals.slips import FACTORS, Swaps
from outsift.explain.base import N_NEIGHBOURS, Explainer, Reason, neighbour_words
from outsift.explain.comparable import Comparer, Comparison
from outsift.explain.words import WordFinder, finders_for_numbers
from outsift.findings.flags import Findings

_GROUPED = 10_000  # from which digits come in threes, so that a year does not


@dataclass(frozen=True, kw_only=True)
class NumberExplainer(Explainer):
    """Names the slip that the suggested value undoes, and counts the values of comparable rows."""

    detector: Detector

    def explain(self, findings: Findings, rows: Ints, n_neighbours: int = N_NEIGHBOURS) -> list[Reason]:
        """A reason for each of `rows`, which are positions in the input."""
        if not len(rows):
            return []
        found, X, values = findings.rows.iloc[rows], self.coded(rows), self.dataset.labels[rows]
        suggested, expected = (
            found[name].to_numpy(dtype=float, na_value=np.nan) for name in ("suggested_label", "expected")
        )
        swapped = self._undo_swaps(X, values, suggested)
        neighbours = self.neighbours(X, rows, n_neighbours)
        aims = np.where(swapped >= 0, suggested, expected)
        for i in np.flatnonzero(np.isnan(aims)).tolist():  # a detector that only ranks expects nothing
            aims[i] = np.median([near.label for near in neighbours[i]] or [values[i]])
        # A row that is flagged for one of its cells alone needs no word on its value.
        judged = np.flatnonzero((found["kind"].fillna("") != "odd_value").to_numpy() | (swapped >= 0))
        compared = self._compare(X.take(judged), rows[judged], aims[judged])
        comparisons = dict(zip(judged.tolist(), compared, strict=True))
        reasons = []
        for i, said in enumerate(found["reason"].fillna("").tolist()):
            parts, columns = [said], [X.schema.names[swapped[i]]] * int(swapped[i] >= 0)
            if i in comparisons:
                slip = self._slip_words(values[i], suggested[i], swapped[i])
                parts = [
                    slip or self._value_words(values[i], expected[i]),
                    self._comparison_words(comparisons[i]),
                ]
                parts += [said] * int(swapped[i] < 0)  # which would tell of the swap again
                columns += comparisons[i].columns
            text = " ".join(filter(None, [*parts, neighbour_words(neighbours[i])]))
            reasons.append(Reason(text, neighbours[i], tuple(dict.fromkeys(columns))))
        return reasons

    def _compare(self, X: FeatureMatrix, rows: Ints, aims: Floats) -> list[Comparison]:
        """By conditions on the plain columns, or by a word of a text where that gives a narrower range."""
        if not len(rows):
            return []
        places, (finders, edges) = self.places[rows], self._word_finders
        best = self._comparer.compare(self.conditions.bins.transform(X)[:, : X.schema.n_plain], aims, places)
        for finder in finders:
            for i, (words, members) in finder.company(rows, places, np.searchsorted(edges, aims)).items():
                (by_word,) = self._comparer.count(words, (finder.name,), members, places[[i]])
                best[i] = by_word if by_word.beats(best[i], aims[i]) else best[i]
        return best

    def _undo_swaps(self, X: FeatureMatrix, values: Floats, suggested: Floats) -> Ints:
        """The column that each suggestion comes from, or −1. Puts the value there in `X`, to find the row's like."""
        rows, columns, _ = self._swaps.find(X, values)
        taken = X.values[rows, columns] == suggested[rows]
        rows, columns, swapped = rows[taken], columns[taken], np.full(len(values), -1)
        swapped[rows], X.values[rows, columns] = columns, values[rows]
        return swapped

    def _slip_words(self, value: float, suggested: float, swapped: int) -> str:
        if np.isnan(suggested) or np.isnan(value):
            return ""
        given, mended = f"{self.dataset.target} is {self._text(value)}", self._text(suggested)
        if swapped >= 0:
            return f"{given} and {self.data.X.schema.names[swapped]} is {mended}: the two look swapped."
        if value in self._shape.sentinels:
            return f"{given}, which looks like a code for a missing value; about {mended} is expected."
        for factor in FACTORS[np.abs(suggested * FACTORS - value) < 1e-9 * abs(value)]:
            size = f"{max(factor, 1 / factor):,.0f} times too {'large' if factor > 1 else 'small'}"
            return f"{given}, which looks {size if factor > 0 else 'wrong in sign'}: {mended} would fit."
        return ""

    def _value_words(self, value: float, expected: float) -> str:
        if np.isnan(expected) or self.weak:
            return "" if np.isnan(value) else f"{self.dataset.target} is {self._text(value)}."
        # Three digits, or as many more as tell the two apart; and none finer than the column has.
        size = np.nanmin([abs(expected) / 10 or 1, abs(value - expected) or np.nan])
        decimals = 1 - int(np.floor(np.log10(size)))
        about = self._text(float(self._shape.rounded(np.round(expected, decimals))))
        if np.isnan(value):
            return f"The other columns suggest that {self.dataset.target} is about {about}."
        return f"{self.dataset.target} is {self._text(value)}, where the other columns suggest about {about}."

    def _comparison_words(self, found: Comparison) -> str:
        if not found.n_rows:
            return ""
        low, high = self._text(found.low), self._text(found.high)
        some = "All" if found.n_within == found.n_rows else f"{found.n_within:,} of the"
        rows = f"{found.n_rows:,} other {'such ' * bool(found.words)}{self._counted}"
        counted = f"{some} {rows} have {low if low == high else f'{low} to {high}'}."
        return f"{found.words}: {some.lower()}{counted.removeprefix(some)}" if found.words else counted

    def _text(self, value: float) -> str:
        return f"{value:,.12g}" if abs(value) >= _GROUPED else self.dataset.kind.text(value)

    @cached_property
    def _counted(self) -> str:
        """What the rows of `data` are to the reader."""
        if len(self.data) < len(self.dataset.labelled):
            return "rows of the reference"
        return "rows" if len(self.data) == len(self.dataset.labels) else "rows with a value"

    @cached_property
    def _comparer(self) -> Comparer:
        """For a detector that expects nothing, the given values stand in."""
        values, expected = self.data.labels, self.detector.own_scores().rival
        known = len(expected) == len(values) and not np.isnan(expected).any()
        return Comparer(
            self.conditions,
            self.binned[:, : self.data.X.schema.n_plain],
            values,
            expected if known else values,
        )

    @cached_property
    def _word_finders(self) -> tuple[list[WordFinder], Floats]:
        return finders_for_numbers(self.dataset, self.data, self._comparer.expected)

    @cached_property
    def _shape(self) -> Shape:
        return Shape.of(self.data.labels)

    @cached_property
    def _swaps(self) -> Swaps:
        return Swaps.of(self.data.X, self.data.labels)
