"""Taking answers from several tabs, none of which may overwrite one that it has not seen."""

import threading
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field

from outsift.errors import InputError
from outsift.loop.review import Review
from outsift.review.decisions import RowDecisions

MAX_AT_ONCE = 5000

# A row's state: undecided (""), kept, removed, or given the class with this index. An index, unlike a label,
# comes back from the browser exactly as it went.
State = Annotated[str, Field(pattern=r"^(|keep|remove|[0-9]{1,9})$")]


class Change(BaseModel):
    """To undo it, swap `was` and `now`."""

    row: int = Field(ge=0)
    was: State
    now: State


@dataclass(frozen=True)
class Taken:
    made: list[Change]
    refused: list[int]  # the rows that were no longer as the tab had seen them


def state_of(row: int, decisions: RowDecisions) -> str:
    return str(decisions.relabels[row]) if row in decisions.relabels else decisions.actions.get(row, "")


class Answers:
    def __init__(self, review: Review) -> None:
        self._review, self._lock = review, threading.Lock()

    def take(self, changes: list[Change]) -> Taken:
        """Make the changes whose rows are still as the tab saw them. They are on disk when this returns."""
        review, n_rows = self._review, len(self._review.outcome.given.dataset.labels)
        if any(change.row >= n_rows for change in changes):
            raise InputError("The table has no such row. Reload the page.")
        with self._lock:
            before, allowed, refused = review.decisions, [], []
            for change in changes:
                state = state_of(change.row, before)
                if state == change.was != change.now:
                    allowed.append(change)
                elif state != change.now:
                    refused.append(change.row)
            if answers := {change.row: self._answer(change.now) for change in allowed if change.now}:
                review.decide_each(answers)
            if withdrawn := [change.row for change in allowed if not change.now]:
                review.undo(withdrawn)
            after = review.decisions  # in which a row that was given its own label is kept
        return Taken(
            [Change(row=own.row, was=own.was, now=state_of(own.row, after)) for own in allowed], refused
        )

    def _answer(self, state: str) -> tuple[str, object]:
        if not state.isdigit():
            return state, None
        if int(state) >= len(self._review.classes):
            raise InputError("The table has no such label. Reload the page.")
        return "relabel", self._review.classes[int(state)]
