"""`result.review()`, and the engine of the review page."""

import logging
import threading
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, islice
from numbers import Integral
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from outsift.config.clean import CleanConfig
from outsift.data.sources.source import Source
from outsift.errors import InputError
from outsift.loop.checking import Rows, Said, action, checked, positions
from outsift.loop.outlook import BATCH, Forecaster, Outlook, Remaining
from outsift.loop.views import RowView, Viewer
from outsift.pipeline import Outcome, run_pipeline
from outsift.review.decisions import Answer, Place, RowDecisions
from outsift.review.shared_log import SharedLog, stamp_of

logger = logging.getLogger(__name__)

_PREPARED = 5 * BATCH  # rows that are explained before anyone asks for them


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
        self._log = SharedLog(given.table, given.dataset, outcome.config, given.reviewed, file)
        self._dataset, self.typed, self._forecaster = given.dataset, self._log.typed, Forecaster(outcome)
        self._viewer = Viewer(outcome, self.typed)
        self._source = Source.parse(self.config.source).path if self.config.source else None
        self._source_stamp = self._source and stamp_of(self._source)
        self._lock, self._skipped = threading.RLock(), dict[int, None]()
        # For each call that answers, what was there before.
        self._history: list[dict[Place, Answer | None]] = []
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
            order, decided = self._outlook().order, self._forecaster.closed(self.decisions)
            fresh = (row for row in map(int, order) if row not in self._skipped)
            return list(islice((row for row in chain(fresh, self._skipped) if row not in decided), int(n)))

    def decide(self, rows: Rows, decision: str, label: Any = None) -> None:
        """Keep, remove or relabel one row or many. The answer is in the decisions file when this returns."""
        self.decide_each(dict.fromkeys(self._positions(rows), (decision, label)))

    def decide_each(self, answers: Mapping[int, tuple[str, Any]]) -> None:
        """A decision and a label, or None, for each row."""
        self.take({(row, ""): (action(decision), label) for row, (decision, label) in answers.items()})

    def edit(self, rows: Rows, column: Any, value: Any) -> None:
        """Put a value in one column of one row or many; None empties it. Text is read as the column's cells are."""
        self.take(
            dict.fromkeys(((row, self._column(column)) for row in self._positions(rows)), ("edit", value))
        )

    def accept(self, rows: Rows, column: Any = None) -> None:
        """Take all of the rows' `suggestions`, or only those for one column."""
        offers = self.suggestions(rows)
        if column is not None:
            name = self._column(column)
            offers = {row: {name: own[name]} if name in own else {} for row, own in offers.items()}
        if lacking := [row for row, own in offers.items() if not own]:
            raise InputError(f"There is no such suggestion for row {lacking[0]}. Give the value with `edit`.")
        self.take({(row, name): ("edit", text) for row, own in offers.items() for name, text in own.items()})

    def take(self, said: Mapping[Place, Said]) -> None:
        """Answers on rows and cells. All are taken or none, and one `undo` takes them back."""
        if answers := checked(said, self._dataset, self.typed):
            with self._lock:
                now = self.decisions
                before = {place: now.answer(place) for place in answers}
                self._store(answers)
                self._history.append(before)

    def undo(self, rows: Rows | None = None) -> list[int]:
        """Withdraw the decisions and edits on `rows`, or else take back this review's last answer. Returns the rows."""
        with self._lock:
            if rows is None:
                before = self._history[-1] if self._history else {}
            else:
                wanted = dict.fromkeys(self._positions(rows))
                edited = (place for place in self.decisions.edits if place[0] in wanted)
                before = dict.fromkeys([*((row, "") for row in wanted), *edited])
            self._store(before)
            if rows is None:
                del self._history[-1:]
            return list(dict.fromkeys(row for row, _ in before))

    def skip(self, rows: Rows) -> None:
        """Send rows to the end of the queue. That is no answer, and is not stored."""
        with self._lock:
            for row in self._positions(rows):
                self._skipped[row] = self._skipped.pop(row, None)

    def remaining(self) -> Remaining:
        """How many wrong labels or values, or without a target faulty rows, are probably among the undecided."""
        with self._lock:
            return self._outlook().remaining(self._forecaster.closed(self.decisions).keys(), self.next(BATCH))

    def show(self, row: int) -> RowView:
        """All that a person needs to decide on any one row."""
        return self._viewer.view(self._positions([row])[0], self._outlook(), self.decisions)

    def suggestions(self, rows: Rows) -> dict[int, dict[str, str]]:
        """For each row, by column, the text that `accept` would put there."""
        return self._viewer.suggestions(self._positions(rows), self._outlook(), self.decisions)

    def cells(self, rows: Rows) -> pd.DataFrame:
        """The rows as the text that the source has, in the order given and indexed by position."""
        wanted = np.array(self._positions(rows), dtype=np.int64)
        ascending = np.unique(wanted)
        return self.outcome.given.table.original.cells(ascending).set_axis(ascending).loc[wanted]

    def overview(self) -> pd.DataFrame:
        """For each row: `row`, `id`, `label`, `kind`, `p_wrong`, `suggestion`, `decision`, `new_label`, `n_edits`."""
        return self._viewer.overview(self._outlook(), self.decisions)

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
            coming = (row for row in map(int, outlook.order) if row not in outlook.closed)
            self._viewer.prepare(list(islice(coming, _PREPARED + len(self._skipped))))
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

    def _store(self, answers: Mapping[Place, Answer | None]) -> None:
        if withdrawn := [place for place, answer in answers.items() if answer is None]:
            self._log.withdraw(withdrawn)
        if given := {place: answer for place, answer in answers.items() if answer}:
            self._log.record(given)
        for row, _ in answers:
            self._skipped.pop(row, None)
        self._wake()

    def _positions(self, rows: Rows) -> list[int]:
        return positions(rows, len(self._dataset.labels))

    def _column(self, name: Any) -> str:
        return self.typed.column(str(name))
