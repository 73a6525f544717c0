"""Starting Prefect's server without importing Prefect, so that the caller's imports overlap with its start."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock

from outsift.environment import prepare_environment, use_own_prefect
from outsift.home import home
from outsift.service.processes import LOOPBACK, Child, child, free_port

_SETTINGS = {
    "PREFECT_SERVER_UI_API_URL": "/api",  # or the dashboard would call port 4200, whatever its own
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
}


@contextmanager
def prefect_server(port: int, temporary: bool) -> Iterator[Callable[[], Child]]:
    """Start a server on the database in outsift's home, and point this process at it.

    Yields a function that waits until it is ready.
    """
    use_own_prefect(f"http://{LOOPBACK}:{port}")
    arguments = ["outsift.service.dashboard", str(port), *["--temporary"] * temporary]
    log = home() / "logs" / (f"prefect-{os.getpid()}.log" if temporary else "prefect.log")
    # Two servers that create or upgrade one database at the same time both crash.
    with (
        FileLock(home() / "prefect.lock") as starting,
        child("Prefect's server", arguments, log, _SETTINGS) as server,
    ):

        def ready() -> Child:
            server.wait_for(port)
            starting.release()
            return server

        yield ready
    if temporary:
        log.unlink()
        log.with_suffix(".lock").unlink(missing_ok=True)


@contextmanager
def any_prefect() -> Iterator[Callable[[], object]]:
    """The team's server, or `outsift serve`'s, or else a temporary one. Yields a function that waits for it."""
    prepare_environment()
    if os.environ.get("PREFECT_API_URL"):
        yield lambda: None
    else:
        with prefect_server(free_port(), temporary=True) as ready:
            yield ready
