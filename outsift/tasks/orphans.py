"""Closing the runs of a process that was killed, which both servers would show as running for ever.

A live run holds a lock on a small record. The system frees the lock however the process ends, so a record that
anyone can lock is an orphan's.
"""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import UUID

from filelock import FileLock, Timeout
from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed

from outsift.errors import OutsiftError
from outsift.home import home
from outsift.tracking.run import end_if_running
from outsift.tracking.store import open_store

logger = logging.getLogger(__name__)


def _folder() -> Path:
    """One per tracking store, so that a run is closed only by a process that can reach it."""
    return home() / "running" / hashlib.sha256(open_store().uri.encode()).hexdigest()[:16]


@contextmanager
def alive(flow_run_id: str, mlflow_run_id: str) -> Iterator[None]:
    """Hold the record of a run while it goes on."""
    record = _folder() / f"{flow_run_id}_{mlflow_run_id}.run"
    try:
        with FileLock(record.with_suffix(".lock")):
            record.touch()
            try:
                yield
            finally:
                record.unlink()
    finally:
        record.with_suffix(".lock").unlink(missing_ok=True)


def close_orphans() -> None:
    """Mark each orphan CRASHED in Prefect and KILLED in MLflow."""
    for record in _folder().glob("*.run"):
        with suppress(Timeout), FileLock(record.with_suffix(".lock"), blocking=False):
            if record.exists():
                flow_run_id, mlflow_run_id = record.stem.split("_")
                _crash(UUID(flow_run_id))
                try:
                    end_if_running(mlflow_run_id)
                except OutsiftError as error:
                    logger.warning("A killed run could not be closed: %s", error)
                record.unlink()
        if not record.exists():
            record.with_suffix(".lock").unlink(missing_ok=True)


def _crash(flow_run_id: UUID) -> None:
    message = "Its process was killed."
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        state = client.read_flow_run(flow_run_id).state
        if state and not state.is_final():
            client.set_flow_run_state(flow_run_id, Crashed(message=message), force=True)
        for task_run in client.read_task_runs(
            flow_run_filter=FlowRunFilter(id=FlowRunFilterId(any_=[flow_run_id]))
        ):
            if task_run.state and not task_run.state.is_final():
                client.set_task_run_state(task_run.id, Crashed(message=message), force=True)
