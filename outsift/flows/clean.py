"""The `clean` flow."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from prefect import flow
from prefect.runtime import flow_run
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import quote

from outsift.blas import serial_blas
from outsift.config.clean import CleanConfig
from outsift.config.values import parse_share
from outsift.data.labelled_rows import LabelledRows
from outsift.errors import TooManyFlaggedError
from outsift.evaluation.verdict import Evaluation, judge, plan_folds, veto
from outsift.files import check_out
from outsift.inputs import RunInput
from outsift.report import history
from outsift.report.markdown import overview
from outsift.report.summary import Summary, now, summarise
from outsift.review.decisions import decide
from outsift.tasks import clean as steps
from outsift.tasks import model, publish
from outsift.tasks.progress import Progress
from outsift.tasks.tracked import links_of, publish_overview, results_are_safe, tracked_run
from outsift.threads import cores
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
        progress = Progress()
        check_out(config.out)
        loaded, data = steps.load(config)
        inputs = history.Inputs.of(loaded.table, loaded.reviewed.matched.digest, config)
        last = history.last_run(config)
        if config.skip_unchanged and last and last.can_stand_for(inputs):
            result = _repeat(last, config, run)
        else:
            result = _clean(loaded, data, inputs, last, config, run, progress)
        with results_are_safe(result.folder):
            if config.decisions:
                publish.store_decisions(loaded)
            publish.log(run, result.summary, result.folder, _may_hold_rows(run, config))
        publish_overview("clean-summary", overview(result.summary), run)
        progress(1, "Done")
        _check_share_flagged(result, config)
    return result


def _clean(
    loaded: RunInput,
    data: LabelledRows,
    inputs: history.Inputs,
    last: history.Record | None,
    config: CleanConfig,
    run: Run,
    progress: Progress,
) -> CleanResult:
    progress(0.05, "Computing proximities")
    forest, proximities = steps.compute_proximities(data, config)
    progress(0.1, "Computing outlier factors")
    factors = steps.compute_factors(data, proximities)
    progress(0.15, "Scoring rows")
    scores = steps.score_rows(data, factors, config)
    findings = steps.remove(loaded.dataset, data, scores, factors, config)
    progress(0.22, "Explaining the flagged rows")
    findings = steps.explain(loaded.dataset, data, forest, proximities, findings)
    evaluation = _evaluate(data, config, progress)
    findings = decide(veto(findings, evaluation, config), loaded.reviewed.matched, loaded.dataset)

    progress(0.85, "Writing the results")
    rows, flagged = history.hash_rows(loaded.table), findings.rows["flagged"].to_numpy()
    summary = summarise(loaded, findings, evaluation, factors.estimated, config)
    summary = _of_this_run(
        summary, history.changes_since(last, inputs, summary.verdict, rows, flagged), config, run
    )
    folder = publish.write(loaded, data, findings, summary, config)
    history.remember(config, inputs, summary, folder, rows, flagged)

    progress(0.92, "Logging to MLflow")
    with results_are_safe(folder):
        publish.log_heat_map(run, loaded, data, proximities, scores)
        if evaluation.gains and _may_hold_rows(run, config):
            model.retrain_and_log(run, loaded, data, findings, evaluation, config.seed)
    return CleanResult(folder, summary)


def _evaluate(data: LabelledRows, config: CleanConfig, progress: Progress) -> Evaluation:
    if not config.evaluate:
        return Evaluation("not_evaluated", "Not evaluated, as asked: no classifier was retrained.")
    plan = plan_folds(data, config, config.seed)
    results = []
    with serial_blas():  # the folds fill the cores already
        folds = [steps.retrain.submit(quote(plan.data), fold, config) for fold in plan.folds]  # type: ignore[call-overload]
        for done, fold in enumerate(folds):
            progress(0.25 + 0.6 * done / len(folds), f"Retraining, fold {done + 1} of {len(folds)}")
            results.append(fold.result())
    return judge(plan, results, config.classifiers, config)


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


def _check_share_flagged(result: CleanResult, config: CleanConfig) -> None:
    summary = result.summary
    if config.fail_above and summary.n_alarming > round(parse_share(config.fail_above) * summary.n_rows, 9):
        raise TooManyFlaggedError(
            f"{summary.n_alarming:,} of {summary.n_rows:,} rows ({summary.n_alarming / summary.n_rows:.1%}) are "
            f"flagged, which is over the limit of {config.fail_above}. The results are in {result.folder}.",
            result.folder,
        )
