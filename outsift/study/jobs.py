"""The study cut into jobs that can run anywhere, in any order, and be remembered one by one."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import pandas as pd

from outsift.blas import serial_blas
from outsift.config.study import StudyConfig
from outsift.data.labelled_rows import LabelledRows
from outsift.errors import OutsiftError
from outsift.evaluation.folds import repeated_folds
from outsift.study import slides
from outsift.study.analysis import rfoex_detectors, stacked
from outsift.study.cache import cache_key
from outsift.study.datasets import About, Failure, free_name
from outsift.study.entries import Entry
from outsift.study.grid import run_fold
from outsift.study.influence import measure_influence
from outsift.text import printable
from outsift.threads import one_thread
from outsift.version import code_fingerprint

logger = logging.getLogger(__name__)

Kind = Literal["fold", "influence"]


class OtherCodeError(OutsiftError):
    """A worker's result could differ from this machine's."""


@dataclass(frozen=True, eq=False)
class Job:
    """`work` holds everything that the job needs, rows included, so a worker needs no disk in common with us."""

    kind: Kind
    dataset: str
    title: str
    key: str
    work: Callable[[], pd.DataFrame]
    columns: dict[str, object] = field(default_factory=dict)  # what tells its rows from its siblings'
    code: str = field(default_factory=code_fingerprint)

    def run(self) -> pd.DataFrame:
        """Do the work on one thread, since other jobs have the other cores."""
        if code_fingerprint() != self.code:
            raise OtherCodeError(
                "A worker has another outsift, numba, NumPy, pandas, scikit-learn or SciPy than the machine "
                "that runs the flow. Install the same versions everywhere, and restart the workers."
            )
        with one_thread(), serial_blas():
            return self.work()


def jobs_of(about: About, data: LabelledRows, config: StudyConfig, like_slides: bool) -> Iterator[Job]:
    """One for the dataset's influence, and one per kind of noise and fold."""
    name, grid, detectors = about.name, config.grid, rfoex_detectors(config)
    if detectors and (name in slides.INFLUENCE or not like_slides):
        settings = (detectors, config.trees, config.seed, like_slides)
        key = cache_key("influence", about.digest, settings)
        yield Job("influence", name, f"{name}, influence", key, partial(measure_influence, data, *settings))
    folds = repeated_folds(data.labels, None, config.folds, config.repeats, config.seed)
    for noise in config.noise:
        for number, fold in enumerate(folds, 1):
            split = hashlib.sha256(fold.test.tobytes()).hexdigest()
            yield Job(
                "fold",
                name,
                f"{name}, fold {number}" + (f", noise {noise}" if len(config.noise) > 1 else ""),
                cache_key("fold", about.digest, split, fold.seed, noise, grid.model_dump_json()),
                partial(run_fold, data, fold, noise, grid),
                {"noise": noise, "fold": number},
            )


class Collected:
    """What the jobs have given so far. It keeps no job, and so none of their rows."""

    def __init__(self) -> None:
        self.read: dict[str, About] = {}
        self.failures: dict[str, Failure] = {}
        self.n_computed = self.n_reused = 0  # folds
        self._expected: dict[str, tuple[Kind, dict[str, object]]] = {}
        self._tables: dict[str, pd.DataFrame] = {}

    @property
    def finished(self) -> list[About]:
        """The datasets that did not fail."""
        return [about for name, about in self.read.items() if name not in self.failures]

    def expect(self, jobs: Iterable[Job]) -> Iterator[Job]:
        """Pass the jobs on until their dataset fails, and note their order, which the tables keep."""
        for job in jobs:
            if job.dataset not in self.failures:
                self._expected[job.title] = job.kind, {"dataset": job.dataset, **job.columns}
                yield job

    def add(self, job: Job, outcome: pd.DataFrame | Exception, reused: bool) -> None:
        """Take a job's table or its error."""
        if isinstance(outcome, Exception):
            self.fail(job.dataset, outcome)
            return
        self._tables[job.title] = outcome
        self.n_reused += job.kind == "fold" and reused
        self.n_computed += job.kind == "fold" and not reused

    def fail(self, dataset: str, error: Exception) -> None:
        """Drop the whole dataset: a mean over some of its folds would not be comparable."""
        if dataset not in self.failures:
            self.failures[dataset] = Failure.of(dataset, error)
            logger.warning(
                "%s failed with %s. The other datasets go on.", printable(dataset), type(error).__name__
            )

    def fail_to_read(self, entry: Entry, error: Exception) -> None:
        """Note an entry that gave no dataset."""
        self.fail(free_name(entry.name or entry.listed, {*self.read, *self.failures}), error)

    def table(self, kind: Kind) -> pd.DataFrame:
        """The rows of all jobs of one kind."""
        return stacked(
            (columns, self._tables[title])
            for title, (its_kind, columns) in self._expected.items()
            if its_kind == kind and columns["dataset"] not in self.failures
        )
