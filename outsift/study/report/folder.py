"""The files that `study` writes."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from outsift.study.analysis import Tables
from outsift.study.ground_truth import GroundTruth
from outsift.study.report.charts import study_plots
from outsift.study.report.page import study_page
from outsift.study.report.summary import StudySummary

_USERS_TEXT = ["dataset", "without", "name", "source", "target"]


def write_study(folder: Path, summary: StudySummary, tables: Tables, truth: GroundTruth | None) -> None:
    """Write every file into `folder`, which exists and is empty."""
    frames = tables.filled() | {"datasets": pd.DataFrame(map(asdict, summary.datasets))}
    for name, frame in (frames | ({"ground_truth": truth.anomalies} if truth else {})).items():
        _inert(frame).to_csv(folder / f"{name}.csv", index=False, float_format="%.10g")
    plots = list(study_plots(summary, tables, truth))
    (folder / "plots").mkdir()
    for plot in plots:
        (folder / "plots" / f"{plot.name}.png").write_bytes(plot.picture)
    (folder / "report.html").write_bytes(study_page(summary, tables, truth, plots).encode())
    (folder / "summary.json").write_bytes(summary.to_json())


def _inert(frame: pd.DataFrame) -> pd.DataFrame:
    """A spreadsheet would run a name that starts like a formula. A leading apostrophe keeps it text."""
    columns = frame.columns.intersection(_USERS_TEXT)
    return frame.assign(
        **{name: frame[name].str.replace(r"^([=+@\t\r-])", r"'\1", regex=True) for name in columns}
    )
