"""One row beside the rows most like it."""

from collections import Counter

from outsift.explain.base import NEAREST
from outsift.loop.review import Review
from outsift.report.listing import telling_columns
from outsift.report.wording import KIND_NOUNS
from outsift.service.review.answers import state_of
from outsift.service.review.pages import fill

# Until the reviewer asks for the whole row: a card's size bounds how quickly it shows.
_MAX_COLUMNS = 40
_MAX_CHARACTERS = 600


def card(review: Review, row: int | None, whole: bool = False) -> str:
    """`row` is None for the most useful one."""
    if row is None and (row := next(iter(review.next(1)), None)) is None:
        return fill("card.html", view=None)
    # The state is read first: if it is older than the view, an answer is refused rather than taken unseen.
    state, view, dataset = state_of(row, review.decisions), review.show(row), review.outcome.given.dataset
    others = list(view.cells) if whole else telling_columns(dataset, _MAX_COLUMNS)
    columns = [name for name in dict.fromkeys([*view.marked, *others]) if name != dataset.target]
    longest = max(len(own.cells[name]) for own in (view, *view.nearest) for name in columns)  # type: ignore[attr-defined]
    classes = list(map(str, review.classes))
    return fill(
        "card.html",
        view=view,
        state=state,
        suggested=classes.index(view.suggestion) if view.suggestion else "",
        target=dataset.target,
        kind=KIND_NOUNS.get(view.kind, ""),
        reason=view.reason.rpartition(f" {NEAREST}")[0] if view.nearest else view.reason,
        near_labels=Counter(near.label for near in view.nearest).most_common(),
        columns=columns,
        n_hidden=len(view.cells) - 1 - len(columns),
        length=longest if whole else _MAX_CHARACTERS,
        is_cut=not whole and longest > _MAX_CHARACTERS,
    )
