"""Starting Prefect's server without importing Prefect, so that the caller's imports overlap with its start."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from filelock import BaseFileLock, FileLock

from outsift.environment import prepare_environment, use_own_prefect
from outsift.errors import InputError, OutsiftError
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
    starting, keeps_log = FileLock(home() / "prefect.lock", thread_local=False), not temporary
    try:
        with starting, child("Prefect's server", arguments, log, _SETTINGS) as server:
            threading.Thread(target=_release_when_up, args=(starting, server, port), daemon=True).start()
            yield lambda: server.wait_for(port)
    except BaseException as error:
        keeps_log |= not isinstance(error, InputError)
        raise
    finally:
        if not keeps_log:
            log.unlink(missing_ok=True)
            log.with_suffix(".lock").unlink(missing_ok=True)


def _release_when_up(starting: BaseFileLock, server: Child, port: int) -> None:
    """So that other runs do not wait while this one reads its table."""
    with suppress(OutsiftError, OSError):  # whoever waits for the server hears of it
        server.wait_for(port)
        starting.release()


def has_database() -> bool:
    """Whether a server has run in this home before, so that starting one more leaves nothing new there."""
    return (home() / "prefect" / "prefect.db").exists()


@contextmanager
def any_prefect() -> Iterator[Callable[[], object]]:
    """The team's server, or `outsift serve`'s, or else a temporary one. Yields a function that waits for it."""
    prepare_environment()
    if os.environ.get("PREFECT_API_URL"):
        yield lambda: None
    else:
        try:
            with prefect_server(free_port(), temporary=True) as ready:
                yield ready
        finally:
            os.environ.pop("PREFECT_API_URL", None)  # it is gone
