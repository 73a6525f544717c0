"""Which files a folder or a pattern stands for, in which order, and in which pieces."""

import glob
import itertools
import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from outsift.data.sources.one_file import FORMATS, unreadable
from outsift.errors import InputError

PIECE_CELLS = 5_000_000
_PIECE_BYTES = 2**27
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# Hidden files, markers such as _SUCCESS, a spreadsheet's lock, a reviewer's decisions, and what is plainly prose.
_NO_PART = re.compile(r"\.|~\$|_[^=]*$|.*\.decisions\.json$|(readme|licen[cs]e)(\.\w+)?$", re.IGNORECASE)
_PACKED = re.compile(r"\.(gz|bz2|xz|zip)$")


@dataclass(frozen=True)
class Part:
    """A file, or some rows of a large Parquet file."""

    path: Path
    file: str  # its path below the folder, with slashes
    rows: range | None = None

    @property
    def name(self) -> str:
        """Unique among the parts, and fit to be a path below another folder."""
        stem, dot, ending = self.file.rpartition(".")
        return self.file if self.rows is None else f"{stem}-from-{self.rows.start:010}{dot}{ending}"

    @property
    def partition(self) -> dict[str, str | None]:
        """The columns that folders such as `year=2024` stand for."""
        folders = [own.partition("=") for own in self.file.split("/")[:-1] if "=" in own[1:]]
        return {unquote(key): None if own in ("", _NO_VALUE) else unquote(own) for key, _, own in folders}


def files_under(folder: Path, pattern: str) -> list[Path]:
    """In natural order, `part-2` before `part-10`. A folder that the pattern matches counts with all its files."""
    if (folder / "_delta_log").is_dir():
        raise InputError(
            f"{folder} is a Delta table, whose files hold deleted rows too. Export it as Parquet."
        )
    if _holds_results(folder) and not pattern:
        raise InputError(f"{folder} holds the results of a run. Name the table in it that you mean.")
    matches = glob.glob(pattern, root_dir=folder, recursive=True) if pattern else [""]  # noqa: PTH207
    wanted = (own for own in map(Path, matches) if not any(_is_no_part(folder / up) for up in _down_to(own)))
    files = {file for own in wanted for file in _walk(folder / own)}
    return sorted(files, key=_natural)


def format_of(path: Path) -> str | None:
    return FORMATS.get(Path(_PACKED.sub("", path.name.lower())).suffix)


def pieces(path: Path, folder: Path) -> list[Part]:
    """None of an empty file, and of a Parquet file as many as keep each one small."""
    import pyarrow.parquet as pq

    file = path.relative_to(folder).as_posix()
    try:
        if not path.stat().st_size:
            return []
        if FORMATS.get(path.suffix.lower()) != "parquet":
            return [Part(path, file)]
        about = pq.read_metadata(path)
    except pa.ArrowException as error:
        raise InputError(f"Cannot read the part {file} as Parquet: {error} Export it again.") from None
    except OSError as error:
        raise unreadable(path, error) from None
    n, size = about.num_rows, sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
    count = min(n, math.ceil(max(n * about.num_columns / PIECE_CELLS, size / _PIECE_BYTES)))
    if count <= 1:
        return [Part(path, file)] * count
    bounds = [n * i // count for i in range(count + 1)]
    return [Part(path, file, range(*own)) for own in itertools.pairwise(bounds)]


def _down_to(relative: Path) -> list[Path]:
    return [relative, *relative.parents][:-1]


def _walk(path: Path) -> Iterator[Path]:
    """A link to a folder is not followed, so that no file counts twice."""
    if not path.is_dir():
        yield path
        return
    try:
        entries = list(os.scandir(path))
    except OSError as error:
        raise unreadable(path, error) from None
    for entry in entries:
        if not _is_no_part(Path(entry)) and not (entry.is_symlink() and entry.is_dir()):
            yield from _walk(Path(entry))


def _is_no_part(path: Path) -> bool:
    return bool(_NO_PART.match(path.name)) or _holds_results(path)


def _holds_results(folder: Path) -> bool:
    return (folder / "summary.json").is_file() and (folder / "report.html").is_file()


def _natural(path: Path) -> tuple[list[Any], str]:
    runs = re.split(r"([0-9]+)", path.as_posix())
    return [int(own) if i % 2 else own for i, own in enumerate(runs)], path.as_posix()
