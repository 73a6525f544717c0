"""What a reviewer is shown of a row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsift.pipeline import Outcome


@dataclass(frozen=True)
class NearRow:
    row: int
    name: str
    label: str
    cells: dict[str, str]


@dataclass(frozen=True)
class RowView:
    """All is text, with "" for what is missing."""

    row: int  # the position from 0
    name: str  # "id 17" or "row 18"
    label: str
    cells: dict[str, str]  # every column, as the source has it
    kind: str  # "" for a row that is not flagged
    reason: str
    marked: tuple[str, ...]  # the columns that the reason names
    nearest: tuple[NearRow, ...]
    suggestion: str = ""  # the likeliest other label
    p_wrong: float | None = None  # by the answers so far
    decision: str = ""
    new_label: str = ""


class Viewer:
    """Explains each row once. One call for many rows costs little more than one for a single row."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome, self._views = outcome, dict[int, RowView]()

    def views(self, rows: Sequence[int]) -> list[RowView]:
        """Without the fields that answers change."""
        if new := [row for row in dict.fromkeys(rows) if row not in self._views]:
            self._views.update(zip(new, self._explain(new), strict=True))
        return [self._views[row] for row in rows]

    def _explain(self, rows: list[int]) -> list[RowView]:
        given, flags = self._outcome.given, self._outcome.flags
        reasons = self._outcome.explainer.explain(flags, np.array(rows))
        shown = sorted({*rows, *(near.row for reason in reasons for near in reason.neighbours)})
        texts = given.table.original.cells(np.array(shown))
        cells = {
            row: dict(zip(texts, own, strict=True))
            for row, own in zip(shown, texts.to_numpy().tolist(), strict=True)
        }
        found, views = flags.rows.iloc[rows], []
        for row, reason, kind, said in zip(
            rows, reasons, found["kind"], found["reason"].fillna(""), strict=True
        ):
            label, in_rule = given.dataset.labels[row], reason.rule.columns if reason.rule else ()
            marked = [name for name in texts if name in in_rule or _names(said, name)]
            nearest = [
                NearRow(near.row, near.name, str(near.label), cells[near.row]) for near in reason.neighbours
            ]
            views.append(
                RowView(
                    row,
                    given.dataset.row_name(row),
                    given.dataset.kind.text(label),
                    cells[row],
                    "" if pd.isna(kind) else kind,
                    reason.text,
                    tuple(marked),
                    tuple(nearest),
                )
            )
        return views


def _names(sentences: str, column: str) -> bool:
    """The sentence on an odd value or a leak starts with its column."""
    return any(start in f". {sentences}" for start in (f". {column} is ", f". Its {column} "))
