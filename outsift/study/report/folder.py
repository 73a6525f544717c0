"""The files that `study` writes."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from outsift.report.csv_file import write_csv
from outsift.study.analysis import Tables
from outsift.study.ground_truth import GroundTruth
from outsift.study.report.charts import study_plots
from outsift.study.report.page import study_page
from outsift.study.report.summary import StudySummary


def write_study(folder: Path, summary: StudySummary, tables: Tables, truth: GroundTruth | None) -> None:
    """Write every file into `folder`, which exists and is empty."""
    frames = tables.filled() | {"datasets": pd.DataFrame(map(asdict, summary.datasets))}
    for name, frame in (frames | ({"ground_truth": truth.anomalies} if truth else {})).items():
        write_csv(frame, folder / f"{name}.csv", float_format="%.10g")
    plots = list(study_plots(summary, tables, truth))
    (folder / "plots").mkdir()
    for plot in plots:
        (folder / "plots" / f"{plot.name}.svg").write_bytes(plot.svg.encode())
    (folder / "report.html").write_bytes(study_page(summary, tables, truth, plots).encode())
    (folder / "summary.json").write_bytes(summary.to_json())
