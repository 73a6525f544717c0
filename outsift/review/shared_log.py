"""A table's decisions while they are being made, by this process and by others."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from outsift.config.clean import CleanConfig
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table
from outsift.review.decisions import Answer, Place, RowDecisions
from outsift.review.edited_rows import stored_edit
from outsift.review.keys import Key
from outsift.review.labels import stored_label
from outsift.review.ledger import (
    Decision,
    DecisionBatch,
    locked,
    merged,
    read_ledger,
    time_after,
    write_ledger,
)
from outsift.review.matcher import Matcher
from outsift.review.reviewing import SourceDecisions
from outsift.review.row_index import RowIndex
from outsift.review.stored import Stored, stored_decisions

_Stamp = tuple[int, ...]

_REMEDY = "This answer was not taken: give it again."


class SharedLog:
    """The files are the truth. They are read again whenever they have changed, and written under their lock.

    `file` is for a table without a source. With neither, the decisions live in memory. Not for several threads.
    """

    def __init__(
        self,
        table: Table,
        dataset: PreparedTable,
        config: CleanConfig,
        given: SourceDecisions,
        file: Path | None,
    ) -> None:
        self._table, self._dataset, self._config, self._given = table, dataset, config, given
        self._matcher, self._index = Matcher(table, dataset), RowIndex(table, given.origin.basis)
        self.typed = self._matcher.typed
        self._files = stored_decisions(table, config).files if config.source else (file,) if file else ()
        # What the run was handed reaches the file with the first answer.
        is_the_file = file is not None and file.resolve() == Path(config.decisions).expanduser().resolve()
        self._unstored = given.new if config.source else () if is_the_file else given.known
        self._by_place: dict[Place, list[Decision]] = {}
        self._stamps: list[_Stamp] | None = None
        self._stored, self._own, self._matched = Stored(), tuple[DecisionBatch, ...](), RowDecisions()

    @property
    def path(self) -> Path | None:
        return self._files[0] if self._files else None

    def current(self) -> RowDecisions:
        """The same object for as long as nothing has changed."""
        if (stamps := [stamp_of(file) for file in self._files]) != self._stamps:
            self._own = read_ledger(self.path) if self.path else ()
            self._stored = stored_decisions(self._table, self._config) if self._config.source else Stored()
            known = self._known()
            self._stamps, self._matched = stamps, self._matcher.match(known, self._stored.foreign)
            self._by_place = self._matcher.by_place(known)
        return self._matched

    def as_given(self) -> SourceDecisions:
        """The decisions as a new run would load them."""
        matched, known, origin = (
            replace(self.current(), notes=self._given.matched.notes),
            self._known(),
            self._given.origin,
        )
        if self._config.source:
            return replace(self._given, matched=matched, known=known, new=self._unstored)
        return replace(self._given, matched=matched, known=known, origin=replace(origin, earlier=known))

    def record(self, answers: Mapping[Place, Answer]) -> None:
        """Return once the answers are on the disk."""
        keys = self._index.keys([row for row, _ in answers])
        with self._writing():
            now = time_after([*self._stored.batches, *self._own, *self._unstored])
            new = {
                place: self._decision(key, place, answer, now)
                for key, (place, answer) in zip(keys, answers.items(), strict=True)
            }
            batch = DecisionBatch(self._given.origin.basis, tuple(new.values()))
            self._keep(merged([*self._own, *self._unstored, batch]))
            for place, decision in new.items():
                self._by_place.setdefault(place, []).append(decision)
            # Matching them all anew would take far longer.
            self._matched = self._matched.with_answers(answers)

    def withdraw(self, places: Collection[Place]) -> None:
        """Delete every decision on those rows and cells, from every file that holds one."""
        with self._writing():
            if not (
                gone := {decision.subject for place in places for decision in self._by_place.get(place, ())}
            ):
                return
            for file in set(self._stored.found) - {self.path}:
                if self._without(held := read_ledger(file), gone) != held:
                    with locked(file, _REMEDY):
                        write_ledger(file, self._without(read_ledger(file), gone))
            self._keep(self._without(merged([*self._own, *self._unstored]), gone))
            self._stored = replace(self._stored, batches=self._without(self._stored.batches, gone))
            self._matched = self._matched.with_answers(dict.fromkeys(places))

    def _decision(self, key: Key, place: Place, answer: Answer, now: str) -> Decision:
        (row, column), (action, value), cell = place, answer, None
        if column:
            cell = stored_edit(
                column, self.typed.cell(column, value.text), self._index.cell_print(row, column)
            )
        new_label, label = self._text(None if column else value), self._text(self._dataset.labels[row])
        return Decision(key, action, new_label, self._id(row), label, now, cell)

    def _without(
        self, batches: tuple[DecisionBatch, ...], gone: Collection[object]
    ) -> tuple[DecisionBatch, ...]:
        """Another sheet's decisions stay, even on an equal row."""
        foreign = {batch.basis for batch in self._stored.foreign}
        left = (
            batch
            if batch.basis in foreign
            else replace(batch, decisions=tuple(d for d in batch.decisions if d.subject not in gone))
            for batch in batches
        )
        return tuple(batch for batch in left if batch.decisions)

    def _known(self) -> tuple[DecisionBatch, ...]:
        foreign = {batch.basis for batch in self._stored.foreign}
        own = [batch for batch in self._own if batch.basis not in foreign]
        return merged([*self._stored.batches, *own, *self._unstored])

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with locked(self.path, _REMEDY) if self.path else nullcontext():
            self.current()
            yield

    def _keep(self, batches: tuple[DecisionBatch, ...]) -> None:
        if self.path and self._stamps:
            write_ledger(self.path, batches)
            self._own, self._unstored, self._stamps[0] = batches, (), stamp_of(self.path)
        else:
            self._unstored = batches

    def _id(self, row: int) -> str:
        ids = self._dataset.ids
        return "" if ids is None or pd.isna(ids[row]) else str(ids[row])

    def _text(self, label: Any) -> str:
        return "" if label is None else stored_label(label, self._dataset.kind)


def stamp_of(file: Path) -> _Stamp:
    """Changes whenever the file is replaced."""
    try:
        status = file.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns
