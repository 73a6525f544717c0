"""The steps of `clean` that write: the results folder and the MLflow run."""

import shutil
from pathlib import Path

from outsift.config.clean import CleanConfig
from outsift.evaluation.final_model import best_classifier, train_final
from outsift.files import results_folder
from outsift.pipeline import Outcome
from outsift.report.heat_map import proximity_heat_map
from outsift.report.history import Record
from outsift.report.summary import Summary
from outsift.tasks.step import step
from outsift.tasks.tracked import from_deployment
from outsift.tracking.model import log_model
from outsift.tracking.run import Run


@step("repeat results")
def write_again(last: Record, summary: Summary, config: CleanConfig) -> Path:
    with results_folder(config.out, summary.name, from_deployment()) as folder:
        for name in last.files:
            shutil.copyfile(Path(last.folder, name), folder.path / name)
        (folder.path / "summary.json").write_bytes(summary.to_json())
    return folder.path


def log_heat_map(run: Run, outcome: Outcome) -> None:
    reference, classes = outcome.reference, outcome.given.dataset.classes
    picture = proximity_heat_map(
        outcome.rfoex.proximities_, reference.rows.labels, classes, reference.scores.score
    )
    run.log_bytes("proximity.png", picture)


def retrain_and_log(run: Run, outcome: Outcome) -> None:
    given, name = outcome.given, best_classifier(outcome.evaluation)
    model, n_rows = train_final(
        name, given.dataset, outcome.reference.rows, outcome.findings, outcome.config.seed
    )
    log_model(run, model, name, n_rows)
