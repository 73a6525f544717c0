"""Running a flow from the terminal: a server for it, a progress bar, and outsift's log instead of Prefect's."""

import logging
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from outsift.files import room_in
from outsift.home import home
from outsift.service.prefect_server import any_prefect, has_database
from outsift.text import printable

logger = logging.getLogger(__name__)


class _Bar(logging.Handler):
    """Moves the bar for a record that says how much is `done`, and prints any other above it."""

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self.progress = progress
        self.task = progress.add_task("Reading", total=1)

    def emit(self, record: logging.LogRecord) -> None:
        message = printable(record.getMessage())
        if hasattr(record, "done"):
            self.progress.update(self.task, completed=record.done, description=message)
        elif record.levelno >= logging.INFO:
            self.progress.console.print(message, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show outsift's progress and log on standard error. The bar itself appears only on a terminal."""
    console, own = Console(stderr=True), logging.getLogger("outsift")
    columns = (
        SpinnerColumn(),
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        handler = _Bar(progress)
        own.addHandler(handler)
        own.setLevel(logging.DEBUG)
        own.propagate = False
        try:
            yield
        finally:
            own.removeHandler(handler)


def run_flow(name: str, config: Any, checking: AbstractContextManager[None] | None = None) -> Any:
    """Run `outsift.flows.<name>` inside `checking`, which may refuse the input, and return its result.

    The server starts during the check, except in a new home, where a refusal is to leave nothing.
    """
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "CRITICAL")
    early, late = (None, checking) if has_database() else (checking, None)
    with early or nullcontext(), room_in(home()), any_prefect() as wait_for_server, late or nullcontext():
        logger.debug("Starting Prefect and MLflow", extra={"done": 0})
        # These take as long as the server does to start, so they come between its start and its first use.
        from outsift import flows
        from outsift.flows.connection import connected
        from outsift.tracking.store import open_store

        flow = getattr(flows, name)
        open_store()
        wait_for_server()
        with connected():
            return flow(config)
