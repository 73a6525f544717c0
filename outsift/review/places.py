"""Where a source's decisions files are."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from outsift.data.sources.source import Source
from outsift.home import home

SUFFIX = ".decisions.json"

_DAY = r"20\d\d[-_.]?(0\d|1[0-2])[-_.]?[0-3]\d|[0-3]\d[-_.][0-3]\d[-_.]20\d\d"
_HOUR = r"[-_ T]?[0-2]\d([-_.:]?[0-5]\d){1,2}Z?"
_WEEK_OR_MONTH = r"20\d\d[-_]?W\d\d?|20\d\d[-_](0\d|1[0-2])|(?<![a-z])week[-_ ]?\d\d?"
_DATE = re.compile(rf"[-_. ]*(?<!\d)(({_DAY})({_HOUR})?|{_WEEK_OR_MONTH})(?!\d)", re.IGNORECASE)


@dataclass(frozen=True)
class Place:
    """Every folder that may hold a source's decisions, the preferred one first, and how its files' names start."""

    folders: tuple[Path, ...]
    stem: str

    @classmethod
    def of(cls, source: Source) -> "Place":
        """Beside a file, under its name less any date, so that each week's export finds them.

        A source that is no file, or lies in a read-only folder, has them under OUTSIFT_HOME. Rights change and
        differ between people, so both folders are always read. Parts have them beside their folder, which the next
        export may replace. A database has a file for each query.
        """
        if source.kind == "database":
            return cls(
                (home() / "decisions",), f"{_as_name(source.name)[:60]}-{folder_digest(source.identity)}"
            )
        if source.path is None:
            return cls((home() / "decisions",), _as_name(str(source)))
        if parts := source.folder_and_pattern():
            folder, pattern = parts[0].resolve(), _as_name(parts[1].rpartition(".")[0] or parts[1])
            beside, stem = folder.parent, f"{folder.name}-{pattern.strip('-_.')}"
        else:
            stem = Path(re.sub(r"\.(gz|bz2|xz|zip|zst)$", "", source.path.name, flags=re.IGNORECASE)).stem
            beside = source.path.absolute().parent.resolve()
        folders = beside, home() / "decisions" / folder_digest(beside)
        return cls(
            folders if os.access(beside, os.W_OK) else folders[::-1],
            _DATE.sub("", stem).strip("-_. ") or "table",
        )

    def files(self, sheet: str = "") -> list[Path]:
        """One in each folder, for runs that name this sheet or none. They may not exist."""
        name = f"{self.stem}.{_as_name(sheet)}" if sheet else self.stem
        return [folder / f"{name}{SUFFIX}" for folder in self.folders]


def folder_digest(folder: Path | str) -> str:
    """Tells files of one name apart, without giving away where they are."""
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]


def _as_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text)
