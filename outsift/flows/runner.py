"""The process that runs the deployments: `python -m outsift.flows.runner SETTINGS READY_LINE`."""

import asyncio
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.runner import Runner

from outsift.config.serve import ServeConfig
from outsift.environment import redacted
from outsift.flows.connection import connected
from outsift.flows.deployments import register
from outsift.flows.ownership import is_ours, outsift_deployments
from outsift.tasks.orphans import close_abandoned, close_orphans

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_SWEEPS = 15


def main(config: ServeConfig, ready_line: str) -> None:
    """Register the deployments, say so on standard output, and run them until stopped."""
    runner = Runner(limit=config.max_runs, pause_on_shutdown=False)
    with connected() as client:
        before = _served_here(client)
        register(client, config, runner.add_deployment)
        with _or_later():
            close_abandoned(client, before | _served_here(client))
        threading.Thread(target=_sweep, daemon=True).start()
        os.write(1, f"{ready_line}\n".encode())
        try:
            asyncio.run(runner.start())
        finally:
            # So that runs do not pile up. Prefect's own pausing would include those since handed to a work pool.
            for deployment_id in _served_here(client):
                client.pause_deployment(deployment_id)
            with _or_later():
                close_abandoned(client, _served_here(client))


def _served_here(client: SyncPrefectClient) -> set[UUID]:
    return {found.id for found in outsift_deployments(client) if is_ours(found) and not found.work_pool_name}


def _sweep() -> None:
    while True:
        time.sleep(_SECONDS_BETWEEN_SWEEPS)
        with _or_later():
            close_orphans()


@contextmanager
def _or_later() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a server that is away now may be back the next time
        logger.warning("Could not look for killed runs: %s", redacted(str(error)))


if __name__ == "__main__":
    main(ServeConfig.model_validate_json(sys.argv[1]), sys.argv[2])
