"""What a reviewer is shown of a row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import overlaid
from outsift.explain.base import Neighbour
from outsift.loop.outlook import Outlook
from outsift.pipeline import Outcome
from outsift.review.decisions import RowDecisions, open_cells
from outsift.review.review_sheet import ACTIONS
from outsift.review.typed_values import TypedValues


@dataclass(frozen=True)
class NearRow:
    row: int | None  # None for a row of the reference
    name: str
    label: str
    cells: dict[str, str]


@dataclass(frozen=True)
class SuspectCell:
    column: str
    suggested: str | None  # "" where it should be emptied
    reason: str


@dataclass(frozen=True)
class RowView:
    """All is text, with "" for what is missing."""

    row: int  # the position from 0
    name: str  # "id 17" or "row 18"
    label: str
    cells: dict[str, str]  # every column, as the source has it
    kind: str  # "" for a row that is not flagged
    reason: str
    marked: tuple[str, ...]  # the columns that the reason names, and those of its suspect cells
    nearest: tuple[NearRow, ...]
    suggestion: str = ""  # the likeliest other label or value
    usual: str = ""  # for a number, the range in which it would be expected
    p_wrong: float | None = None  # by the answers so far
    decision: str = ""
    new_label: str = ""
    suspects: tuple[SuspectCell, ...] = ()  # those that are still open, the worst first
    edits: Mapping[str, str] = field(default_factory=dict)  # by column


class Viewer:
    """Explains each row once. One call for many rows costs little more than one for a single row."""

    def __init__(self, outcome: Outcome, typed: TypedValues) -> None:
        self._outcome, self._dataset, self._typed = outcome, outcome.given.dataset, typed
        self._views = dict[int, RowView]()

    def prepare(self, rows: Sequence[int]) -> None:
        if new := [row for row in dict.fromkeys(rows) if row not in self._views]:
            self._views.update(zip(new, self._explain(new), strict=True))

    def view(self, row: int, outlook: Outlook, now: RowDecisions) -> RowView:
        self.prepare([row])
        text, chance = self._typed.label_text, float(outlook.p_wrong[row])
        return replace(
            self._views[row],
            suggestion=text(outlook.rival[row]),
            usual=self._typed.range_text(*outlook.usual[row]) if outlook.usual is not None else "",
            p_wrong=None if np.isnan(chance) else chance,
            decision=now.actions.get(row, ""),
            new_label=text(now.relabels.get(row, self._dataset.kind.blank)),
            suspects=tuple(self.suspects([row], now)[row]),
            edits={column: edit.text for (own, column), edit in now.edits.items() if own == row},
        )

    def suspects(self, rows: Sequence[int], now: RowDecisions) -> dict[int, list[SuspectCell]]:
        """Each row's open cells."""
        cells, found = self._outcome.flags.cells, {row: list[SuspectCell]() for row in rows}
        left = open_cells(cells[cells["row"].isin(rows)], now, self._dataset.target)
        for row, column, suggested, reason in (
            left[["row", "column", "suggested", "reason"]].to_numpy().tolist()
        ):
            found[row].append(SuspectCell(column, None if pd.isna(suggested) else suggested, reason))
        return found

    def suggestions(
        self, rows: Sequence[int], outlook: Outlook, now: RowDecisions
    ) -> dict[int, dict[str, str]]:
        """For each row, the text by column: for its suspect cells and, unless only they are in doubt, its target."""
        target, suspects, found = self._dataset.target, self.suspects(rows, now), {}
        for row, kind in zip(rows, self._outcome.flags.rows["kind"].iloc[list(rows)].tolist(), strict=True):
            found[row] = {
                cell.column: cell.suggested
                for cell in suspects[row]
                if cell.suggested is not None and (cell.suggested or cell.column != target)
            }
            if kind != "odd_value" and (label := self._typed.label_text(outlook.rival[row])):
                found[row][target] = label
        return found

    def overview(self, outlook: Outlook, now: RowDecisions) -> pd.DataFrame:
        found, kind = self._outcome.flags.rows, self._dataset.kind
        decision = np.full(len(found), len(ACTIONS))
        new = overlaid(np.full(len(found), kind.blank), now.relabels)
        decision[list(now.actions)] = [ACTIONS.index(action) for action in now.actions.values()]
        names = pd.array([*map(str, kind.names), ""], dtype="str")
        shown: Any = kind.column if kind.task == "numbers" else names.__getitem__
        return found[["row"]].assign(
            id=found["id"].astype("str").fillna(""),
            label=shown(self._dataset.labels),
            kind=found["kind"].fillna(""),
            p_wrong=outlook.p_wrong,
            suggestion=shown(outlook.rival),
            decision=pd.array([*ACTIONS, ""], dtype="str")[decision],
            new_label=shown(new),
            n_edits=np.bincount([row for row, _ in now.edits], minlength=len(found)),
        )

    def _explain(self, rows: list[int]) -> list[RowView]:
        """Without the fields that answers change."""
        flags, dataset = self._outcome.flags, self._dataset
        reasons = self._outcome.fitted.explainer.explain(flags, np.array(rows))
        shown = sorted({*rows, *(near.row for reason in reasons for near in reason.neighbours)})
        texts = self._outcome.fitted.table.original.cells(np.array(shown))
        cells = dict(zip(shown, texts.to_dict("records"), strict=True))
        suspects, kinds = self.suspects(rows, RowDecisions()), flags.rows["kind"].iloc[rows].fillna("")
        views = []
        for row, reason, kind in zip(rows, reasons, kinds, strict=True):
            named = {*reason.columns, *(cell.column for cell in suspects[row])}
            label = self._label(dataset.kind.text(dataset.labels[row]), cells[row])
            marked = tuple(name for name in texts if name in named)
            nearest = tuple(self._near(near, cells[near.row]) for near in reason.neighbours)
            views.append(
                RowView(row, dataset.row_name(row), label, cells[row], kind, reason.text, marked, nearest)
            )
        return views

    def _near(self, near: Neighbour, cells: dict[str, str]) -> NearRow:
        row = near.row if near.row < len(self._dataset.labels) else None
        return NearRow(row, near.name, self._label(str(near.label), cells), cells)

    def _label(self, name: str, cells: dict[str, str]) -> str:
        """A class by its usual spelling, and a number as the source has it."""
        return name if self._dataset.classes else cells.get(self._dataset.target, "")
