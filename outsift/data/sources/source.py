"""What a SOURCE, as the user typed it, stands for."""

import os
import re
from dataclasses import dataclass
from os.path import isdir, isfile
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from outsift.config.passwords import hold_secrets
from outsift.text import printable

Kind = Literal["file", "database", "openml", "sklearn"]
_SCHEMES: tuple[Kind, ...] = ("openml", "sklearn")
_WILDCARD = re.compile(r"[*?]|\[.+\]")
_URL = re.compile(r"(?P<backend>[a-zA-Z][\w:]+)(\+\w+)?://([^/]*@)?(?P<place>[^?]*).*", re.DOTALL)


@dataclass(frozen=True)
class Source:
    """A file or several, a query on a database, or a dataset that OpenML or scikit-learn knows by `key`.

    `str` gives it back as it was typed, but for a password.
    """

    kind: Kind
    key: str  # a path or a pattern as it was typed, a URL without its secrets, or what follows the colon
    query: str = ""  # of a database

    @classmethod
    def parse(cls, text: "str | os.PathLike[str] | Source", query: str = "") -> "Source":
        """Text that is no URL, and starts with neither `openml:` nor `sklearn:`, is a path. This looks at no file."""
        if isinstance(text, Source):
            return text
        if isinstance(text, str) and _URL.fullmatch(text):
            return cls("database", hold_secrets(text), query.strip().rstrip("; \t\r\n"))
        for kind in _SCHEMES:
            if isinstance(text, str) and text.startswith(f"{kind}:"):
                return cls(kind, text.removeprefix(f"{kind}:"))
        return cls("file", os.fspath(text))

    def __str__(self) -> str:
        return f"{self.kind}:{self.key}" if self.kind in _SCHEMES else self.key

    @property
    def path(self) -> Path | None:
        """Where a file, a folder or the matches of a pattern are or should be."""
        return _expanded(self.key) if self.kind == "file" else None

    def folder_and_pattern(self) -> tuple[Path, str] | None:
        """For a table of parts, their folder and the pattern below it, if any. A real name is never a pattern."""
        # Unlike those of `Path`, these tests do not fail on a name that is too long or out of reach.
        if (path := self.path) is None or isfile(path):  # noqa: PTH113
            return None
        for folder in filter(isdir, (path, *path.parents)):
            pattern = "/".join(path.relative_to(folder).parts)
            return (folder, pattern) if not pattern or _WILDCARD.search(pattern) else None
        return None

    @property
    def database_file(self) -> Path | None:
        """Where an SQLite database is or should be."""
        url = self._url
        return (
            _expanded(unquote(url["place"].removeprefix("/"))) if url and url["backend"] == "sqlite" else None
        )

    @property
    def location(self) -> str:
        """A SOURCE that means the same in any working folder."""
        if self.database_file:
            return f"sqlite:///{str(self.database_file.absolute()).replace('%', '%25').replace('?', '%3F')}"
        return str(self.path.absolute() if self.path else self)

    @property
    def identity(self) -> str:
        """The same for every way to spell one file's path. It reveals the folder, so it is not for showing.

        A database has one for each query, whatever the driver and the query's spacing.
        """
        if self.kind != "database":
            return str(self.path.resolve() if self.path else self)
        place = self.database_file.resolve() if self.database_file else self.key.partition("://")[2]
        return f"{place} {' '.join(self.query.split())}"

    @property
    def name(self) -> str:
        """For a terminal, a page or a run's name: without the folder, and without control characters."""
        if url := self._url:
            return printable(unquote(url["place"].rstrip("/").rpartition("/")[2]) or url["backend"])
        if place := self.folder_and_pattern():
            return printable(place[0].resolve().name or "table")
        return printable(self.path.name if self.path else str(self))

    @property
    def _url(self) -> re.Match[str] | None:
        return _URL.fullmatch(self.key) if self.kind == "database" else None


def _expanded(path: str) -> Path:
    """Unlike `Path.expanduser`, this leaves `~$book.xlsx` alone instead of failing to find that user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
