"""From the stored decisions to what they mean for today's table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table
from outsift.errors import InputError
from outsift.review.decisions import Answer, Lapsed, Place, RowDecisions
from outsift.review.edited_rows import new_cell
from outsift.review.labels import label_from
from outsift.review.ledger import Decision, DecisionBatch
from outsift.review.matching import RowFinder
from outsift.review.typed_values import TypedValues

NO_CLASS = "the new label is no longer a class"
NO_ROOM = "the column can no longer hold the new value"
OTHER_TARGET = "they were made with another column as the target"
OTHER_SHEET = "they may be about another sheet of the workbook"


class Matcher:
    """Applies decisions to one table, which it searches only once for each of them."""

    def __init__(self, table: Table, dataset: PreparedTable) -> None:
        self._dataset, self.typed = dataset, TypedValues(table, dataset)
        self.finder = cache(lambda basis: RowFinder(basis, table, dataset, self.typed))
        self._label_from = cache(lambda stored: label_from(stored, dataset.kind))

    def match(self, batches: Sequence[DecisionBatch], foreign: Sequence[DecisionBatch] = ()) -> RowDecisions:
        """Each decision holds, is overruled by a later one, or is reported. Those in `foreign` are another sheet's."""
        answers, cells, lapsed = dict[Place, Answer](), {}, []
        for (row, column), (*_, decision) in self.by_place(batches).items():
            if decision.cell:
                try:
                    cells[row, column] = new_cell(self.typed, column, decision.cell)
                except InputError:
                    lapsed.append(Lapsed(decision, NO_ROOM))
            elif decision.decision != "relabel":
                answers[row, column] = decision.decision, None
            elif (label := self._label_from(decision.new_label)) is None:
                lapsed.append(Lapsed(decision, NO_CLASS))
            else:
                answers[row, column] = (
                    ("keep", None) if label == self._dataset.labels[row] else ("relabel", label)
                )
        answers |= {place: ("edit", edit) for place, edit in self.typed.edits(cells).items()}
        lapsed += [each for batch in batches for each in self._not_applied(batch, answers)]
        lapsed += [each for batch in foreign for each in self._not_applied(batch, answers, OTHER_SHEET)]
        return replace(RowDecisions().with_answers(answers), lapsed=tuple(lapsed))

    def overruled(self, batches: Sequence[DecisionBatch]) -> set[Decision]:
        """The decisions on a row or a cell that has a later one."""
        return {decision for own in self.by_place(batches).values() for decision in own[:-1]}

    def by_place(self, batches: Sequence[DecisionBatch]) -> dict[Place, list[Decision]]:
        """The decisions on each row and on each cell, the latest last."""
        placed = [
            (decision, (row, finder.column_of(decision)))
            for finder, decisions in ((self.finder(batch.basis), batch.decisions) for batch in batches)
            for decision, row in finder.rows_of(decisions).items()
            if not finder.is_for_other_target(decision)
        ]
        by_place: dict[Place, list[Decision]] = {}
        for decision, place in sorted(placed, key=lambda pair: pair[0].time):
            by_place.setdefault(place, []).append(decision)
        return by_place

    def _not_applied(
        self, batch: DecisionBatch, decided: Mapping[Place, Answer], foreign: str = ""
    ) -> Iterator[Lapsed]:
        """Nothing is said of what has been decided anew, or of another table's row that is not in this one."""
        finder = self.finder(batch.basis)
        rows = finder.rows_of(batch.decisions)
        for decision in batch.decisions:
            column, aside = (
                finder.column_of(decision),
                OTHER_TARGET if finder.is_for_other_target(decision) else foreign,
            )
            if aside and decision in rows and (rows[decision], column) not in decided:
                yield Lapsed(decision, aside)
            elif not aside and decision not in rows:
                why, meant = finder.why_lost(decision)
                if not (len(meant) and all((row, column) in decided for row in meant.tolist())):
                    yield Lapsed(decision, why)
