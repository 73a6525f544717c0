"""The steps of `study`."""

from collections.abc import Container
from pathlib import Path

import pandas as pd
from prefect import task
from prefect.cache_policies import NO_CACHE

from outsift.config.study import StudyConfig
from outsift.data.labelled_rows import LabelledRows
from outsift.files import results_folder
from outsift.study import analysis, datasets, ground_truth
from outsift.study.entries import Entry
from outsift.study.jobs import Collected, Job
from outsift.study.report.folder import write_study
from outsift.study.report.summary import StudySummary
from outsift.tasks.origin import from_deployment
from outsift.tasks.step import step
from outsift.tasks.tracked import results_are_safe
from outsift.tracking.run import Run
from outsift.tracking.study_run import log_study


@step("load dataset", task_run_name="load {entry.shown}")
def load(entry: Entry, config: StudyConfig, taken: Container[str]) -> tuple[datasets.About, LabelledRows]:
    return datasets.load_dataset(entry, config.folds, taken)


# No `step`, which would leave an error's message on a worker's disk. A job holds no text of the table to withhold.
@task(name="run job", task_run_name="{title}", cache_policy=NO_CACHE, persist_result=False)
def run_job(title: str, job: Job) -> pd.DataFrame:
    return job.run()


@step("analyse")
def analyse(collected: Collected, config: StudyConfig, like_slides: bool) -> analysis.Tables:
    return analysis.analyse(collected.table("fold"), collected.table("influence"), config, like_slides)


@step("score ground truth")
def score_ground_truth(config: StudyConfig) -> ground_truth.GroundTruth:
    return ground_truth.ground_truth(config.trees, config.seed)


@step("write results")
def write(
    summary: StudySummary,
    tables: analysis.Tables,
    truth: ground_truth.GroundTruth | None,
    config: StudyConfig,
) -> Path:
    with results_folder(config.out, "study", from_deployment()) as folder:
        write_study(folder.path, summary, tables, truth)
    return folder.path


@step("log to MLflow")
def log(run: Run, summary: StudySummary, tables: analysis.Tables, folder: Path) -> None:
    with results_are_safe(folder):
        log_study(run, summary, tables, folder)
