"""Finished folds on disk, so that a rerun does only what is left.

Prefect's own cache would be written where a task runs, which on a cluster is another machine's disk.
"""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd

from outsift.errors import OutsiftError
from outsift.files import replace_file
from outsift.home import home
from outsift.version import code_fingerprint

_DAY = 86_400


def cache_key(*inputs: object) -> str:
    """Changes with the `repr` of any input, with outsift's code, and with the libraries that compute for it."""
    return hashlib.sha256(repr((code_fingerprint(), inputs)).encode()).hexdigest()


class FoldCache:
    """Tables in files named KEY.EXPIRY.parquet. Opening the cache deletes those that have expired."""

    def __init__(self, days: float) -> None:
        self.folder = home() / "cache" / "folds"
        self._seconds = days * _DAY
        self._files: dict[str, Path] = {}
        now = time.time()
        for path in self.folder.glob("*"):
            with suppress(FileNotFoundError):  # another study may be sweeping too
                key, expiry = (*path.name.split("."), "")[:2]
                written = path.stat().st_mtime
                # A file without an expiry is a draft, which a killed process may have left.
                if now > (int(expiry) if key and expiry.isdecimal() else written + _DAY):
                    path.unlink()
                elif key and now < written + self._seconds:
                    self._files[key] = path

    def get(self, key: str) -> pd.DataFrame | None:
        """The table, unless it is absent, too old or damaged."""
        with suppress(KeyError, OSError, ValueError):
            return pd.read_parquet(self._files[key])
        return None

    def put(self, key: str, table: pd.DataFrame) -> None:
        """Keep the table, whole or not at all."""
        if not self._seconds:
            return
        try:
            replace_file(
                self.folder / f"{key}.{int(time.time() + self._seconds)}.parquet", table.to_parquet()
            )
        except OSError as error:
            raise OutsiftError(
                f"A finished fold could not be kept in {self.folder}: {error.strerror or error}. "
                "Make room there and run again, which reuses the folds kept so far."
            ) from None
