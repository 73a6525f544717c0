"""The files that `clean` writes."""

from pathlib import Path

import numpy as np
import pandas as pd

from outsift.data.labelled_rows import LabelledRows
from outsift.data.sources.frames import storable
from outsift.findings.flags import Findings
from outsift.inputs import RunInput
from outsift.report.csv_file import write_csv
from outsift.report.page import report_page
from outsift.report.reopening import DECISIONS
from outsift.report.sheet import review_sheet
from outsift.report.summary import Summary
from outsift.review.ledger import write_ledger


def write_results(
    folder: Path, loaded: RunInput, data: LabelledRows, findings: Findings, summary: Summary
) -> None:
    """Write every file into `folder`, which exists and is empty."""
    original, removed = loaded.table.original, findings.rows["removed"].to_numpy()
    models = {label: _usual_spelling(loaded, label) for label in set(findings.relabels.values())}
    relabels = {row: models[label] for row, label in sorted(findings.relabels.items())}
    for name, rows, changed in (("cleaned", ~removed, relabels), ("removed", removed, {})):
        original.write(
            folder / f"{name}{original.suffix}", np.flatnonzero(rows), loaded.dataset.target, changed
        )
    if relabels:
        write_csv(_changes(loaded, findings, relabels), folder / "changes.csv")
    if not loaded.reviewed.path and loaded.reviewed.known:
        write_ledger(folder / DECISIONS, loaded.reviewed.known)
    named = {name: storable(findings.rows[name]) for name in ("id", "label", "suggested_label")}
    findings.rows.assign(**named).to_parquet(folder / "rows.parquet", index=False)
    findings.cells.assign(id=storable(findings.cells["id"])).to_parquet(folder / "cells.parquet", index=False)
    (folder / "review.xlsx").write_bytes(review_sheet(loaded, findings))
    (folder / "report.html").write_text(report_page(loaded, data, findings, summary), encoding="utf-8")
    (folder / "summary.json").write_bytes(summary.to_json())


def _usual_spelling(loaded: RunInput, label: int) -> int:
    """A row whose label is written as that class most often is."""
    rows = np.flatnonzero(loaded.dataset.labels == label)
    spellings = pd.factorize(loaded.table.frame[loaded.dataset.target].iloc[rows])[0]
    return int(rows[np.argmax(spellings == np.bincount(spellings).argmax())])


def _changes(loaded: RunInput, findings: Findings, relabels: dict[int, int]) -> pd.DataFrame:
    rows, models = np.array(list(relabels.items())).T
    old, new = (
        loaded.table.original.cells(some)[loaded.dataset.target].to_numpy() for some in (rows, models)
    )
    return findings.rows[["row", "id"]].iloc[rows].assign(old_label=old, new_label=new)
