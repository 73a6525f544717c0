"""The `clean` flow."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from prefect import flow
from prefect.runtime import flow_run
from prefect.task_runners import ThreadPoolTaskRunner

from outsift.config.clean import CleanConfig
from outsift.data.sources.source import Source
from outsift.files import check_out
from outsift.large.audit import run_audit
from outsift.loading import load_run
from outsift.naming import setting
from outsift.report import history
from outsift.report.audit import Audit
from outsift.report.limits import conclude
from outsift.report.markdown import overview
from outsift.report.summary import Summary, now
from outsift.tasks import publish
from outsift.tasks.clean import TaskSteps
from outsift.tasks.origin import (
    checked_as_a_form,
    firing_schedule,
    from_deployment,
    run_name,
    storing_no_secrets,
)
from outsift.tasks.progress import Progress
from outsift.tasks.tracked import links_of, publish_results, results_are_safe, tracked_run
from outsift.threads import cores, meanwhile
from outsift.tracking.clean_run import can_repeat, log_again, log_outcome
from outsift.tracking.model import log_model
from outsift.tracking.run import Run

_ROWS_STAY_HERE = "The report, the scores and the model hold cells of the table, so MLflow did not get them."


@dataclass(frozen=True)
class CleanResult:
    """What `clean_flow` returns."""

    folder: Path
    summary: Summary


def _run_name() -> str:
    config = flow_run.parameters["config"]
    return run_name(f"{Source.parse(config.source).name} {config.detector}")


@storing_no_secrets
@flow(
    name="clean",
    flow_run_name=_run_name,
    task_runner=ThreadPoolTaskRunner(max_workers=cores()),
    persist_result=False,
)
def clean_flow(config: Annotated[CleanConfig, checked_as_a_form(CleanConfig)]) -> CleanResult:
    """Find the wrong rows and cells of a table, remove wrong rows, and test whether that helped."""
    with tracked_run(config) as run:
        step = TaskSteps(Progress())
        check_out(config.out)
        given = step("load", lambda: load_run(config, schedule=firing_schedule()))
        if config.decisions:
            step("store decisions", given.reviewed.store)
        inputs = history.Inputs.of(given, config)
        last = history.last_run(config, firing_schedule())
        if last and (earlier := _repeatable(last, inputs, config, run)):
            result = _repeat(last, earlier, config, run, step)
        else:
            result = _publish(run_audit(given, config, step), inputs, last, run, step)
        with results_are_safe(result.folder):
            step(
                "log to MLflow", log_outcome, run, result.summary, result.folder, _may_hold_rows(run, config)
            )
        step.progress(1, "Done")
        conclude(result.summary, config, result.folder, firing_schedule())
    return result


def _publish(
    audit: Audit, inputs: history.Inputs, last: history.Record | None, run: Run, step: TaskSteps
) -> CleanResult:
    outcome, config, summary = audit.outcome, audit.outcome.config, audit.summary
    rows, flagged = history.hash_rows(outcome.given.table), outcome.findings.rows["flagged"].to_numpy()
    if summary.n_parts:  # a sample's rows do not tell which rows have changed
        rows, flagged = rows[:0], flagged[:0]
    changes = history.changes_since(last, config, inputs, summary.verdict, rows, flagged)
    if not _may_hold_rows(run, config):
        summary = replace(
            summary,
            skipped=(*summary.skipped, f"{_ROWS_STAY_HERE} To send them, use {setting('upload_rows')}."),
        )
    audit.restate(_of_this_run(summary, changes, config, run))
    logs_model = outcome.evaluation.gains and _may_hold_rows(run, config)
    with meanwhile(lambda: publish.best_model(outcome)) if logs_model else nullcontext() as trained:
        folder = step("write results", lambda: audit.save(config.out, own_folder=from_deployment()))
        record = history.Record.of(config, inputs, audit.summary, folder, rows, flagged)
        history.remember(config, firing_schedule(), record)
        publish_results("clean-summary", overview(audit.summary), run, folder)

        step.progress(0.92, "Logging to MLflow")
        with results_are_safe(folder):
            step("log heat map", publish.log_heat_map, run, outcome)
            if trained:
                step("retrain and log the model", lambda: log_model(run, *trained()))
    return CleanResult(folder, audit.summary)


def _repeatable(
    last: history.Record, inputs: history.Inputs, config: CleanConfig, run: Run
) -> Summary | None:
    """The last run's summary, if copies of its files and its model are all that this run would give."""
    if not (config.skip_unchanged and last.can_stand_for(config, inputs)):
        return None
    earlier, with_rows = Summary.read(Path(last.folder, "summary.json")), _may_hold_rows(run, config)
    had_rows = not any(each.startswith(_ROWS_STAY_HERE) for each in earlier.skipped)
    with_model = with_rows and bool(earlier.evaluation.gains)
    return earlier if had_rows == with_rows and can_repeat(run, earlier.mlflow.run_id, with_model) else None


def _repeat(
    last: history.Record, earlier: Summary, config: CleanConfig, run: Run, step: TaskSteps
) -> CleanResult:
    run.log(tags={"repeats_run": earlier.mlflow.run_id})
    change = f"Nothing has changed since the run of {last.when}, so its results are repeated."
    summary = _of_this_run(earlier, (change,), config, run)
    folder = step("repeat results", publish.write_again, last, earlier, summary, config)
    history.remember(config, firing_schedule(), last)
    publish_results("clean-summary", overview(summary), run, folder)
    with results_are_safe(folder):
        step("log the same model", log_again, run, earlier.mlflow.run_id)
    return CleanResult(folder, summary)


def _may_hold_rows(run: Run, config: CleanConfig) -> bool:
    return run.is_local or config.upload_rows


def _of_this_run(summary: Summary, changes: tuple[str, ...], config: CleanConfig, run: Run) -> Summary:
    settings = config.model_dump(mode="json")
    return replace(summary, created=now(), changes=changes, settings=settings, mlflow=links_of(run))
