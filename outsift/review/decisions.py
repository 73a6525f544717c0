"""Finding the rows that a reviewer's decisions are about, and letting them override the automatic choice."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import pandas as pd

from outsift.data.prepared import PreparedTable
from outsift.findings.flags import Findings
from outsift.review.fingerprints import Basis, RowIndex, cell_prints
from outsift.review.ledger import Decision, DecisionBatch
from outsift.review.review_sheet import class_named

CHANGED = "the row has changed since"
GONE = "the row is no longer in the table"
UNKNOWN = "the row has changed since, or is no longer in the table"
NO_CLASS = "the new label is no longer a class"
NO_COLUMN = "a column that the row had is no longer in the table"

_NAMED = 5  # rows per note
_PAST = {"keep": "A reviewer has kept it.", "remove": "A reviewer has removed it."}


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
    relabels: Mapping[int, int] = field(default_factory=dict)  # row → class
    lapsed: tuple[Lapsed, ...] = ()

    @property
    def digest(self) -> str:
        """Changes when the decisions' effect on this table does; "" where there are none."""
        effect = (
            sorted(self.actions.items()),
            sorted(self.relabels.items()),
            [(e.name, e.why) for e in self.lapsed],
        )
        return hashlib.sha256(repr(effect).encode()).hexdigest() if any(effect) else ""


def match(reviews: Iterable[DecisionBatch], frame: pd.DataFrame, dataset: PreparedTable) -> RowDecisions:
    """Find each decision's row. Where two are about one row, the later holds."""
    class_of = cache(lambda name: class_named(name, dataset.classes))
    placed: list[tuple[Decision, int]] = []
    lost: list[tuple[Decision, Basis]] = []
    for review in (review for review in reviews if review.basis.target == dataset.target):
        rows = _rows_of(review, frame, dataset) if set(review.basis.columns) <= set(frame.columns) else {}
        placed += [(decision, rows[i]) for i, decision in enumerate(review.decisions) if i in rows]
        lost += [(decision, review.basis) for i, decision in enumerate(review.decisions) if i not in rows]
    actions, relabels, lapsed = dict[int, str](), {}, []
    for row, decision in {
        row: each for each, row in sorted(placed, key=lambda pair: pair[0].decided)
    }.items():
        if decision.decision != "relabel":
            actions[row] = decision.decision
        elif (label := class_of(decision.new_label)) < 0:
            lapsed.append(Lapsed(decision, NO_CLASS))
        elif label == dataset.labels[row]:
            actions[row] = "keep"
        else:
            actions[row], relabels[row] = "relabel", label
    return RowDecisions(actions, relabels, (*lapsed, *_why_lost(lost, frame, list(actions))))


def _rows_of(review: DecisionBatch, frame: pd.DataFrame, dataset: PreparedTable) -> dict[int, int]:
    """The row of each decision that has one. A decision is about one row, however many are equal to it."""
    index, alike = RowIndex(frame, review.basis), defaultdict(list)
    for i, decision in enumerate(review.decisions):
        alike[decision.key.cells, decision.key.label].append(i)
    rows: dict[int, int] = {}
    for (cells, label), own in alike.items():
        equal = index.rows(cells, label).tolist()
        free, carried_out = dict.fromkeys(equal), 0
        for i in sorted(
            own, key=lambda i: (review.decisions[i].decision == "keep", review.decisions[i].key.copy)
        ):
            key = review.decisions[i].key
            # Where copies have gone from the source, those were the ones to go: the rest must not follow them.
            if review.decisions[i].decision != "keep" and carried_out < key.copies - len(equal):
                carried_out += 1
            elif free:
                usual = equal[key.copy - 1] if key.copy <= len(equal) else -1
                rows[i] = usual if usual in free else next(iter(free))
                del free[rows[i]]
    taken = set(rows.values())
    for i, decision in enumerate(review.decisions):
        if i not in rows and decision.decision == "relabel":  # perhaps the source has been corrected
            same, label = index.rows(decision.key.cells), class_named(decision.new_label, dataset.classes)
            if corrected := set(same[dataset.labels[same] == label].tolist() if label >= 0 else ()) - taken:
                rows[i] = min(corrected)
                taken.add(rows[i])
    return rows


def _why_lost(
    lost: list[tuple[Decision, Basis]], frame: pd.DataFrame, decided: list[int]
) -> Iterator[Lapsed]:
    for basis in dict.fromkeys(basis for _, basis in lost):
        decisions = [decision for decision, own in lost if own is basis]
        whole = set(basis.columns) <= set(frame.columns)
        if not basis.id_column or basis.id_column not in frame:
            yield from (Lapsed(decision, UNKNOWN if whole else NO_COLUMN) for decision in decisions)
            continue
        ids, wanted = (
            cell_prints(frame[basis.id_column]),
            cell_prints(pd.Series([each.id for each in decisions])),
        )
        for decision, present, anew in zip(
            decisions, np.isin(wanted, ids), np.isin(wanted, ids[decided]), strict=True
        ):
            if not anew:
                yield Lapsed(decision, GONE if not present else CHANGED if whole else NO_COLUMN)


def decide(findings: Findings, matched: RowDecisions, dataset: PreparedTable) -> Findings:
    """Let the decisions override the automatic choice. It comes last, so that the verdict's veto leaves them be."""
    removed, reasons = (findings.rows[name].to_numpy(copy=True) for name in ("removed", "reason"))
    for row, action in matched.actions.items():
        removed[row] = action == "remove"
        said = _PAST.get(action) or f"A reviewer has relabelled it {dataset.classes[matched.relabels[row]]}."
        reasons[row] = said if pd.isna(reasons[row]) else f"{reasons[row]} {said}"
    return replace(
        findings,
        rows=findings.rows.assign(removed=removed, reason=pd.array(reasons, dtype="str")),
        decided=matched.actions,
        relabels=matched.relabels,
        notes=(*findings.notes, *_notes(matched)),
    )


def _notes(matched: RowDecisions) -> Iterator[str]:
    if actions := list(matched.actions.values()):
        yield (
            f"A reviewer's decisions override the automatic choice: {actions.count('keep'):,} kept, "
            f"{actions.count('remove'):,} removed, {actions.count('relabel'):,} relabelled. "
            "The verdict is on the automatic choice."
        )
    for why in dict.fromkeys(lapsed.why for lapsed in matched.lapsed):
        names = [lapsed.name for lapsed in matched.lapsed if lapsed.why == why]
        more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
        yield f"Decisions not applied, because {why}: {len(names):,} ({', '.join(names[:_NAMED])}{more})."
