"""The start and the end of a process's dealings with Prefect's server."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.settings import get_current_settings

from outsift.environment import redacted
from outsift.errors import OutsiftError


@contextmanager
def connected() -> Iterator[SyncPrefectClient]:
    """Check that the server answers, and at the end deliver the task states and logs that are still queued."""
    try:
        with get_client(sync_client=True) as client:
            client.read_flows(limit=1)  # the health check would pass with wrong credentials too
            yield client
    except httpx.HTTPError as error:
        cause = str(error).partition("\n")[0]
        raise OutsiftError(
            redacted(
                f"Prefect at {get_current_settings().api.url} cannot be used. Check that it is running and has "
                f"disk space, and check PREFECT_API_URL and its credentials. It said: {cause}"
            )
        ) from None
    finally:
        APILogWorker.drain_all(timeout=30)
        EventsWorker.drain_all(timeout=30)
