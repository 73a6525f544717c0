"""`result.review()`, and the engine of the review page."""

import logging
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, islice
from numbers import Integral
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from outsift.config.clean import CleanConfig
from outsift.data.names import listing
from outsift.data.sources.source import Source
from outsift.errors import InputError
from outsift.loop.outlook import BATCH, Forecaster, Outlook, Remaining
from outsift.loop.views import RowView, Viewer
from outsift.pipeline import Outcome, run_pipeline
from outsift.review.decisions import RowDecisions
from outsift.review.labels import label_from
from outsift.review.ledger import Action
from outsift.review.review_sheet import ACTIONS
from outsift.review.shared_log import Answer, SharedLog, stamp_of

logger = logging.getLogger(__name__)

_PREPARED = 5 * BATCH  # rows that are explained before anyone asks for them

Rows = int | Iterable[int]


class Review:
    """Offers the most useful rows, stores each answer and learns from it. Rows are positions from 0.

    It learns when it is next asked. With `background`, a thread does so meanwhile, and no call waits for it.
    Any thread may call any method.
    """

    def __init__(
        self,
        outcome: Outcome,
        file: Path | None = None,
        *,
        background: bool = False,
        config: CleanConfig | None = None,
    ) -> None:
        """`config` is for `applied`, where it differs from the outcome's."""
        self.outcome, self.config = outcome, config or outcome.config
        given = outcome.given
        self._dataset, self._viewer, self._forecaster = given.dataset, Viewer(outcome), Forecaster(outcome)
        self._log = SharedLog(given.table, given.dataset, outcome.config, given.reviewed, file)
        self._source = Source.parse(self.config.source).path if self.config.source else None
        self._source_stamp = self._source and stamp_of(self._source)
        self._lock, self._skipped = threading.RLock(), dict[int, None]()
        self._history: list[
            dict[int, Answer | None]
        ] = []  # for each call of `decide`, what its rows had before
        self.background, self._worker = background, cast(threading.Thread | None, None)
        self._learnt = self._learn(self._log.current())

    @property
    def classes(self) -> tuple[Any, ...]:
        return self._dataset.classes

    @property
    def file(self) -> Path | None:
        """Where the answers go. None for a table in memory that was given no file."""
        return self._log.path

    @property
    def decisions(self) -> RowDecisions:
        """Every decision that holds now, whoever made it."""
        with self._lock:
            return self._log.current()

    @property
    def is_learning(self) -> bool:
        """Whether the background thread has answers to catch up with."""
        return self._worker is not None

    def next(self, n: int = BATCH) -> list[int]:
        """The `n` most useful undecided rows. Skipped ones come last."""
        if not isinstance(n, Integral) or n < 0:
            raise InputError(f"n is {n!r}. Give the number of rows to review, such as {BATCH}.")
        with self._lock:
            order, decided = self._outlook().order, self.decisions.actions
            fresh = (row for row in map(int, order) if row not in self._skipped)
            return list(islice((row for row in chain(fresh, self._skipped) if row not in decided), int(n)))

    def decide(self, rows: Rows, decision: str, label: Any = None) -> None:
        """Keep, remove or relabel one row or many. The answer is in the decisions file when this returns."""
        self.decide_each(dict.fromkeys(self._positions(rows), (decision, label)))

    def decide_each(self, answers: Mapping[int, tuple[str, Any]]) -> None:
        """A decision and a label, or None, for each row. All are taken or none, and one `undo` takes them back."""
        checked = {pair: self._checked(*pair) for pair in set(answers.values())}
        taken = dict(zip(self._positions(answers), map(checked.__getitem__, answers.values()), strict=True))
        for row, (_, label) in taken.items():
            if label == self._dataset.labels[row]:
                taken[row] = "keep", None
        with self._lock:
            now = self.decisions
            before = {
                row: (cast(Action, now.actions[row]), now.relabels.get(row)) if row in now.actions else None
                for row in taken
            }
            if taken:
                self._log.record(taken)
                self._history.append(before)
                self._wake()

    def undo(self, rows: Rows | None = None) -> list[int]:
        """Withdraw the decisions on `rows`, or else take back this review's last `decide`. Returns the rows."""
        with self._lock:
            last = self._history[-1] if self._history else {}
            before = last if rows is None else dict.fromkeys(self._positions(rows))
            if undecided := [row for row, old in before.items() if old is None]:
                self._log.withdraw(undecided)
            if earlier := {row: old for row, old in before.items() if old}:
                self._log.record(earlier)
            if rows is None:
                del self._history[-1:]
            for row in before:
                self._skipped.pop(row, None)
            self._wake()
            return list(before)

    def skip(self, rows: Rows) -> None:
        """Send rows to the end of the queue. That is no answer, and is not stored."""
        with self._lock:
            for row in self._positions(rows):
                self._skipped[row] = self._skipped.pop(row, None)

    def remaining(self) -> Remaining:
        """How many wrong labels are probably among the undecided rows."""
        with self._lock:
            return self._outlook().remaining(self.decisions, self.next(BATCH))

    def show(self, row: int) -> RowView:
        """All that a person needs to decide on any one row."""
        (view,), outlook, now = self._viewer.views(self._positions([row])), self._outlook(), self.decisions
        kind, chance = self._dataset.kind, float(outlook.p_wrong[row])
        return replace(
            view,
            suggestion=kind.text(outlook.rival[row]),
            p_wrong=None if np.isnan(chance) else chance,
            decision=now.actions.get(row, ""),
            new_label=kind.text(now.relabels.get(row, kind.blank)),
        )

    def cells(self, rows: Rows) -> pd.DataFrame:
        """The rows as the text that the source has, in the order given and indexed by position."""
        wanted = np.array(self._positions(rows), dtype=np.int64)
        ascending = np.unique(wanted)
        return self.outcome.given.table.original.cells(ascending).set_axis(ascending).loc[wanted]

    def overview(self) -> pd.DataFrame:
        """A line for each row: `row`, `id`, `label`, `kind`, `p_wrong`, `suggestion`, `decision` and `new_label`."""
        outlook, now, found = self._outlook(), self.decisions, self.outcome.flags.rows
        names = pd.array([*map(str, self.classes), ""], dtype="str")
        decision, new = np.full(len(found), len(ACTIONS)), np.full(len(found), -1)
        decision[list(now.actions)] = [ACTIONS.index(action) for action in now.actions.values()]
        new[list(now.relabels)] = list(now.relabels.values())
        return found[["row"]].assign(
            id=found["id"].astype("str").fillna(""),
            label=names[self._dataset.labels],
            kind=found["kind"].fillna(""),
            p_wrong=outlook.p_wrong,
            suggestion=names[outlook.rival],
            decision=pd.array([*ACTIONS, ""], dtype="str")[decision],
            new_label=names[new],
        )

    def source_warning(self) -> str:
        """A sentence if the source's file was written to or has gone since the review began, else ""."""
        if self._source is None or (stamp := stamp_of(self._source)) == self._source_stamp:
            return ""
        return (
            f"{self._source.name} {'has changed' if stamp else 'has gone'} since this review began. "
            "The rows shown are the earlier ones, and an answer holds for a row that is still as it was."
        )

    def applied(self) -> Outcome:
        """What a new run of the same table would give, with the decisions as they are now."""
        with self._lock:
            given = replace(self.outcome.given, reviewed=self._log.as_given())
        return run_pipeline(given, self.config, models=self.outcome.models, earlier=self.outcome)

    def close(self) -> None:
        """Wait for the background thread. From now on, the review learns when it is asked."""
        with self._lock:
            self.background, worker = False, self._worker
        if worker:
            worker.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _outlook(self) -> Outlook:
        with self._lock:
            if self.background:
                self._wake()
            elif self._learnt.decisions is not self.decisions:
                self._learnt = self._learn(self.decisions)
            return self._learnt

    def _learn(self, decisions: RowDecisions) -> Outlook:
        outlook = self._forecaster.outlook(decisions)
        if self.background:
            coming = (row for row in map(int, outlook.order) if row not in decisions.actions)
            self._viewer.views(list(islice(coming, _PREPARED + len(self._skipped))))
        return outlook

    def _wake(self) -> None:
        if self.background and not self._worker and self._learnt.decisions is not self.decisions:
            self._worker = threading.Thread(target=self._catch_up, name="outsift-review", daemon=True)
            self._worker.start()

    def _catch_up(self) -> None:
        try:
            while True:
                with self._lock:
                    if (decisions := self.decisions) is self._learnt.decisions or not self.background:
                        self._worker = None
                        return
                self._learnt = self._learn(decisions)
        except Exception:
            logger.exception("The review could not learn from the last answers. The queue keeps its order.")
            self._worker = None

    def _checked(self, decision: str, label: Any) -> Answer:
        if decision not in ACTIONS:
            raise InputError(f"The decision is {decision!r}. Choose keep, remove or relabel.")
        if decision != "relabel":
            if label is not None:
                raise InputError(
                    f"The decision is {decision}, but there is a new label, {label!r}. Choose relabel."
                )
            return cast(Action, decision), None
        if label is None or (code := label_from(str(label), self._dataset.kind)) is None:
            raise InputError(
                f"The new label is {label!r}, which is not a class of {self._dataset.target!r}. "
                f"Choose one of {listing(self.classes)}."
            )
        return "relabel", code

    def _positions(self, rows: Rows) -> list[int]:
        given, n = list(rows) if isinstance(rows, Iterable) else [rows], len(self._dataset.labels)
        for row in given:
            if not isinstance(row, Integral) or isinstance(row, bool) or not 0 <= row < n:
                raise InputError(
                    f"There is no row {row!r}. Give positions from 0 to {n - 1:,}, as `next` does."
                )
        return [int(row) for row in given]
