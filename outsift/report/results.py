"""The files that `clean` writes."""

from pathlib import Path

import numpy as np

from outsift.cleaning.findings import Findings
from outsift.data.dataset import Dataset
from outsift.data.table import Table
from outsift.report.summary import Summary


def write_results(folder: Path, table: Table, dataset: Dataset, findings: Findings, summary: Summary) -> None:
    """Write every file into `folder`, which exists and is empty."""
    removed = findings.rows["removed"].to_numpy()
    for name, rows in (("cleaned", ~removed), ("removed", removed)):
        table.original.write(
            folder / f"{name}{table.original.suffix}", np.flatnonzero(rows), dataset.target, {}
        )
    findings.rows.to_parquet(folder / "rows.parquet", index=False)
    (folder / "summary.json").write_bytes(summary.to_json())
