"""The steps of `clean` that write: the results folder and the MLflow run."""

import shutil
from pathlib import Path

from outsift.config.clean import CleanConfig
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.registry import Scores
from outsift.detectors.rfoex.proximity import Proximities
from outsift.files import results_folder
from outsift.findings.flags import Findings
from outsift.inputs import RunInput
from outsift.report.heat_map import proximity_heat_map
from outsift.report.history import Record
from outsift.report.results import write_results
from outsift.report.summary import Summary
from outsift.tasks.step import step
from outsift.tasks.tracked import from_deployment
from outsift.tracking.clean_run import log_outcome
from outsift.tracking.run import Run


@step("write results")
def write(
    loaded: RunInput, data: LabelledRows, findings: Findings, summary: Summary, config: CleanConfig
) -> Path:
    with results_folder(config.out, summary.name, from_deployment()) as folder:
        write_results(folder.path, loaded, data, findings, summary)
    return folder.path


@step("repeat results")
def write_again(last: Record, summary: Summary, config: CleanConfig) -> Path:
    with results_folder(config.out, summary.name, from_deployment()) as folder:
        for name in last.files:
            shutil.copyfile(Path(last.folder, name), folder.path / name)
        (folder.path / "summary.json").write_bytes(summary.to_json())
    return folder.path


@step("store decisions")
def store_decisions(loaded: RunInput) -> None:
    loaded.reviewed.store()


@step("log heat map")
def log_heat_map(
    run: Run, loaded: RunInput, data: LabelledRows, proximities: Proximities, scores: Scores
) -> None:
    run.log_bytes(
        "proximity.png", proximity_heat_map(proximities, data.labels, loaded.dataset.classes, scores.score)
    )


@step("log to MLflow")
def log(run: Run, summary: Summary, folder: Path, with_rows: bool) -> None:
    log_outcome(run, summary, folder, with_rows)
