"""A run's progress, for the dashboard's bar and log, and the terminal's bar."""

import logging
import time
from typing import cast
from uuid import UUID

from prefect import get_run_logger
from prefect.artifacts import create_progress_artifact, update_progress_artifact

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_UPDATES = 1.0


class Progress:
    """Call it, from the flow, with the share that is done and what happens now."""

    def __init__(self) -> None:
        self._artifact = cast(UUID, create_progress_artifact(0, key="progress", description="Starting"))
        self._updated = time.monotonic()
        self._percent = -1

    def __call__(self, done: float, doing: str) -> None:
        logger.debug(doing, extra={"done": done})
        if (percent := int(100 * done)) != self._percent:  # a study has thousands of folds
            get_run_logger().info("%d%%: %s", percent, doing)
            self._percent = percent
        if done == 1 or time.monotonic() - self._updated > _SECONDS_BETWEEN_UPDATES:
            update_progress_artifact(self._artifact, 100 * done, f"{percent}%: {doing}")
            self._updated = time.monotonic()
