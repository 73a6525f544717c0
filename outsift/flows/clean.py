"""The `clean` flow."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from prefect import flow
from prefect.runtime import flow_run
from prefect.task_runners import ThreadPoolTaskRunner

from outsift.config.clean import CleanConfig
from outsift.files import check_out
from outsift.inputs import load_input
from outsift.pipeline import Outcome, run_pipeline
from outsift.report import history
from outsift.report.audit import Audit, check_share_flagged
from outsift.report.markdown import overview
from outsift.report.summary import Summary, now, summarise
from outsift.tasks import publish
from outsift.tasks.clean import TaskSteps
from outsift.tasks.progress import Progress
from outsift.tasks.tracked import from_deployment, links_of, publish_overview, results_are_safe, tracked_run
from outsift.threads import cores
from outsift.tracking.clean_run import log_outcome
from outsift.tracking.run import Run

_ROWS_STAY_HERE = (
    "The report, the scores and the model hold cells of the table, so they were not sent to the tracking server. "
    "Set upload_rows to send them."
)


@dataclass(frozen=True)
class CleanResult:
    """What `clean_flow` returns."""

    folder: Path
    summary: Summary


def _run_name() -> str:
    config = flow_run.parameters["config"]
    return f"{Path(config.source).name} {config.detector} {datetime.now():%Y-%m-%d %H:%M}"


@flow(
    name="clean",
    flow_run_name=_run_name,
    task_runner=ThreadPoolTaskRunner(max_workers=cores()),
    persist_result=False,
)
def clean_flow(config: CleanConfig) -> CleanResult:
    """Find the wrong rows of a labelled table, remove them, and test whether that helped."""
    with tracked_run(config.experiment, config.model_dump()) as run:
        step = TaskSteps(Progress())
        check_out(config.out)
        given = step("load", load_input, config)
        if config.decisions:
            step("store decisions", given.reviewed.store)
        inputs = history.Inputs.of(given.table, given.reviewed.matched.digest, config)
        last = history.last_run(config)
        if config.skip_unchanged and last and last.can_stand_for(inputs):
            result = _repeat(last, config, run)
        else:
            result = _publish(run_pipeline(given, config, step), inputs, last, run, step)
        with results_are_safe(result.folder):
            step(
                "log to MLflow", log_outcome, run, result.summary, result.folder, _may_hold_rows(run, config)
            )
        publish_overview("clean-summary", overview(result.summary), run)
        step.progress(1, "Done")
        check_share_flagged(result.summary, config.fail_above, result.folder)
    return result


def _publish(
    outcome: Outcome, inputs: history.Inputs, last: history.Record | None, run: Run, step: TaskSteps
) -> CleanResult:
    config, summary = outcome.config, summarise(outcome)
    rows, flagged = history.hash_rows(outcome.given.table), outcome.findings.rows["flagged"].to_numpy()
    changes = history.changes_since(last, inputs, summary.verdict, rows, flagged)
    audit = Audit(outcome, _of_this_run(summary, changes, config, run))
    folder = step("write results", lambda: audit.save(config.out, own_folder=from_deployment()))
    history.remember(config, inputs, audit.summary, folder, rows, flagged)

    step.progress(0.92, "Logging to MLflow")
    with results_are_safe(folder):
        step("log heat map", publish.log_heat_map, run, outcome)
        if outcome.evaluation.gains and _may_hold_rows(run, config):
            step("retrain and log the model", publish.retrain_and_log, run, outcome)
    return CleanResult(folder, audit.summary)


def _repeat(last: history.Record, config: CleanConfig, run: Run) -> CleanResult:
    earlier = Summary.read(Path(last.folder, "summary.json"))
    run.log(tags={"repeats_run": earlier.mlflow.run_id})
    change = f"Nothing has changed since the run of {last.when}, so its results are repeated."
    summary = _of_this_run(earlier, (change,), config, run)
    return CleanResult(publish.write_again(last, summary, config), summary)


def _may_hold_rows(run: Run, config: CleanConfig) -> bool:
    return run.store.is_local or config.upload_rows


def _of_this_run(summary: Summary, changes: tuple[str, ...], config: CleanConfig, run: Run) -> Summary:
    skipped = tuple(step for step in summary.skipped if step != _ROWS_STAY_HERE)
    return replace(
        summary,
        created=now(),
        skipped=skipped if _may_hold_rows(run, config) else (*skipped, _ROWS_STAY_HERE),
        changes=changes,
        settings=config.model_dump(mode="json"),
        mlflow=links_of(run),
    )
