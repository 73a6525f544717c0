"""What a run concludes about each row of the input."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Array, Ints
from outsift.checks.conflicts import find_conflicts, leak_contradictions
from outsift.checks.odd_values import find_odd_values
from outsift.config.clean import DetectOptions
from outsift.data.columns.labels import RARE_BELOW
from outsift.data.prepared import PreparedTable
from outsift.detectors.rfoex.factors import Factors
from outsift.findings.reference import Reference
from outsift.findings.removal import rate_of

KINDS = ("wrong_label", "outlier", "conflict", "odd_value", "ambiguous")  # a row has the first that fits


@dataclass(frozen=True)
class Findings:
    """`rows` has the columns of rows.parquet: one row per input row, in input order."""

    rows: pd.DataFrame
    rivals: Ints  # per row: the other class that a flagged row resembles, or −1
    decided: Mapping[int, str] = field(default_factory=dict)  # row → a reviewer's keep, remove or relabel
    relabels: Mapping[int, int] = field(default_factory=dict)  # row → the class that a reviewer gave it
    notes: tuple[str, ...] = ()

    def where(self, column: str) -> Ints:
        """The positions of the rows that are `flagged`, or `removed`."""
        return np.flatnonzero(self.rows[column])

    @property
    def n_alarming(self) -> int:
        """The flagged rows that `fail_above` counts: not the ambiguous, nor those that a reviewer has kept."""
        alarming = (self.rows["flagged"] & (self.rows["kind"] != "ambiguous")).to_numpy(copy=True)
        alarming[[row for row, action in self.decided.items() if action == "keep"]] = False
        return int(alarming.sum())

    @property
    def undecided(self) -> Ints:
        """The positions of the flagged rows that no reviewer has decided on."""
        return np.setdiff1d(self.where("flagged"), np.fromiter(self.decided, dtype=np.int64))

    def keeping_all(self, why: str) -> "Findings":
        """The same flags, with nothing removed."""
        return replace(self, rows=self.rows.assign(removed=False), notes=(*self.notes, why))


def flag_rows(
    dataset: PreparedTable, reference: Reference, factors: Factors, options: DetectOptions
) -> Findings:
    """Give every row its flag and kind, and choose the rows to remove. `with_reasons` completes the reasons."""
    n, data, scores = len(dataset.labels), reference.rows, reference.scores

    def spread(values: Array, blank: Any) -> Array:
        """From the labelled rows to all rows."""
        everywhere = np.full(n, blank, dtype=values.dtype)
        everywhere[data.rows] = values
        return everywhere

    chosen, p_wrong = spread(reference.chosen, False), spread(scores.p_wrong, np.nan)
    conflicts, odd_values = leak_contradictions(dataset) | find_conflicts(dataset), find_odd_values(dataset)
    rows = np.arange(n)
    fits = [p_wrong > 0.5, chosen, np.isin(rows, list(conflicts)), np.isin(rows, list(odd_values))]
    kind = np.select([*fits, spread(scores.ambiguous, False)], range(len(KINDS)), -1)
    unlabelled = dict.fromkeys(
        np.flatnonzero(dataset.labels < 0).tolist(), "It has no label, so it was not scored."
    )
    frame = pd.DataFrame(
        {
            "row": rows,
            "id": pd.Series(dataset.ids, index=range(n), dtype="str" if dataset.ids is None else None),
            "label": _named(dataset.labels, dataset.classes),
            "score": spread(scores.score, np.nan),
            "p_wrong": p_wrong,
            "flagged": kind >= 0,
            "removed": chosen,
            "kind": _named(kind, KINDS),
            "suggested_label": _named(spread(scores.suggested, -1), dataset.classes),
            "reason": _joined(n, unlabelled, conflicts, odd_values),
            **{f"of{i + 1}": spread(factor, np.nan) for i, factor in enumerate(factors.values.T)},
        }
    )
    doubted = (p_wrong > 0.5) | spread(scores.ambiguous, False)
    rivals = np.where(doubted, spread(scores.rival, -1), -1)
    findings = Findings(frame, rivals, notes=_notes(frame, factors, rate_of(scores, options), len(data)))
    if options.remove == "none":
        return findings.keeping_all(
            "Nothing was removed automatically, as asked. The verdict is on what `auto` would remove."
        )
    return findings


def _named(codes: Ints, names: tuple[Any, ...]) -> Any:
    """The names of the codes, in their own type, with a gap for −1."""
    own = pd.Series(names)
    return (own if own.dtype == "str" else own.convert_dtypes()).array.take(codes, allow_fill=True)


def _joined(n: int, *reasons: Mapping[int, str]) -> Any:
    text = np.full(n, None, dtype=object)
    for row in set().union(*reasons):
        text[row] = " ".join(some[row] for some in reasons if row in some)
    return pd.array(text, dtype="str")


def _notes(rows: pd.DataFrame, factors: Factors, rate: float | None, n_scored: int) -> tuple[str, ...]:
    notes = []
    if factors.estimated:
        notes.append("OF2 and OF3 are estimates from a sample, because the table is large. OF1 is exact.")
    safeguards = f"a class under {RARE_BELOW} rows loses none, and one of several equal rows stays"
    held = int(((rows["kind"] == "wrong_label") & ~rows["removed"]).sum())
    if rate is None and held:
        notes.append(f"{held:,} likely wrong labels stay, flagged: a class loses at most half, {safeguards}.")
    if rate is not None and rows["removed"].sum() < rate * n_scored - 0.5:
        notes.append(
            f"Fewer rows were chosen than asked: a class loses at most three times the share, {safeguards}."
        )
    return tuple(notes)
