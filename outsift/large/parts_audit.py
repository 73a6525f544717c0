"""Judging every part against the sample, and what comes of that."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from outsift.batches.baseline import save_rows
from outsift.data.sources import load_table
from outsift.findings.flags import Findings
from outsift.inputs import RunInput, Whole
from outsift.large.cluster import judge_on_cluster
from outsift.large.gathering import copy_gathered, gather
from outsift.large.judging import Chunk, Judge, chunks_of
from outsift.large.totals import Totals
from outsift.large.workplace import Workplace
from outsift.large.worst import MOST_ROWS, gather_worst
from outsift.loop.review import Review
from outsift.pipeline import Outcome, run_pipeline
from outsift.report.audit import Audit
from outsift.report.history import Inputs
from outsift.report.page import report_page
from outsift.report.reopening import WORST, load_worst
from outsift.report.results import write_about
from outsift.report.summary import Summary, summarise
from outsift.review.decisions import decide
from outsift.steps import STARTS, Steps

logger = logging.getLogger(__name__)


def audit_parts(outcome: Outcome, whole: Whole, step: Steps, will_save: bool) -> "PartsAudit":
    """`outcome` is the sample's."""
    given, config = outcome.given, outcome.config
    judge = Judge.of(outcome, whole.parts)
    chunks = chunks_of(whole.parts, whole.sizes, len(given.table.frame))
    if given.reviewed.known:
        judge = step("find the decided rows", judge.with_decisions_in, chunks)
    facts = Inputs.of(given, config), judge.batch.usable.digest, judge.labels, judge.removes, judge.is_vetoed
    key = hashlib.sha256(repr(facts).encode()).hexdigest()
    work = Workplace(config.out if will_save else None, whole.parts.identity, key)
    try:
        step("judge the parts", _judge_all, judge, chunks, work, step)
        return PartsAudit(outcome, whole, judge, work, [work.folder(chunk) for chunk in chunks])
    except BaseException:
        work.leave()
        raise


def _judge_all(judge: Judge, chunks: list[Chunk], work: Workplace, step: Steps) -> None:
    left, n_rows = [own for own in chunks if not work.folder(own).exists()], sum(own.n_rows for own in chunks)
    if done := n_rows - sum(own.n_rows for own in left):
        logger.info("Resuming: %s of %s rows were judged by an earlier run.", f"{done:,}", f"{n_rows:,}")
    address, last = judge.config.scheduler, STARTS["write results"][0]
    for chunk in (
        judge_on_cluster(address, judge, left, work) if address and left else _here(judge, left, work)
    ):
        done += chunk.n_rows
        step.progress(last * done / n_rows, f"Judged {done:,} of {n_rows:,} rows")


def _here(judge: Judge, chunks: Sequence[Chunk], work: Workplace) -> Iterator[Chunk]:
    for chunk in chunks:
        work.fill(chunk, partial(judge.write, chunk))
        yield chunk


class PartsAudit(Audit):
    """`outcome` is the sample's. The whole table's rows are on disk, and are read when they are asked for."""

    def __init__(
        self, outcome: Outcome, whole: Whole, judge: Judge, work: Workplace, chunks: list[Path]
    ) -> None:
        self._work, self._chunks, self._baseline = work, chunks, judge.batch.baseline
        self._gathered: Path | None = None
        self._worst = gather_worst(chunks, outcome.given, judge.prepared, judge.placed)
        super().__init__(outcome, _summary(outcome, whole, chunks, *self._worst))

    def _follow_answers(self) -> None:
        """It takes another run to carry them into the parts."""

    @property
    def rows(self) -> pd.DataFrame:
        rows = pd.read_parquet(self._files / "rows.parquet")
        rows.attrs = {"columns": dict(self.summary.columns), "notes": list(self.notes)}
        return rows

    @property
    def cells(self) -> pd.DataFrame:
        cells = pd.read_parquet(self._files / "cells.parquet")
        return cells.sort_values("score", ascending=False, kind="stable", ignore_index=True)

    @property
    def cleaned(self) -> pd.DataFrame:
        return self._read("cleaned", self.summary.n_rows - self.summary.n_removed)

    @property
    def removed(self) -> pd.DataFrame:
        return self._read("removed", self.summary.n_removed)

    def _read(self, name: str, n_rows: int) -> pd.DataFrame:
        if not n_rows:
            return self._outcome.given.table.frame[:0]
        return load_table(str(self._files / name), self._outcome.config).frame

    @property
    def _files(self) -> Path:
        if self._gathered is None:
            self._temporary = TemporaryDirectory(prefix="outsift-")
            gather(self._chunks, Path(self._temporary.name))
            self._gathered = Path(self._temporary.name)
        return self._gathered

    def review(self, file: str | PathLike[str] | None = None, *, background: bool = False) -> Review:
        """Of the worst rows, whose positions count among themselves. The next run applies the answers."""
        if self._review is None:
            config = self._outcome.config
            given = load_worst(config, self._baseline, self.summary, self._worst_rows)
            self._review = Review(run_pipeline(given, config))
        return super().review(file, background=background)

    def save(self, folder: str | PathLike[str] = "", *, own_folder: bool = False) -> Path:
        saved = super().save(folder, own_folder=own_folder)
        self._work.delete()
        self._gathered = self._gathered or saved
        return saved

    def _write(self, folder: Path, summary: Summary) -> None:
        if self._gathered:
            copy_gathered(self._gathered, folder)
        else:
            gather(self._chunks, folder)
        save_rows(self._worst_rows, folder / WORST, index=True)
        write_about(folder, self._outcome, summary, self._worst)

    @property
    def _worst_rows(self) -> pd.DataFrame:
        return self._worst[0].table.frame.set_axis(self._worst[0].dataset.index)

    def _page(self) -> str:
        return report_page(self._outcome, self.summary, self._worst)


def _summary(outcome: Outcome, whole: Whole, chunks: list[Path], worst: RunInput, found: Findings) -> Summary:
    summary = sum(map(Totals.load, chunks), Totals()).laid_over(summarise(outcome))
    of_sample, of_all = (
        decide(replace(findings, notes=()), given.reviewed.matched, given.dataset).notes
        for given, findings in ((outcome.given, outcome.findings), (worst, found))
    )
    how = (
        f"The table was judged part by part. The roles, the plots, the verdict and the figures in the other notes "
        f"are from a sample of {len(outcome.given.table.frame):,} rows. "
        f"The sheet and the review have the {MOST_ROWS:,} worst rows at most, and those with the surest wrong cells."
    )
    return replace(
        summary,
        n_parts=len(whole.sizes),
        n_lapsed=len(worst.reviewed.matched.lapsed),
        notes=(*(own for own in summary.notes if own not in of_sample), how, *of_all),
        suffix="/",
        decisions_file=str(worst.reviewed.path or "") if worst.reviewed.known else "",
    )
