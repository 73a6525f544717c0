"""Judging a few parts against the sample, and writing what comes of them."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from outsift.batches.baseline import save_rows
from outsift.batches.reading import Batch, prepared_like
from outsift.batches.yardstick import Yardstick
from outsift.config.clean import CleanConfig, Labels
from outsift.data.prepared import PreparedTable
from outsift.data.sources.formats.new_cells import Changes, NewCell
from outsift.data.sources.frames import FrameRows
from outsift.data.sources.parts import Part, Parts
from outsift.data.sources.parts.stacking import stack
from outsift.data.sources.table import Table
from outsift.errors import OutsiftError
from outsift.findings.flags import Findings
from outsift.inputs import RunInput
from outsift.large.decided import Placed
from outsift.large.totals import Totals
from outsift.large.worst import write_worst
from outsift.pipeline import Outcome, finish
from outsift.report.summary import summarise
from outsift.review.changes import ChangedTable
from outsift.review.decisions import RowDecisions, decide
from outsift.review.reviewing import SourceDecisions
from outsift.steps import PLAIN_CALLS


@dataclass(frozen=True)
class Chunk:
    """Neighbouring parts that are judged together, since each judging has a fixed cost."""

    start: int  # its first row's position in the whole table
    parts: tuple[tuple[Part, int], ...]  # each with its number of rows

    @property
    def n_rows(self) -> int:
        return sum(size for _, size in self.parts)


def chunks_of(parts: Parts, sizes: tuple[int, ...], least: int) -> list[Chunk]:
    """All but the last have `least` rows or more."""
    chunks, start, own, n_rows = [], 0, list[tuple[Part, int]](), 0
    for part, size in zip(parts.parts, sizes, strict=True):
        own += [(part, size)] * bool(size)
        if (n_rows := n_rows + size) >= least:
            chunks.append(Chunk(start, tuple(own)))
            start, own, n_rows = start + n_rows, [], 0
    return chunks + [Chunk(start, tuple(own))] * bool(own)


@dataclass(frozen=True)
class Judge:
    """All that a worker needs. Whether rows go is settled once, on the sample, so that no part differs."""

    parts: Parts
    config: CleanConfig
    batch: Batch
    reviewed: SourceDecisions
    labels: Labels
    removes: bool
    is_vetoed: bool
    placed: Placed = field(default_factory=Placed)

    @classmethod
    def of(cls, outcome: Outcome, parts: Parts) -> "Judge":
        given, reference = outcome.given, outcome.reference
        batch = given.batch or Batch(outcome.baseline, outcome.baseline)
        reviewed = replace(given.reviewed, matched=RowDecisions())
        is_vetoed = outcome.evaluation.verdict == "hurts" and outcome.config.remove == "auto"
        return cls(parts, outcome.config, batch, reviewed, reference.labels, reference.removes, is_vetoed)

    def with_decisions_in(self, chunks: Sequence[Chunk]) -> "Judge":
        """It reads every part."""
        parts = (self._read(part, size) for chunk in chunks for part, size in chunk.parts)
        return replace(self, placed=Placed.find(self.reviewed.known, parts, self.prepared))

    def fitted(self) -> "Judge":
        _ = self._yardstick
        return self

    @cached_property
    def _yardstick(self) -> Yardstick:
        return Yardstick.fit(self.batch.usable, True, self.config, PLAIN_CALLS)

    @cached_property
    def _without_labels(self) -> Yardstick:
        return Yardstick.fit(self.batch.usable, False, self.config, PLAIN_CALLS)

    def write(self, chunk: Chunk, folder: Path) -> None:
        """`cleaned` and `removed` hold a file for each part. In the other files, rows count over the whole table."""
        gc.collect()  # the chunk before is held by a few cycles, too few objects to set the collector off
        tables = [self._read(part, size) for part, size in chunk.parts]
        outcome = self._judged(tables, chunk.start)
        totals, changes, pieces, at = Totals(), [], [], 0
        for (part, size), table in zip(chunk.parts, tables, strict=True):
            dataset = outcome.given.dataset if len(tables) == 1 else self.prepared(table.frame)
            own = self._decided(outcome, table, dataset, slice(at, at + size), chunk.start)
            changed = _write_part(folder, part, own)
            changes += [_moved(changed.listing(), chunk.start + at)] if changed.changes else []
            totals += Totals.of(summarise(own), dataset.labels, own.findings)
            pieces.append((at, own.findings))
            at += size
        found = _joined(pieces)
        save_rows(_moved(found.rows, chunk.start), folder / "rows.parquet")
        save_rows(_moved(found.cells, chunk.start), folder / "cells.parquet")
        write_worst(folder, outcome.given.table.frame, found, chunk.start)
        if changes:
            save_rows(pd.concat(changes), folder / "changes.parquet")
        totals.with_held(summarise(outcome).n_held).save(folder)

    def prepared(self, frame: pd.DataFrame) -> PreparedTable:
        return prepared_like(self.batch.usable.dataset, frame)

    def _read(self, part: Part, size: int) -> Table:
        if (table := self.parts.read(part)) is None or len(table.frame) != size:
            raise OutsiftError(f"The part {part.file} has changed during the run. Run again.")
        return table

    def _judged(self, tables: list[Table], start: int) -> Outcome:
        table = tables[0]
        if len(tables) > 1:
            frame = stack([own.frame for own in tables])
            table = replace(table, frame=frame, original=FrameRows(frame))
        dataset = replace(
            self.prepared(table.frame), index=pd.RangeIndex(start + 1, start + len(table.frame) + 1)
        )
        has_labels = bool(dataset.target) == bool(self.batch.usable.dataset.target)
        yardstick = self._yardstick if has_labels else self._without_labels
        fitted = yardstick.judge(table, dataset, self.batch, False, PLAIN_CALLS)
        if has_labels:
            fitted = replace(
                fitted, reference=replace(fitted.reference, labels=self.labels, removes=self.removes)
            )
        outcome = finish(RunInput(table, dataset, self.reviewed, self.batch), self.config, fitted)
        return replace(outcome, findings=outcome.findings.keeping_all("")) if self.is_vetoed else outcome

    def _decided(
        self, outcome: Outcome, table: Table, dataset: PreparedTable, some: slice, start: int
    ) -> Outcome:
        """One part's share of the outcome of the chunk at `start`, with the reviewer's decisions on its rows."""
        found = outcome.findings
        cells = found.cells[found.cells["row"].between(some.start, some.stop - 1)]
        rows, cells = (_moved(own, -some.start).reset_index(drop=True) for own in (found.rows[some], cells))
        found = replace(found, rows=rows, cells=cells, rivals=found.rivals[some])
        if self.reviewed.known:
            positions = pd.RangeIndex(some.start, some.stop) + start
            found = decide(found, self.placed.within(table, dataset, positions), dataset)
        return replace(outcome, given=replace(outcome.given, table=table, dataset=dataset), findings=found)


class _ChangedPart(ChangedTable):
    """A part may have no row of the class that a reviewer has given, whose cell it could copy."""

    @cached_property
    def changes(self) -> Changes:
        relabels, dataset = self.findings.relabels, self.dataset
        lacking = {
            row: label for row, label in relabels.items() if dataset.classes and label not in dataset.labels
        }
        others = replace(
            self.findings, relabels={row: own for row, own in relabels.items() if row not in lacking}
        )
        names = {row: dataset.classes[label] for row, label in lacking.items()}
        spelt = {
            (row, dataset.target): NewCell(str(own), None if isinstance(own, str | bool) else own)
            for row, own in names.items()
        }
        return {**ChangedTable(self.table, dataset, others).changes, **spelt}


def _write_part(folder: Path, part: Part, outcome: Outcome) -> ChangedTable:
    original, removed = outcome.given.table.original, outcome.findings.rows["removed"].to_numpy()
    changed = _ChangedPart(outcome.given.table, outcome.given.dataset, outcome.findings)
    name = part.name if part.name.lower().endswith(original.suffix) else part.name + original.suffix
    for kind, rows, changes in (("cleaned", ~removed, changed.changes), ("removed", removed, {})):
        (folder / kind / name).parent.mkdir(parents=True, exist_ok=True)
        original.write(folder / kind / name, np.flatnonzero(rows), changes)
    return changed


def _moved(found: pd.DataFrame, by: int) -> pd.DataFrame:
    return found.assign(row=found["row"] + by)


def _joined(pieces: list[tuple[int, Findings]]) -> Findings:
    """Each piece comes with its first row's place. Any row that a reviewer has touched counts as decided."""
    return Findings(
        pd.concat([_moved(own.rows, at) for at, own in pieces], ignore_index=True),
        np.concatenate([own.rivals for _, own in pieces]),
        pd.concat([_moved(own.cells, at) for at, own in pieces], ignore_index=True),
        {at + row: "" for at, own in pieces for row in (*own.decided, *(row for row, _ in own.edits))},
    )
