"""The steps of `clean` that write: the results folder and the MLflow run."""

import shutil
from dataclasses import replace
from pathlib import Path

from markupsafe import escape

from outsift.config.clean import CleanConfig
from outsift.evaluation.final_model import best_classifier, train_final
from outsift.files import results_folder
from outsift.learners.row_model import RowModel
from outsift.pipeline import Outcome
from outsift.report.advice import advice
from outsift.report.heat_map import proximity_heat_map
from outsift.report.history import Record
from outsift.report.summary import Summary
from outsift.tasks.origin import from_deployment
from outsift.tracking.clean_run import HEAT_MAP
from outsift.tracking.run import Run


def write_again(last: Record, earlier: Summary, summary: Summary, config: CleanConfig) -> Path:
    """Copy the last run's folder, with this run's summary and a report that agrees with it."""
    with results_folder(config.out, summary.name, from_deployment()) as folder:
        summary = replace(summary, folder=str(folder.final))
        for name in last.files:
            (folder.path / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(Path(last.folder, name), folder.path / name)
        (folder.path / "summary.json").write_bytes(summary.to_json())
        report = folder.path / "report.html"
        report.write_bytes(_restated(report.read_bytes().decode(), earlier, summary).encode())
    return folder.path


def _restated(page: str, earlier: Summary, summary: Summary) -> str:
    """Drawing the page anew would take the findings, which are what a repeat does not compute."""
    for change in earlier.changes:
        page = page.replace(f"<li>{escape(change)}</li>", "")
    page = page.replace(earlier.mlflow.run_id, summary.mlflow.run_id)
    for old, new in zip(advice(earlier).steps, advice(summary).steps, strict=True):
        page = page.replace(f"<code>{escape(old.command)}</code>", f"<code>{escape(new.command)}</code>")
    return page.replace("</h1>", f"</h1>\n<p>{escape(' '.join(summary.changes))}</p>", 1)


def log_heat_map(run: Run, outcome: Outcome) -> None:
    reference = outcome.reference
    picture = proximity_heat_map(outcome.fitted.rfoex.proximities_, reference.rows, reference.scores.score)
    run.log_bytes(HEAT_MAP, picture)


def best_model(outcome: Outcome) -> tuple[RowModel, str, int]:
    """Retrained on the cleaned table; with its name, and the number of rows that it learnt from."""
    given, name = outcome.given, best_classifier(outcome.evaluation)
    model, n_rows = train_final(
        name, given.dataset, outcome.reference.rows, outcome.findings, outcome.config.seed
    )
    return model, name, n_rows
