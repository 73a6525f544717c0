"""What a run concludes about each row of the input."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Array, Ints
from outsift.checks.conflicts import Conflicts
from outsift.checks.copies import copy_notes
from outsift.checks.odd_values import find_odd_values
from outsift.config.clean import DetectOptions
from outsift.data.prepared import PreparedTable
from outsift.detectors.base import Scores
from outsift.detectors.rfoex.factors import Factors
from outsift.findings.notes import question_for, removal_notes
from outsift.findings.patterns import Patterns, SliceCounts
from outsift.findings.reference import Reference

KINDS = (
    "wrong_label",
    "outlier",
    "conflict",
    "slice",
    "odd_value",
    "ambiguous",
)  # a row has the first that fits
CELL_COLUMNS = ["row", "id", "column", "value", "suggested", "score", "reason", "kind"]


@dataclass(frozen=True)
class Findings:
    """`rows` has the columns of rows.parquet: one row per input row, in input order."""

    rows: pd.DataFrame
    rivals: Array  # per row: the other value of the target that a flagged row resembles, or the blank
    cells: pd.DataFrame  # the columns of cells.parquet: one row per suspect cell
    decided: Mapping[int, str] = field(default_factory=dict)  # row → a reviewer's keep, remove or relabel
    relabels: Mapping[int, Any] = field(default_factory=dict)  # row → the value that a reviewer gave it
    edits: Mapping[tuple[int, str], str] = field(default_factory=dict)  # (row, column) → a reviewer's text
    notes: tuple[str, ...] = ()
    excused: tuple[str, ...] = ("ambiguous",)  # the kinds that `fail_above` does not count
    question: str = ""  # what the user must say before rows can go; also the first of `notes`
    slices: tuple[SliceCounts, ...] = ()

    def where(self, column: str) -> Ints:
        """The positions of the rows that are `flagged`, or `removed`."""
        return np.flatnonzero(self.rows[column])

    @property
    def n_alarming(self) -> int:
        """The flagged rows that `fail_above` counts: all but the excused."""
        return int((self.rows["flagged"] & ~self.rows["kind"].isin(self.excused)).sum())

    @property
    def undecided(self) -> Ints:
        """The positions of the flagged rows that no reviewer has decided on."""
        return np.setdiff1d(self.where("flagged"), np.fromiter(self.decided, dtype=np.int64))

    def keeping_all(self, why: str) -> "Findings":
        """The same flags, with nothing removed."""
        return replace(self, rows=self.rows.assign(removed=False), notes=(*self.notes, why))


def flag_rows(
    table: PreparedTable,
    reference: Reference,
    factors: Factors,
    options: DetectOptions,
    conflicts: Conflicts,
    patterns: Patterns,
    decided: Collection[int],
) -> Findings:
    """Give every row its flag and kind, and mark the rows to remove. `with_reasons` completes the reasons."""
    n, rows, observed = len(table.labels), reference.rows, reference.labels == "observed"
    scores = Scores.ranking_only(reference.scores.score) if observed else reference.scores

    def spread(values: Array, blank: Any) -> Array:
        """From the labelled rows to all rows."""
        everywhere = np.full(n, blank, dtype=values.dtype)
        everywhere[rows.positions] = values
        return everywhere

    odd_values = find_odd_values(table)
    sliced, misspelt = (np.isin(np.arange(n), list(own)) for own in (patterns.sliced, patterns.misspelt))
    patterned = (sliced | misspelt)[rows.positions]
    likely = (scores.p_wrong > 0.5) & ~patterned
    doubted = scores.ambiguous | ((likely | reference.chosen) & (not observed and not scores.weak))
    fits = {
        "wrong_label": spread(likely & (reference.labels == "judged"), False) | misspelt,
        "outlier": spread(reference.removed, False),
        "conflict": np.isin(np.arange(n), list(conflicts.reasons)),
        "slice": sliced,
        "odd_value": np.isin(np.arange(n), list(odd_values)),
        "ambiguous": spread(doubted, False),
    }
    kind = np.select([fits[name] for name in KINDS], range(len(KINDS)), -1)
    unlabelled = dict.fromkeys(
        np.flatnonzero(table.labels < 0).tolist(), "It has no label, so it was not scored."
    )
    frame = pd.DataFrame(
        {
            "row": np.arange(n),
            "id": pd.Series(table.ids, index=range(n), dtype="str" if table.ids is None else None),
            "label": _named(table.labels, table.classes),
            "score": spread(scores.score, np.nan),
            "p_wrong": spread(scores.p_wrong, np.nan),
            "flagged": kind >= 0,
            "removed": fits["outlier"] & (options.remove != "none"),
            "kind": _named(kind, KINDS),
            "suggested_label": _named(spread(scores.suggested, -1), table.classes),
            "reason": _joined(
                n, unlabelled, patterns.misspelt, patterns.sliced, conflicts.reasons, odd_values
            ),
            **{f"of{i + 1}": spread(factor, np.nan) for i, factor in enumerate(factors.values.T)},
        }
    )
    question = question_for(table.target, reference) if doubted.any() and not reference.settled else ""
    notes = (
        *filter(None, [question, reference.settled]),
        *patterns.notes,
        *conflicts.notes,
        *copy_notes(table, rows),
        *removal_notes(
            table.target, reference, likely & ~np.isin(rows.positions, list(decided)), factors, options
        ),
    )
    excused = ("ambiguous", "outlier") if observed and reference.detector.uses_labels() else ("ambiguous",)
    rivals = spread(np.where(likely | scores.ambiguous | patterned, scores.rival, -1), -1)
    return Findings(
        frame,
        rivals,
        pd.DataFrame(columns=CELL_COLUMNS),
        notes=notes,
        excused=excused,
        question=question,
        slices=patterns.slices,
    )


def _named(codes: Ints, names: tuple[Any, ...]) -> Any:
    """The names of the codes, in their own type, with a gap for −1."""
    own = pd.Series(names)
    return (own if own.dtype == "str" else own.convert_dtypes()).array.take(codes, allow_fill=True)


def _joined(n: int, *reasons: Mapping[int, str]) -> Any:
    text = np.full(n, None, dtype=object)
    for row in set().union(*reasons):
        text[row] = " ".join(some[row] for some in reasons if row in some)
    return pd.array(text, dtype="str")
