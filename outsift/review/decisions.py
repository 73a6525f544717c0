"""What a reviewer's decisions mean for today's table, and letting them override the automatic choice."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table
from outsift.findings.flags import Findings
from outsift.review.labels import label_from
from outsift.review.ledger import Decision, DecisionBatch
from outsift.review.matching import RowFinder

NO_CLASS = "the new label is no longer a class"
OTHER_TARGET = "they were made with another column as the target"
OTHER_SHEET = "they may be about another sheet of the workbook"

_NAMED = 5  # rows per note
_PAST = {"keep": "A reviewer has kept it.", "remove": "A reviewer has removed it."}
_RELABELLED = {"classes": "A reviewer has relabelled it {}.", "numbers": "A reviewer has changed it to {}."}


@dataclass(frozen=True)
class Lapsed:
    """A decision that is not applied, and why."""

    decision: Decision
    why: str

    @property
    def name(self) -> str:
        return (
            f"id {self.decision.id}"
            if self.decision.id
            else f"row {self.decision.key.row_number} at the time"
        )


@dataclass(frozen=True)
class RowDecisions:
    """Decisions by the position of their row in today's table."""

    actions: Mapping[int, str] = field(default_factory=dict)
    relabels: Mapping[int, Any] = field(default_factory=dict)  # row → its new value of the target
    lapsed: tuple[Lapsed, ...] = ()
    notes: tuple[str, ...] = ()  # on where they came from

    @property
    def digest(self) -> str:
        """Changes when the decisions' effect on this table does; "" where there are none."""
        effect = (
            sorted(self.actions.items()),
            sorted(self.relabels.items()),
            [(e.name, e.why) for e in self.lapsed],
        )
        return hashlib.sha256(repr(effect).encode()).hexdigest() if any(effect) else ""


class Matcher:
    """Applies decisions to one table, which it searches only once for each of them."""

    def __init__(self, table: Table, dataset: PreparedTable) -> None:
        self._dataset = dataset
        self.finder = cache(lambda basis: RowFinder(basis, table, dataset))

    def match(self, batches: Sequence[DecisionBatch], foreign: Sequence[DecisionBatch] = ()) -> RowDecisions:
        """Each decision holds, is overruled by a later one, or is reported. Those in `foreign` are another sheet's."""
        label_of = cache(lambda stored: label_from(stored, self._dataset.kind))
        actions, relabels, lapsed = dict[int, str](), {}, []
        for row, (*_, decision) in self.by_row(batches).items():
            if decision.decision != "relabel":
                actions[row] = decision.decision
            elif (label := label_of(decision.new_label)) is None:
                lapsed.append(Lapsed(decision, NO_CLASS))
            elif label == self._dataset.labels[row]:
                actions[row] = "keep"
            else:
                actions[row], relabels[row] = "relabel", label
        lapsed += [each for batch in batches for each in self._not_applied(batch, actions)]
        lapsed += [each for batch in foreign for each in self._not_applied(batch, actions, OTHER_SHEET)]
        return RowDecisions(actions, relabels, tuple(lapsed))

    def overruled(self, batches: Sequence[DecisionBatch]) -> set[Decision]:
        """The decisions on a row that has a later one."""
        return {decision for own in self.by_row(batches).values() for decision in own[:-1]}

    def by_row(self, batches: Sequence[DecisionBatch]) -> dict[int, list[Decision]]:
        """Each row's decisions, the latest last."""
        fitting = [batch for batch in batches if self.finder(batch.basis).fits]
        placed = [
            pair for each in fitting for pair in self.finder(each.basis).rows_of(each.decisions).items()
        ]
        by_row: dict[int, list[Decision]] = {}
        for decision, row in sorted(placed, key=lambda pair: pair[0].time):
            by_row.setdefault(row, []).append(decision)
        return by_row

    def _not_applied(
        self, batch: DecisionBatch, decided: Mapping[int, str], aside: str = ""
    ) -> Iterator[Lapsed]:
        """Nothing is said of a row that has been decided anew, or of another table's that is not in this one."""
        finder = self.finder(batch.basis)
        rows, aside = finder.rows_of(batch.decisions), OTHER_TARGET if finder.has_other_target else aside
        is_decided = np.isin(np.arange(len(self._dataset.labels)), list(decided))
        for decision in batch.decisions:
            if aside and decision in rows and not is_decided[rows[decision]]:
                yield Lapsed(decision, aside)
            elif not aside and decision not in rows:
                why, meant = finder.why_lost(decision)
                if not (len(meant) and is_decided[meant].all()):
                    yield Lapsed(decision, why)


def decide(findings: Findings, matched: RowDecisions, dataset: PreparedTable) -> Findings:
    """Let the decisions override the automatic choice. It comes last, so that the verdict's veto leaves them be."""
    removed, reasons, kinds, chances = (
        findings.rows[name].to_numpy(copy=True) for name in ("removed", "reason", "kind", "p_wrong")
    )
    kind = dataset.kind
    for row, action in matched.actions.items():
        if action == "keep":
            kinds[row] = None
        elif chances[row] == 1:
            kinds[row] = "wrong_label"
        removed[row] = action == "remove"
        said = _PAST.get(action) or _RELABELLED[kind.task].format(kind.text(matched.relabels[row]))
        reasons[row] = said if pd.isna(reasons[row]) else f"{reasons[row]} {said}"
    return replace(
        findings,
        rows=findings.rows.assign(
            flagged=pd.notna(kinds),
            removed=removed,
            kind=pd.array(kinds, dtype="str"),
            reason=pd.array(reasons, dtype="str"),
        ),
        decided=matched.actions,
        relabels=matched.relabels,
        notes=(*findings.notes, *_notes(matched), *matched.notes),
    )


def _notes(matched: RowDecisions) -> Iterator[str]:
    if actions := list(matched.actions.values()):
        yield (
            f"A reviewer's decisions override the automatic choice: {actions.count('keep'):,} kept, "
            f"{actions.count('remove'):,} removed, {actions.count('relabel'):,} relabelled. "
            "The verdict is on what the detector would remove without them."
        )
    for why in dict.fromkeys(lapsed.why for lapsed in matched.lapsed):
        names = [lapsed.name for lapsed in matched.lapsed if lapsed.why == why]
        more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
        yield f"Decisions not applied, because {why}: {len(names):,} ({', '.join(names[:_NAMED])}{more})."
