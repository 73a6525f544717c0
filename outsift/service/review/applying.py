"""Applying the decisions, as a new run of `clean` beside the reviewed one."""

import re
import threading
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from outsift.api import apply_review
from outsift.environment import redacted
from outsift.errors import OutsiftError
from outsift.loop.review import Review
from outsift.service.processes import child
from outsift.service.review.logs import complaint_in


class NewRun:
    """Starts at once, in the background. When it is over it has either a `report` or a `failure`."""

    def __init__(self, review: Review, reviewed: Path, track: bool) -> None:
        stem = re.sub(r"(-reviewed)?-\d{8}-\d{6}(-\d+)?$", "", reviewed.name)
        self.folder = reviewed.with_name(f"{stem}-reviewed-{datetime.now():%Y%m%d-%H%M%S}")
        self.report, self.failure = self.folder / "report.html", ""
        self._review, self._track, self._decisions = review, track, review.decisions
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    @property
    def is_current(self) -> bool:
        """Whether no answer has changed since it began."""
        then, now = self._decisions, self._review.decisions
        return then.digest == now.digest

    def _run(self) -> None:
        try:
            if self._review.config.source and not self._review.outcome.given.attached.arrays:
                self._clean()
            else:  # the command cannot be given a table in memory, or arrays
                apply_review(self._review).save(self.folder)
        except Exception as error:  # whatever it is, the waiting page must be told
            self.failure = redacted(str(error)) or type(error).__name__

    def _clean(self) -> None:
        """In a process of its own, so that the page stays quick, and tracked if the reviewed run was."""
        settings = self._review.config.model_dump(mode="json") | {
            "out": str(self.folder),
            "track": self._track,
        }
        with TemporaryDirectory(prefix="outsift-") as scratch:
            file, log = Path(scratch, "settings.yaml"), Path(scratch, "clean.log")
            file.write_text(yaml.safe_dump(settings), encoding="utf-8")
            with child("The new run", ["outsift", "clean", f"--config={file}"], log, {}) as run:
                run.process.wait()
            if not self.report.exists():  # a run that is over `fail_above` fails, but has its report
                raise OutsiftError(complaint_in(log))
