"""The `study` flow."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from prefect import flow
from prefect.runtime import flow_run
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import quote

from outsift.config.study import StudyConfig
from outsift.errors import InputError
from outsift.report.wording import count
from outsift.study import slides
from outsift.study.analysis import Tables
from outsift.study.cache import FoldCache
from outsift.study.checks import DatasetsFailedError, check_study
from outsift.study.entries import Entry, all_entries
from outsift.study.jobs import Collected, Job, jobs_of
from outsift.study.report.summary import StudySummary, summarise_study
from outsift.study.report.wording import failure_message, study_overview
from outsift.tasks import study as steps
from outsift.tasks.origin import checked_as_a_form, run_name
from outsift.tasks.progress import Progress
from outsift.tasks.study_dask import open_pool
from outsift.tasks.study_pool import run_jobs
from outsift.tasks.tracked import links_of, publish_results, tracked_run
from outsift.threads import cores

_SLIDES = StudyConfig.checked()


@dataclass(frozen=True)
class StudyResult:
    """What `study_flow` returns."""

    folder: Path
    summary: StudySummary
    tables: Tables


def _run_name() -> str:
    config = flow_run.parameters["config"]
    data = "slides" if config.datasets == _SLIDES.datasets else count(len(config.datasets), "dataset")
    return run_name(f"{config.suite or data} {' '.join(config.detectors)}")


@flow(
    name="study",
    flow_run_name=_run_name,
    task_runner=ThreadPoolTaskRunner(max_workers=cores()),
    persist_result=False,
)
def study_flow(config: Annotated[StudyConfig, checked_as_a_form(StudyConfig)] = _SLIDES) -> StudyResult:
    """Compare detectors, weightings and removal rates over many datasets. By default, the RF-OEX slides' study."""
    with tracked_run(config) as run:
        progress = Progress()
        check_study(config)
        entries = all_entries(config)
        like_slides = config.like_slides and slides.are_the_slides(entry.name for entry in entries)
        collected = _run_grid(entries, config, like_slides, progress)
        failures = tuple(collected.failures.values())
        if not collected.finished:
            kind = InputError if all(failure.is_bad_input for failure in failures) else DatasetsFailedError
            raise kind(failure_message(failures, 0))

        progress(0.85, "Analysing")
        tables = steps.analyse(quote(collected), config, like_slides)  # type: ignore[call-overload]
        truth = steps.score_ground_truth(config) if config.ground_truth else None
        summary = summarise_study(collected, tables, config, like_slides, links_of(run))
        progress(0.9, "Writing the results")
        folder = steps.write(summary, quote(tables), quote(truth), config)  # type: ignore[call-overload]
        publish_results("study-summary", study_overview(summary), run, folder)
        progress(0.95, "Logging to MLflow")
        steps.log(run, summary, quote(tables), folder)  # type: ignore[call-overload]
        progress(1, "Done")
        if failures:
            raise DatasetsFailedError(failure_message(failures, len(summary.datasets), folder), folder)
    return StudyResult(folder, summary, tables)


def _run_grid(entries: list[Entry], config: StudyConfig, like_slides: bool, progress: Progress) -> Collected:
    collected = Collected()
    n_folds = len(entries) * len(config.noise) * config.repeats * config.folds
    jobs = collected.expect(_jobs(entries, config, like_slides, collected))
    with open_pool(config.scheduler) as pool:
        for job, outcome, reused in run_jobs(jobs, pool, FoldCache(config.cache_days)):
            collected.add(job, outcome, reused)
            done = collected.n_computed + collected.n_reused
            progress(0.85 * done / n_folds, f"{done:,} of {n_folds:,} folds: {job.title}")
    return collected


def _jobs(
    entries: list[Entry], config: StudyConfig, like_slides: bool, collected: Collected
) -> Iterator[Job]:
    for entry in entries:
        try:
            about, data = steps.load(entry, config, {*collected.read, *collected.failures})
        except Exception as error:
            collected.fail_to_read(entry, error)
        else:
            collected.read[about.name] = about
            yield from jobs_of(about, data, config, like_slides)
