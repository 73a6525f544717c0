"""Taking answers from several tabs, none of which may overwrite one that it has not seen."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field

from outsift.errors import InputError
from outsift.loop.checking import Said
from outsift.loop.review import Review
from outsift.review.decisions import Place, RowDecisions
from outsift.review.typed_values import Edit

MAX_AT_ONCE = 5000
MAX_CHANGES = 20 * MAX_AT_ONCE  # a row may have several cells to change

# Undecided (""), kept, removed, given the class with this index, or given the number or text after the "=".
# An index, unlike a name, comes back from the browser exactly as it went.
State = Annotated[str, Field(pattern=r"^(|keep|remove|[0-9]{1,9}|=[\s\S]*)$")]
Index = Annotated[int, Field(ge=0)]


class Change(BaseModel):
    """Of a row or, with the index of a column, of one cell. To undo it, swap `was` and `now`."""

    row: Index
    column: Index | None = None
    was: State
    now: State


class CellAsked(BaseModel):
    """Without a column, the row's worst cell."""

    row: int
    column: Index | None = None


@dataclass(frozen=True)
class Taken:
    made: list[Change]
    refused: list[int]  # the rows that were no longer as the tab had seen them


class Answers:
    def __init__(self, review: Review) -> None:
        self._review, self._dataset, self._lock = review, review.outcome.given.dataset, threading.Lock()
        self._names = list(self._dataset.columns)
        self.indices = {name: j for j, name in enumerate(self._names)}

    def state(self, place: Place, decisions: RowDecisions) -> str:
        action, value = decisions.answer(place) or ("", None)
        if isinstance(value, Edit):
            return f"={value.text}"
        return self._label_state(value) if action == "relabel" else str(action)

    def offers(self, rows: Sequence[int], decisions: RowDecisions) -> dict[int, str]:
        """For each row that has a suggestion, the changes that accept it, as JSON."""
        offered = self._review.suggestions(rows)
        changes = {
            row: [self.offer(row, *cell, decisions) for cell in own.items()] for row, own in offered.items()
        }
        return {row: json.dumps(own) for row in changes if (own := list(filter(None, changes[row])))}

    def offer(self, row: int, column: str, text: str, decisions: RowDecisions) -> dict[str, Any] | None:
        """The change that puts the text there; None if the target has no such value."""
        if column != self._dataset.target:
            was = self.state((row, column), decisions)
            return {"row": row, "column": self.indices[column], "was": was, "now": f"={text}"}
        try:
            now = self._label_state(self._review.typed.label(text))
        except InputError:
            return None
        return {"row": row, "column": None, "was": self.state((row, ""), decisions), "now": now}

    def cell(self, asked: CellAsked) -> dict[str, Any]:
        """What the editor of a cell starts from: the reviewer's text, else the suggestion, else the cell."""
        decisions, view = self._review.decisions, self._review.show(asked.row)
        suggested = {own.column: own.suggested for own in view.suspects}
        likeliest = (
            name for name in (*suggested, *view.marked, *self._names) if name != self._dataset.target
        )
        name = self._name(asked.column) or next(likeliest)
        texts = (view.edits.get(name), suggested.get(name), view.cells[name])
        return {
            "column": self.indices[name],
            "was": self.state((asked.row, name), decisions),
            "old": view.cells[name],
            "text": next(text for text in texts if text is not None),
        }

    def take(self, changes: list[Change]) -> Taken:
        """Make the changes whose rows and cells are still as the tab saw them. They are on disk when this returns."""
        if any(change.row >= len(self._dataset.labels) for change in changes):
            raise InputError("The table has no such row. Reload the page.")
        with self._lock:
            before, allowed, refused = self._review.decisions, dict[Place, Change](), []
            for change in changes:
                state = self.state(place := (change.row, self._name(change.column)), before)
                if state == change.was != change.now:
                    allowed[place] = change
                elif state != change.now:
                    refused.append(change.row)
            self._review.take({place: self._said(change) for place, change in allowed.items()})
            after = self._review.decisions  # in which a row that was given its own label is kept
        made = [own.model_copy(update={"now": self.state(place, after)}) for place, own in allowed.items()]
        return Taken(made, list(dict.fromkeys(refused)))

    def _label_state(self, label: Any) -> str:
        return str(label) if self._dataset.classes else f"={self._review.typed.label_text(label)}"

    def _name(self, column: int | None) -> str:
        if column is not None and (column >= len(self._names) or self._names[column] == self._dataset.target):
            raise InputError("The table has no such column to change. Reload the page.")
        return "" if column is None else self._names[column]

    def _said(self, change: Change) -> Said:
        state, classes = change.now, self._dataset.classes
        if not state or state[0] == "=":
            return ("edit", state[1:]) if state else None
        if change.column is not None or (state.isdigit() and int(state) >= len(classes)):
            raise InputError("The table has no such label. Reload the page.")
        return ("relabel", classes[int(state)]) if state.isdigit() else (state, None)
