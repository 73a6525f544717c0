"""Closing the runs of a process that was killed, which both servers would show as running for ever.

A live run holds a lock on a small record. The system frees the lock however the process ends, so a record that
anyone can lock is an orphan's.
"""

import hashlib
import logging
from collections.abc import Iterator, Set
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import UUID

from filelock import FileLock, Timeout
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter, TaskRunFilter
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed

from outsift.environment import is_held
from outsift.errors import OutsiftError
from outsift.home import home
from outsift.tasks.prefect_api import every, on_own_server
from outsift.tracking.run import still_running
from outsift.tracking.store import open_store

logger = logging.getLogger(__name__)

_UNDER_WAY = {"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}
_OUR_FLOWS = FlowFilter.model_validate({"name": {"any_": ["clean", "study"]}})


def _folder() -> Path:
    """One per tracking store, so that a run is closed only by a process that can reach it."""
    return home() / "running" / hashlib.sha256(open_store().uri.encode()).hexdigest()[:16]


def _lock(record: Path) -> FileLock:
    return FileLock(record.with_suffix(".lock"), blocking=False)


def _flow_run_id(record: Path) -> UUID:
    return UUID(record.stem.partition("_")[0])  # version 0.1 added the MLflow run's id


@contextmanager
def alive(flow_run_id: str) -> Iterator[None]:
    """Hold the record of a run while it goes on. After a signal it stays: the run may get no time to close itself."""
    record = _folder() / f"{flow_run_id}.run"
    try:
        with _lock(record).acquire(blocking=True):
            record.touch()
            try:
                yield
            except Exception:
                record.unlink()
                raise
            record.unlink()
    finally:
        record.with_suffix(".lock").unlink(missing_ok=True)


def close_orphans() -> None:
    """Mark each orphan CRASHED in Prefect and KILLED in MLflow."""
    for record in _folder().glob("*.run"):
        with suppress(Timeout), _lock(record), get_client(sync_client=True) as client:
            if record.exists() and _close(client, _flow_run_id(record)):
                record.unlink()
        if not record.exists():
            record.with_suffix(".lock").unlink(missing_ok=True)


def close_abandoned(client: SyncPrefectClient, deployment_ids: Set[UUID]) -> None:
    """While the runner of these deployments is not at work: also close the runs that left no record.

    A run has none before its flow has begun, or if the server went away as it was ending.
    """
    close_orphans()
    with_tasks = TaskRunFilter.model_validate(_UNDER_WAY)
    suspects = [
        *every(
            client.read_flow_runs,
            flow_filter=_OUR_FLOWS,
            flow_run_filter=FlowRunFilter.model_validate(_UNDER_WAY),
        ),
        *every(client.read_flow_runs, flow_filter=_OUR_FLOWS, task_run_filter=with_tasks),
    ]
    for flow_run_id in still_running():
        with suppress(ObjectNotFound):  # it may be on another Prefect server
            suspects.append(client.read_flow_run(UUID(flow_run_id)))
    live = {_flow_run_id(record) for record in home().glob("running/*/*.run") if is_held(_lock(record))}
    for run in {run.id: run for run in suspects}.values():
        is_ours = run.deployment_id in deployment_ids if run.deployment_id else on_own_server()
        if is_ours and not run.work_pool_name and run.id not in live:
            _close(client, run.id)


def _close(client: SyncPrefectClient, flow_run_id: UUID) -> bool:
    """Whether it is now closed on both servers."""
    message = "Its process was killed."
    with suppress(ObjectNotFound):
        state = client.read_flow_run(flow_run_id).state
        if state and not state.is_final():
            client.set_flow_run_state(flow_run_id, Crashed(message=message), force=True)
        open_tasks = TaskRunFilter.model_validate({"flow_run_id": {"any_": [flow_run_id]}, **_UNDER_WAY})
        for task_run in every(client.read_task_runs, task_run_filter=open_tasks):
            client.set_task_run_state(task_run.id, Crashed(message=message), force=True)
    try:
        for run in still_running(str(flow_run_id)).values():
            run.end("KILLED")
    except OutsiftError as error:
        logger.warning("A killed run could not be closed: %s", error)
        return False
    return True
