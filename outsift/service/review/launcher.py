"""From a dashboard's link to the review of that run.

Each review is `outsift review` in a process of its own, so a large table can neither slow nor end the server.
"""

import atexit
import re
import threading
from contextlib import ExitStack
from pathlib import Path
from uuid import UUID

from starlette.responses import RedirectResponse, Response

from outsift.home import home
from outsift.service.guard import PRIVATE
from outsift.service.processes import Child, child
from outsift.service.review.logs import complaint_in
from outsift.service.review.pages import notice

_MAX_OPEN = 3  # each holds its table in memory, and closing one loses no answer


class Launcher:
    """Starts a run's review when it is first asked for, and ends the one that was asked for longest ago."""

    def __init__(self) -> None:
        self._lock, self._open = threading.Lock(), dict[UUID, tuple[Child, ExitStack]]()
        atexit.register(self._close_all_but, 0)

    def lead_to(self, run: UUID, folder: Path) -> Response:
        """A page that waits, until there is a link to go to or a failure to tell."""
        with self._lock:
            review, ending = self._open.pop(run) if run in self._open else _start(run, folder)
            has_ended = review.process.poll() is not None
            link = re.search(r"^Review: +(\S+)\n", review.log.read_text(errors="replace"), re.MULTILINE)
            if has_ended:
                ending.close()
                if not link:
                    return notice("This run cannot be reviewed", complaint_in(review.log), 409)
                (review, ending), link = _start(run, folder), None
            self._open[run] = review, ending
            self._close_all_but(_MAX_OPEN)
        if link:
            return RedirectResponse(link[1], 303, PRIVATE)
        return notice("Opening the review", "The table is being read and scored again.", waiting=True)

    def _close_all_but(self, n: int) -> None:
        while len(self._open) > n:
            review, ending = self._open.pop(next(iter(self._open)))
            ending.close()
            for file in (review.log, review.log.with_suffix(".lock")):
                file.unlink(missing_ok=True)


def _start(run: UUID, folder: Path) -> tuple[Child, ExitStack]:
    ending, log = ExitStack(), home() / "logs" / f"review-{run}.log"
    return ending.enter_context(child("The review", ["outsift", "review", str(folder)], log, {})), ending
