"""The files that `clean` writes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from outsift.config.passwords import is_url
from outsift.data.sources.frames import storable
from outsift.findings.flags import Findings
from outsift.inputs import RunInput
from outsift.pipeline import Outcome
from outsift.report.csv_file import write_csv
from outsift.report.page import report_page
from outsift.report.reopening import DECISIONS, QUERIED
from outsift.report.sheet import review_sheet
from outsift.report.summary import Summary, summarise
from outsift.review.changes import ChangedTable
from outsift.review.ledger import write_ledger

TEST_FOLDER = "test"


def write_results(folder: Path, outcome: Outcome, summary: Summary) -> None:
    """Write every file into `folder`, which exists and is empty."""
    given, findings = outcome.given, outcome.findings
    changed = ChangedTable(given.table, given.dataset, findings)
    changed.write(folder, in_memory=not given.reviewed.path)
    if changed.changes:
        write_csv(changed.listing(), folder / "changes.csv")
    if not given.reviewed.path and given.reviewed.known:
        write_ledger(folder / DECISIONS, given.reviewed.known)
    write_parquet(findings.rows, folder / "rows.parquet")
    write_parquet(findings.cells, folder / "cells.parquet")
    if is_url(outcome.config.source):
        given.table.original.write(folder / QUERIED, np.arange(len(findings.rows)))
    write_about(folder, outcome, summary, (given, findings))


def write_about(folder: Path, outcome: Outcome, summary: Summary, listed: tuple[RunInput, Findings]) -> None:
    """The files whose size does not grow with the table's. The sheet and the page show rows of `listed`."""
    outcome.baseline.save(folder)
    if tested := outcome.test:
        write_csv(tested.shared, folder / "shared_rows.csv")
        (folder / TEST_FOLDER).mkdir()
        own = replace(summarise(tested.outcome), folder=str(Path(summary.folder, TEST_FOLDER)))
        write_results(folder / TEST_FOLDER, tested.outcome, own)
    (folder / "review.xlsx").write_bytes(review_sheet(*listed))
    (folder / "report.html").write_text(report_page(outcome, summary, listed), encoding="utf-8")
    (folder / "summary.json").write_bytes(summary.to_json())


def write_parquet(found: pd.DataFrame, path: Path) -> None:
    """Rows or cells. Only the user's ids and labels can be of a type that Parquet lacks."""
    named = {name: storable(found[name]) for name in ("id", "label", "suggested_label") if name in found}
    found.assign(**named).to_parquet(path, index=False)
