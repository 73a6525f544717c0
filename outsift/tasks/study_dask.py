"""A study's jobs on a Dask cluster."""

import logging
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from prefect.settings import get_current_settings

from outsift.environment import is_own_prefect
from outsift.errors import OutsiftError
from outsift.large.cluster import SECONDS_TO_CONNECT, SECONDS_WITHOUT_WORKERS
from outsift.report.wording import count
from outsift.study.jobs import Job
from outsift.tasks.study import run_job
from outsift.tasks.study_pool import Pool
from outsift.text import printable
from outsift.version import code_fingerprint

logger = logging.getLogger(__name__)


class DaskPool(Pool):
    """Dask itself gives the jobs of a worker that dies to another."""

    def __init__(self, runner: Any) -> None:
        self.runner = runner
        self.client = runner.client
        self.is_loopback_prefect = is_own_prefect(get_current_settings().api.url)
        self._threads = 1
        self._hosts: dict[str, str] = {}
        self._last_worker_seen = time.monotonic()

    def size(self) -> int:
        return self._threads

    def submit(self, job: Job) -> Any:
        self.check()
        with _explained(self.runner.address):
            # outsift's own Prefect listens on loopback, so only a worker on this machine can report a task run to it.
            if self.is_loopback_prefect and set(self._hosts.values()) != {socket.gethostname()}:
                return self.client.submit(Job.run, job, key=f"outsift-{uuid4()}")
            return self.runner.submit(run_job, {"title": printable(job.title), "job": job})

    def check(self) -> None:
        with _explained(self.runner.address):
            workers = self.client.nthreads()
            if new := [address for address in workers if address not in self._hosts]:
                self._hosts |= self.client.run(socket.gethostname, workers=new, on_error="ignore")
        self._threads = max(1, sum(workers.values()))
        if workers:
            self._last_worker_seen = time.monotonic()
        elif time.monotonic() - self._last_worker_seen > SECONDS_WITHOUT_WORKERS:
            raise OutsiftError(
                f"The Dask scheduler at {self.runner.address} has had no worker for {SECONDS_WITHOUT_WORKERS} "
                f"seconds. Start one with `dask worker {self.runner.address}` and run again. Finished folds are kept."
            )


@contextmanager
def open_pool(address: str) -> Iterator[Pool]:
    """The cluster whose scheduler runs at this address, or without one the local threads."""
    if not address:
        yield Pool()
        return
    from prefect_dask.task_runners import DaskTaskRunner  # of the `dask` extra

    with DaskTaskRunner(address=address, client_kwargs={"timeout": SECONDS_TO_CONNECT}) as runner:
        with _explained(address):
            pool = DaskPool(runner)
            # Loading this function makes the scheduler import outsift, as it must for every job.
            pool.client.run_on_scheduler(code_fingerprint)
            n_workers = len(pool.client.nthreads())
        logger.info("Running on the Dask cluster at %s, which has %s", address, count(n_workers, "worker"))
        yield pool


@contextmanager
def _explained(address: str | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Dask raises a plain Exception for a client that has lost its scheduler
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise OutsiftError(
            f"The Dask scheduler at {address} cannot be used. Check that it runs with outsift and prefect-dask "
            f"installed, and run again. Finished folds are kept. It said: {cause}"
        ) from None
