"""From what a caller says to answers that can be stored, or to an `InputError`."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from outsift.data.prepared import PreparedTable
from outsift.errors import InputError
from outsift.review.decisions import Answer, Place
from outsift.review.review_sheet import ACTIONS
from outsift.review.typed_values import TypedValues

Rows = int | Iterable[int]
Said = tuple[str, Any] | None  # keep or remove with None, relabel or edit with what was typed; None withdraws


def positions(rows: Rows, n: int) -> list[int]:
    given = list(rows) if isinstance(rows, Iterable) else [rows]
    for row in given:
        if not isinstance(row, Integral) or isinstance(row, bool) or not 0 <= row < n:
            raise InputError(f"There is no row {row!r}. Give positions from 0 to {n - 1:,}, as `next` does.")
    return [int(row) for row in given]


def checked(
    said: Mapping[Place, Said], dataset: PreparedTable, typed: TypedValues
) -> dict[Place, Answer | None]:
    """An edit of the target is a relabel, and a relabel that changes nothing is a keep."""
    answers, cells = dict[Place, Answer | None](), {}
    rows = positions([row for row, _ in said], len(dataset.labels))
    for row, ((_, column), own) in zip(rows, said.items(), strict=True):
        column = "" if column == dataset.target else column
        if own is None:
            answers[row, column] = None
        elif column:
            cells[row, column] = typed.cell(column, own[1])
        elif own[0] in ("relabel", "edit"):
            label = typed.label(own[1])
            answers[row, column] = ("keep", None) if label == dataset.labels[row] else ("relabel", label)
        elif own[1] is not None:
            raise InputError(
                f"The decision is {own[0]}, but there is a new label, {own[1]!r}. Choose relabel."
            )
        else:
            answers[row, column] = own
    return answers | {place: ("edit", edit) for place, edit in typed.edits(cells).items()}


def action(decision: str) -> str:
    if decision not in ACTIONS:
        raise InputError(f"The decision is {decision!r}. Choose keep, remove or relabel.")
    return decision
