"""The files that `clean` writes."""

from collections.abc import Callable
from dataclasses import replace
from operator import call
from pathlib import Path

import numpy as np

from outsift.batches.baseline import save_rows
from outsift.config.passwords import is_url
from outsift.findings.flags import Findings
from outsift.inputs import RunInput
from outsift.pipeline import Outcome
from outsift.report.attached_file import save_attached
from outsift.report.csv_file import write_csv
from outsift.report.page import report_page
from outsift.report.reopening import DECISIONS, QUERIED
from outsift.report.sheet import review_sheet
from outsift.report.summary import Summary, summarise
from outsift.review.changes import ChangedTable
from outsift.review.ledger import write_ledger
from outsift.threads import in_threads

TEST_FOLDER = "test"


def write_results(folder: Path, outcome: Outcome, summary: Summary) -> None:
    """Write every file into `folder`, which exists and is empty."""
    given, findings = outcome.given, outcome.findings
    write_about(
        folder,
        outcome,
        summary,
        (given, findings),
        lambda: _write_table(folder, outcome),
        lambda: save_rows(findings.rows, folder / "rows.parquet"),
        lambda: save_rows(findings.cells, folder / "cells.parquet"),
    )


def write_about(
    folder: Path,
    outcome: Outcome,
    summary: Summary,
    listed: tuple[RunInput, Findings],
    *beside: Callable[[], object],
) -> None:
    """The files whose size does not grow with the table's. The sheet and the page show rows of `listed`.

    `beside` write the others meanwhile.
    """
    writers = (
        lambda: (folder / "review.xlsx").write_bytes(review_sheet(*listed)),
        *beside,
        lambda: (folder / "report.html").write_text(report_page(outcome, summary, listed), encoding="utf-8"),
        lambda: outcome.baseline.save(folder),  # last, since it and the sheet take the most memory
    )
    in_threads(call, writers)
    if tested := outcome.test:
        write_csv(tested.shared, folder / "shared_rows.csv")
        (folder / TEST_FOLDER).mkdir()
        own = replace(summarise(tested.outcome), folder=str(Path(summary.folder, TEST_FOLDER)))
        write_results(folder / TEST_FOLDER, tested.outcome, own)
    (folder / "summary.json").write_bytes(summary.to_json())


def _write_table(folder: Path, outcome: Outcome) -> None:
    """What the user gave, and what a reviewer has made of it."""
    given = outcome.given
    changed = ChangedTable(given.table, given.dataset, outcome.findings)
    changed.write(folder, in_memory=not given.reviewed.path)
    if changed.changes:
        write_csv(changed.listing(), folder / "changes.csv")
    if not given.reviewed.path and given.reviewed.known:
        write_ledger(folder / DECISIONS, given.reviewed.known)
    save_attached(given.attached, len(given.table.frame), folder)
    if is_url(outcome.config.source):
        given.table.original.write(folder / QUERIED, np.arange(len(given.table.frame)))
