"""A reviewer's decisions on today's rows and cells, and letting them override the automatic choice."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from outsift.data.prepared import PreparedTable
from outsift.review.ledger import Decision
from outsift.review.typed_values import Edit

if TYPE_CHECKING:  # it loads numba, which a refusal of the table should not wait for
    from outsift.findings.flags import Findings

Place = tuple[int, str]  # a row and a column, or "" for the row as a whole
# Keep or remove with None, relabel with a value of the target, or edit with an `Edit`.
Answer = tuple[Any, Any]

_NAMED = 5  # rows per note
_PAST = {"keep": "A reviewer has kept it.", "remove": "A reviewer has removed it."}
_RELABELLED = {"classes": "A reviewer has relabelled it {}.", "numbers": "A reviewer has changed it to {}."}
_SPARED = "It was judged before that change, so it stays unless a reviewer removes it."


@dataclass(frozen=True)
class Lapsed:
    """A decision that is not applied, and why."""

    decision: Decision
    why: str

    @property
    def name(self) -> str:
        own = self.decision
        row = f"id {own.id}" if own.id else f"row {own.key.row_number} at the time"
        return f"{own.cell.column} of {row}" if own.cell else row


@dataclass(frozen=True)
class RowDecisions:
    """Decisions by the position of their row in today's table."""

    actions: Mapping[int, str] = field(default_factory=dict)
    relabels: Mapping[int, Any] = field(default_factory=dict)  # row → its new value of the target
    edits: Mapping[Place, Edit] = field(default_factory=dict)  # of the other columns
    lapsed: tuple[Lapsed, ...] = ()
    notes: tuple[str, ...] = ()  # on where they came from

    @property
    def digest(self) -> str:
        """Changes when the decisions' effect on this table does; "" where there are none."""
        effect = (
            *(sorted(own.items()) for own in (self.actions, self.relabels, self.edits)),
            [(e.name, e.why) for e in self.lapsed],
        )
        return hashlib.sha256(repr(effect).encode()).hexdigest() if any(effect) else ""

    def answer(self, place: Place) -> Answer | None:
        row, column = place
        if column:
            return ("edit", self.edits[place]) if place in self.edits else None
        return (self.actions[row], self.relabels.get(row)) if row in self.actions else None

    def with_answers(self, answers: Mapping[Place, Answer | None]) -> "RowDecisions":
        """None withdraws one."""
        actions, relabels, edits = dict(self.actions), dict(self.relabels), dict(self.edits)
        for (row, column), answer in answers.items():
            if column:
                edits.pop((row, column), None)
                edits |= {(row, column): answer[1]} if answer else {}
                continue
            actions.pop(row, None)
            relabels.pop(row, None)
            actions |= {row: answer[0]} if answer else {}
            relabels |= {row: answer[1]} if answer and answer[1] is not None else {}
        return replace(self, actions=actions, relabels=relabels, edits=edits)


def open_cells(cells: pd.DataFrame, decisions: RowDecisions, target: str) -> pd.DataFrame:
    """The suspect cells that have not been changed, and whose row has not been kept."""
    is_open = ~cells["row"].isin([row for row, action in decisions.actions.items() if action == "keep"])
    if changed := [*decisions.edits, *((row, target) for row in decisions.relabels)]:
        is_open &= ~pd.MultiIndex.from_frame(cells[["row", "column"]]).isin(changed)
    return cells[is_open].reset_index(drop=True)


def mended_rows(flags: "Findings", decisions: RowDecisions, target: str) -> list[int]:
    """The rows that edits have dealt with: no suspect cell is left, and no target is in doubt."""
    if not (edited := sorted({row for row, _ in decisions.edits})):
        return []
    left = set(open_cells(flags.cells[flags.cells["row"].isin(edited)], decisions, target)["row"])
    kinds = flags.rows["kind"].iloc[edited].tolist()
    return [
        row
        for row, kind in zip(edited, kinds, strict=True)
        if row not in left and (kind == "odd_value" or not target)
    ]


def _outdated_rows(decisions: RowDecisions, dataset: PreparedTable) -> set[int]:
    """The undecided rows that were scored on a cell which a reviewer has since changed."""
    scored = set(dataset.spec.inputs)
    changed = {row for (row, column), edit in decisions.edits.items() if edit.is_change and column in scored}
    return changed - decisions.actions.keys()


def decide(findings: "Findings", matched: RowDecisions, dataset: PreparedTable) -> "Findings":
    """Let the decisions override the automatic choice. It comes last, so that the verdict's veto leaves them be."""
    if not (matched.actions or matched.edits):
        return replace(findings, notes=(*findings.notes, *_notes(matched, 0, dataset), *matched.notes))
    removed, reasons, kinds, chances = (
        findings.rows[name].to_numpy(copy=True) for name in ("removed", "reason", "kind", "p_wrong")
    )
    mended = np.array(mended_rows(findings, matched, dataset.target), dtype=np.int64)
    kinds[mended], removed[mended] = None, False
    spared = [row for row in _outdated_rows(matched, dataset) if removed[row]]
    removed[spared] = False
    for row, action in matched.actions.items():
        if action == "keep":
            kinds[row] = None
        elif chances[row] == 1:
            kinds[row] = "wrong_label"
        removed[row] = action == "remove"
    for row, said in [*_said(matched, dataset), *((row, _SPARED) for row in spared)]:
        reasons[row] = said if pd.isna(reasons[row]) else f"{reasons[row]} {said}"
    edits = {
        place: edit.text for place, edit in matched.edits.items() if edit.is_change and not removed[place[0]]
    }
    return replace(
        findings,
        rows=findings.rows.assign(
            flagged=pd.notna(kinds),
            removed=removed,
            kind=pd.array(kinds, dtype="str"),
            reason=pd.array(reasons, dtype="str"),
        ),
        cells=open_cells(findings.cells, matched, dataset.target),
        decided=matched.actions,
        relabels=matched.relabels,
        edits=edits,
        notes=(*findings.notes, *_notes(matched, len(edits), dataset), *matched.notes),
    )


def _said(matched: RowDecisions, dataset: PreparedTable) -> Iterator[tuple[int, str]]:
    for (row, column), edit in matched.edits.items():
        done = "confirmed" if not edit.is_change else "changed" if edit.text else "emptied"
        yield row, f"A reviewer has {done} its {column}."
    kind = dataset.kind
    for row, action in matched.actions.items():
        yield row, _PAST.get(action) or _RELABELLED[kind.task].format(kind.text(matched.relabels[row]))


def _notes(matched: RowDecisions, n_changed: int, dataset: PreparedTable) -> Iterator[str]:
    if actions := list(matched.actions.values()):
        said = f"{actions.count('keep'):,} kept, {actions.count('remove'):,} removed"
        if dataset.target:
            said += (
                f", {actions.count('relabel'):,} {'relabelled' if dataset.classes else 'given another value'}. "
                "The verdict is on what the detector would remove without them"
            )
        yield f"A reviewer's decisions override the automatic choice: {said}."
    if n_changed:
        yield f"Cells that a reviewer has changed: {n_changed:,}. Rows are scored with their cells as they were."
    if n_unused := sum(edit.is_change for edit in matched.edits.values()) - n_changed:
        yield f"Changes of cells not made, because their rows are removed: {n_unused:,}. Keep a row to have them."
    for why in dict.fromkeys(lapsed.why for lapsed in matched.lapsed):
        names = [lapsed.name for lapsed in matched.lapsed if lapsed.why == why]
        more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
        yield f"Decisions not applied, because {why}: {len(names):,} ({', '.join(names[:_NAMED])}{more})."
