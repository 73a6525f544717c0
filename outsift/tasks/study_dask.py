"""A study's jobs on a Dask cluster."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from prefect.settings import get_current_settings

from outsift.environment import is_own_prefect
from outsift.large.cluster import SECONDS_TO_CONNECT, Watch
from outsift.report.wording import count
from outsift.study.jobs import Job
from outsift.tasks.study import run_job
from outsift.tasks.study_pool import Pool
from outsift.text import printable
from outsift.version import code_fingerprint

logger = logging.getLogger(__name__)


class DaskPool(Pool):
    """Dask itself gives the jobs of a worker that dies to another."""

    def __init__(self, runner: Any, watch: Watch) -> None:
        self.runner = runner
        self.client = runner.client
        self.is_loopback_prefect = is_own_prefect(get_current_settings().api.url)
        self._threads = 1
        self._hosts: dict[str, str] = {}
        self._watch = watch

    def size(self) -> int:
        return self._threads

    def submit(self, job: Job) -> Any:
        self.check()
        with self._watch.explaining():
            # outsift's own Prefect listens on loopback, so only a worker on this machine can report a task run to it.
            if self.is_loopback_prefect and set(self._hosts.values()) != {socket.gethostname()}:
                return self.client.submit(Job.run, job, key=f"outsift-{uuid4()}")
            return self.runner.submit(run_job, {"title": printable(job.title), "job": job})

    def check(self) -> None:
        with self._watch.explaining():
            workers = self._watch.threads(self.client)
            if new := [address for address in workers if address not in self._hosts]:
                self._hosts |= self.client.run(socket.gethostname, workers=new, on_error="ignore")
        self._threads = max(1, sum(workers.values()))


@contextmanager
def open_pool(address: str) -> Iterator[Pool]:
    """The cluster whose scheduler runs at this address, or without one the local threads."""
    if not address:
        yield Pool()
        return
    from prefect_dask.task_runners import DaskTaskRunner  # of the `dask` extra

    watch = Watch(address, "folds")
    with DaskTaskRunner(address=address, client_kwargs={"timeout": SECONDS_TO_CONNECT}) as runner:
        with watch.explaining():
            pool = DaskPool(runner, watch)
            # Loading this function makes the scheduler import outsift, as it must for every job.
            pool.client.run_on_scheduler(code_fingerprint)
            n_workers = len(pool.client.nthreads())
        logger.info("Running on the Dask cluster at %s, which has %s", address, count(n_workers, "worker"))
        yield pool
