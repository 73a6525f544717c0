"""One row beside the rows most like it."""

import json
from collections import Counter
from typing import Any

from outsift.data.prepared import PreparedTable
from outsift.explain.base import NEAREST
from outsift.loop.review import Review
from outsift.loop.views import RowView
from outsift.report.listing import telling_columns
from outsift.report.wording import kind_nouns
from outsift.service.review.answers import Answers
from outsift.service.review.pages import fill

# Until the reviewer asks for the whole row: a card's size bounds how quickly it shows.
_MAX_COLUMNS = 40
_MAX_CHARACTERS = 1200
_MAX_NEAR_CHARACTERS = 300
_PROSE = 60  # characters, beyond which a column's cells stand one below the other, each at full width


def card(review: Review, answers: Answers, row: int | None, whole: bool = False) -> str:
    """`row` is None for the most useful one."""
    if row is None and (row := next(iter(review.next(1)), None)) is None:
        return fill("card.html", view=None)
    # The decisions are read first: if they are older than the view, an answer is refused rather than taken unseen.
    decisions, view, dataset = review.decisions, review.show(row), review.outcome.given.dataset
    offers = (
        None if own.suggested is None else answers.offer(row, own.column, own.suggested, decisions)
        for own in view.suspects
    )
    return fill(
        "card.html",
        view=view,
        state=answers.state((row, ""), decisions),
        offer=answers.offers([row], decisions).get(row, ""),
        suspects=[
            (cell, offer and json.dumps([offer])) for cell, offer in zip(view.suspects, offers, strict=True)
        ],
        indices=answers.indices,
        target=dataset.target,
        task=dataset.kind.task,
        noun=dataset.kind.noun,
        kind=kind_nouns(dataset.kind.noun).get(view.kind, ""),
        reason=view.reason.partition(f" {NEAREST}")[0],
        near_labels=Counter(near.label for near in view.nearest if dataset.classes).most_common(),
        **_layout(view, dataset, whole),
    )


def _layout(view: RowView, dataset: PreparedTable, whole: bool) -> dict[str, Any]:
    """The marked and the changed columns come first, and then any text that was learnt from."""
    roles = {name: column.role for name, column in dataset.columns.items()}
    texts = [name for name in roles if roles[name] == "text"]
    others = (
        list(roles)
        if whole
        else [name for name in telling_columns(dataset, _MAX_COLUMNS) if roles[name] != "embedding"]
    )
    marked = [name for name in view.marked if roles[name] != "embedding"]
    columns = [
        name for name in dict.fromkeys([*marked, *view.edits, *texts, *others]) if name != dataset.target
    ]
    own = max((len(view.cells[name]) for name in columns), default=0)
    near = {
        name: max((len(each.cells.get(name, "")) for each in view.nearest), default=0) for name in columns
    }
    longest = max([own, *near.values()])
    return {
        "columns": columns,
        "prose": {name for name in columns if max(len(view.cells[name]), near[name]) > _PROSE},
        "n_hidden": len(roles) - bool(dataset.target) - len(columns),
        "length": longest if whole else _MAX_CHARACTERS,
        "near_length": longest if whole else _MAX_NEAR_CHARACTERS,
        "is_cut": not whole
        and (own > _MAX_CHARACTERS or max(near.values(), default=0) > _MAX_NEAR_CHARACTERS),
    }
