"""What a run concludes about each row of the input."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Array, Bools, Floats, Ints, overlaid
from outsift.checks.conflicts import Conflicts
from outsift.config.clean import DetectOptions
from outsift.data.prepared import PreparedTable
from outsift.detectors.base import Scores
from outsift.detectors.rfoex.factors import Factors
from outsift.findings.notes import question_for, removal_notes
from outsift.findings.patterns import Patterns, SliceCounts
from outsift.findings.reference import Reference
from outsift.targets import Target

# A row has the first that fits.
KINDS = ("wrong_label", "outlier", "conflict", "slice", "odd_value", "ambiguous")
_CELLS_NAMED = 3
_NOT_SCORED = "so it was not scored"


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

    def relabelled(self, labels: Array) -> Array:
        """A copy of the table's labels, with those that a reviewer has given."""
        return overlaid(labels, self.relabels)

    def cleaned(self, labels: Array) -> Array:
        """The same, of the rows that stay."""
        return np.asarray(self.relabelled(labels)[~self.rows["removed"].to_numpy()])

    @property
    def n_alarming(self) -> int:
        """The flagged rows that `fail_above` counts. A zero that looks like a gap may be true, so it is a doubt too."""
        cells, kinds = self.cells, self.rows["kind"]
        is_zero = (cells["kind"] == "gap_code") & cells["value"].str.fullmatch(r"[0.,]+", na=False)
        only_zeros = (kinds == "odd_value") & ~_among(len(kinds), cells["row"][~is_zero])
        return int((self.rows["flagged"] & ~kinds.isin(self.excused) & ~only_zeros).sum())

    @property
    def undecided(self) -> Ints:
        """The positions of the flagged rows that no reviewer has decided on."""
        return np.setdiff1d(self.where("flagged"), np.fromiter(self.decided, dtype=np.int64))

    def keeping_all(self, why: str) -> "Findings":
        """The same flags, with nothing removed."""
        return replace(self, rows=self.rows.assign(removed=False), notes=(*self.notes, why))


@dataclass(frozen=True)
class Guesses:
    """What a reference says of new rows that have no label."""

    positions: Ints
    kind: Target  # the reference's
    scores: Scores  # whose `rival` is the likeliest label
    oddness: Scores | None  # None where all rows lack a label, and so have their oddness already


def with_guesses(findings: Findings, guesses: Guesses | None) -> Findings:
    """Give each such row a suggested label, and its oddness for a score."""
    if guesses is None:
        return findings
    rows, at, kind = findings.rows.copy(deep=False), guesses.positions, guesses.kind
    suggested = kind.column(_spread(len(rows), at, guesses.scores.rival, kind.blank))
    own = pd.Series(suggested)
    rows["suggested_label"] = own.fillna(rows["suggested_label"]) if guesses.oddness else own
    for name, values in expectations(guesses.scores, kind).items():
        rows.loc[at, name] = values
    if guesses.oddness and guesses.oddness.odd is not None:
        rows.loc[at, "score"] = guesses.oddness.score
        rows.loc[at, "reason"] = rows.loc[at, "reason"].str.replace(
            _NOT_SCORED, "so its score is its oddness"
        )
        odd = at[guesses.oddness.odd]
        rows.loc[odd, ["flagged", "kind"]] = True, "outlier"
    return replace(findings, rows=rows)


@dataclass(frozen=True)
class Checks:
    """What was found without the detector."""

    conflicts: Conflicts
    patterns: Patterns
    cells: pd.DataFrame  # as `Findings.cells`
    notes: tuple[str, ...] = ()

    @property
    def odd_values(self) -> dict[int, str]:
        """For each row with a suspect cell, the reasons for its worst few."""
        reasons: dict[int, list[str]] = {}
        for row, reason in zip(self.cells["row"].tolist(), self.cells["reason"].tolist(), strict=True):
            reasons.setdefault(row, []).append(reason)
        return {row: " ".join(list(dict.fromkeys(own))[:_CELLS_NAMED]) for row, own in reasons.items()}


def flag_rows(
    table: PreparedTable,
    reference: Reference,
    factors: Factors,
    options: DetectOptions,
    checks: Checks,
    decided: Collection[int],
) -> Findings:
    """Give every row its flag and kind, and mark the rows to remove. `with_reasons` completes the reasons."""
    n, rows, target = len(table.labels), reference.rows, table.kind
    observed, spread = reference.labels == "observed", partial(_spread, n, rows.positions)
    scores = Scores.ranking_only(reference.scores.score, target.blank) if observed else reference.scores
    patterns, odd_values = checks.patterns, checks.odd_values
    sliced, misspelt = _among(n, patterns.sliced), _among(n, patterns.misspelt)
    patterned = (sliced | misspelt)[rows.positions]
    likely = (scores.p_wrong > 0.5) & ~patterned
    doubted = scores.ambiguous | ((likely | reference.chosen) & (not observed and not scores.weak))
    fits = {
        "wrong_label": spread(likely & (reference.labels == "judged"), False) | misspelt,
        "outlier": spread(reference.ranked, False),
        "conflict": _among(n, checks.conflicts.reasons),
        "slice": sliced,
        "odd_value": _among(n, odd_values),
        "ambiguous": spread(doubted, False),
    }
    kind = np.select([fits[name] for name in KINDS], range(len(KINDS)), -1)
    unlabelled = dict.fromkeys(
        np.flatnonzero(~target.known(table.labels)).tolist(),
        f"It has no {target.noun}, {_NOT_SCORED}.",
    )
    frame = pd.DataFrame(
        {
            "row": np.arange(n),
            "id": pd.Series(table.ids, index=range(n), dtype="str" if table.ids is None else None),
            "label": target.column(table.labels.copy()),
            "score": spread(scores.score, np.nan),
            "p_wrong": spread(scores.p_wrong, np.nan),
            "flagged": kind >= 0,
            "removed": spread(reference.removed & (options.remove != "none"), False),
            "kind": pd.array(KINDS, dtype="str").take(kind, allow_fill=True),
            "suggested_label": target.column(spread(scores.suggested, target.blank)),
            "reason": _joined(
                n, unlabelled, patterns.misspelt, patterns.sliced, checks.conflicts.reasons, odd_values
            ),
            **{f"of{i + 1}": spread(factor, np.nan) for i, factor in enumerate(factors.values.T)},
            **{
                name: spread(values, np.nan)
                for name, values in expectations(reference.scores, target).items()
            },
        },
        copy=False,
    )
    question = question_for(table.target, reference) if doubted.any() and not reference.settled else ""
    undecided = likely & ~np.isin(rows.positions, list(decided))
    notes = (
        *filter(None, [question, reference.settled]),
        *patterns.notes,
        *checks.conflicts.notes,
        *checks.notes,
        *removal_notes(table.target, reference, undecided, factors, options),
    )
    for_label = reference.detector.uses_labels() and target.task != "none"
    excused = ("ambiguous", "outlier") if observed and for_label else ("ambiguous",)
    rivals = spread(np.where(likely | scores.ambiguous | patterned, scores.rival, target.blank), target.blank)
    return Findings(
        frame, rivals, checks.cells, notes=notes, excused=excused, question=question, slices=patterns.slices
    )


def expectations(scores: Scores, target: Target) -> dict[str, Floats]:
    """The columns that only a numeric target has."""
    if target.task != "numbers":
        return {}
    low, high = np.full((2, len(scores.score)), np.nan) if scores.usual is None else scores.usual.T
    return {"expected": scores.rival, "usual_low": low, "usual_high": high}


def _spread(n: int, positions: Ints, values: Array, blank: Any) -> Array:
    """From the labelled rows to all rows."""
    if len(positions) == n:
        return values
    everywhere = np.full(n, blank, dtype=values.dtype)
    everywhere[positions] = values
    return everywhere


def _among(n: int, rows: Collection[int]) -> Bools:
    return np.isin(np.arange(n), list(rows))


def _joined(n: int, *reasons: Mapping[int, str]) -> Any:
    text = np.full(n, None, dtype=object)
    for row in set().union(*reasons):
        text[row] = " ".join(some[row] for some in reasons if row in some)
    return pd.array(text, dtype="str")
