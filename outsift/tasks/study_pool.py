"""Running a study's jobs on threads or on a cluster, and keeping each result on this side the moment it arrives."""

from collections.abc import Iterable, Iterator
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import pandas as pd

from outsift.study.cache import FoldCache
from outsift.study.jobs import Job, OtherCodeError
from outsift.tasks.study import run_job
from outsift.text import printable
from outsift.threads import cores

Outcome = tuple[Job, pd.DataFrame | Exception, bool]  # the flag says whether it came from the cache

_SECONDS_BETWEEN_CHECKS = 5


class Pool:
    """The flow's own task runner."""

    def size(self) -> int:
        """How many jobs can run at once."""
        return cores()

    def submit(self, job: Job) -> Any:
        """Start the job, and return its future."""
        return run_job.submit(printable(job.title), job)

    def check(self) -> None:
        """Raise if no job can finish any more."""


def run_jobs(jobs: Iterable[Job], pool: Pool, cache: FoldCache) -> Iterator[Outcome]:
    """Each job's table or error, as they come. Jobs are drawn only a little ahead, so few datasets are in memory."""
    arrived: SimpleQueue[Outcome | BaseException] = SimpleQueue()
    n_open = 0
    for job in jobs:
        if (table := cache.get(job.key)) is not None:
            yield job, table, True
            continue
        pool.submit(job).add_done_callback(partial(_keep, job, cache, arrived))
        n_open += 1
        while n_open >= 2 * pool.size():
            yield _next(arrived, pool)
            n_open -= 1
    for _ in range(n_open):
        yield _next(arrived, pool)


def _keep(job: Job, cache: FoldCache, arrived: SimpleQueue[Outcome | BaseException], future: Any) -> None:
    """Not on the flow's thread, which may be busy downloading a dataset when the process is killed."""
    try:
        try:
            table = future.result()
        except Exception as error:
            arrived.put(error if isinstance(error, OtherCodeError) else (job, error, False))
        else:
            cache.put(job.key, table)
            arrived.put((job, table, False))
    except BaseException as error:  # raised here it would be lost, and the flow would wait for ever
        arrived.put(error)


def _next(arrived: SimpleQueue[Outcome | BaseException], pool: Pool) -> Outcome:
    while True:
        try:
            outcome = arrived.get(timeout=_SECONDS_BETWEEN_CHECKS)
        except Empty:
            pool.check()
            continue
        if isinstance(outcome, tuple) and isinstance(outcome[1], pd.DataFrame):
            return outcome
        pool.check()  # a cluster that is lost is no fault of the dataset
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome
