"""Errors whose message is meant for the user, each with the exit code that the CLI gives it."""

from pathlib import Path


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


class TooManyFlaggedError(FinishedBadlyError):
    """The run finished and wrote its results, but flagged more rows than `fail_above` allows."""

    exit_code = 3
