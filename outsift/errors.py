"""Errors whose message is meant for the user, each with the exit code that the CLI gives it."""

from pathlib import Path
from typing import ClassVar


class OutsiftError(Exception):
    """A step failed for a reason that the message explains."""

    exit_code = 1


class InputError(OutsiftError, ValueError):
    """The table or the settings are unusable. The message names the thing, its value and the remedy."""

    exit_code = 2


class FinishedBadlyError(OutsiftError):
    """The run failed after writing its results, which are in `folder` if it wrote any."""

    def __init__(self, message: str, folder: Path | None = None) -> None:
        super().__init__(message)
        self.folder = folder


class LimitError(FinishedBadlyError):
    """The run finished and wrote its results, but they are past a limit that the user set."""

    exit_code = 3
    setting: ClassVar[str]


class TooManyFlaggedError(LimitError):
    """It flagged more rows than `fail_above` allows."""

    setting = "fail_above"


class DriftError(LimitError):
    """Its rows differ as a whole from the reference."""

    setting = "fail_on_drift"
