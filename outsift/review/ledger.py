"""The decisions file: every decision that a reviewer has made on one source."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock
from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator, TypeAdapter, ValidationError

from outsift.errors import InputError, OutsiftError
from outsift.files import replace_file
from outsift.naming import setting
from outsift.review.keys import Basis, Key

Action = Literal["keep", "remove", "relabel"]

FORMAT_VERSION = 2


def _time(text: str) -> datetime:
    """One without a zone is in UTC, and a decision without a time is the oldest."""
    time = datetime.fromisoformat(text or "1970-01-01")
    return time if time.tzinfo else time.replace(tzinfo=UTC)


@dataclass(frozen=True)
class CellEdit:
    column: str
    new_value: str  # as the table would have it
    number: float | None = None  # the same, for the day when the table is saved with another decimal mark
    # A fingerprint of the cell before, or "" if its row was gone by the time that the sheet came back.
    was: Annotated[str, Field(pattern="^([0-9a-f]{16})?$")] = field(default="", compare=False)


@dataclass(frozen=True)
class Decision:
    """`key` finds the row. `id` and `label` are for readers, and `id` also tells a changed row from a lost one."""

    key: Annotated[Key, PlainValidator(lambda text: Key.parse(str(text))), PlainSerializer(str)]
    decision: Literal[Action, "edit"]
    new_label: str = ""
    id: str = ""
    label: str = ""
    decided: Annotated[str, AfterValidator(lambda text: _time(text) and text)] = ""  # ISO 8601
    cell: CellEdit | None = None

    def __post_init__(self) -> None:
        if (self.decision == "edit") != (self.cell is not None):
            raise ValueError("a decision has a cell if it is an edit, and only then")

    @property
    def time(self) -> datetime:
        return _time(self.decided)

    @property
    def row(self) -> tuple[object, ...]:
        """The same for two decisions of one basis that are surely about one row."""
        if self.key.written is None:  # a key of format 1 has no number
            return self.key.content, self.key.copy, self.id
        return self.key.content, self.key.number, self.key.copy if self.key.number is None else 0

    @property
    def subject(self) -> tuple[object, ...]:
        """The same for two that are about one cell, or both about one row as a whole."""
        return self.row, self.cell and self.cell.column


@dataclass(frozen=True)
class DecisionBatch:
    """Decisions on rows that are known by the same columns."""

    basis: Basis
    decisions: tuple[Decision, ...]


@dataclass(frozen=True)
class _File:
    format_version: int
    reviews: tuple[DecisionBatch, ...]


_FILE = TypeAdapter(_File)


def read_ledger(path: Path) -> tuple[DecisionBatch, ...]:
    """What the file holds; nothing if there is none."""
    try:
        content = json.loads(path.read_bytes())
        version = content.get("format_version") if isinstance(content, dict) else None
        if version in (1, FORMAT_VERSION):  # format 2 only adds to the keys and the basis, and has edits
            return _FILE.validate_python(content).reviews
        problem = f"its format_version is {version!r}, and this outsift reads 1 and {FORMAT_VERSION}"
    except (FileNotFoundError, NotADirectoryError):
        return ()
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (OSError, ValueError) as error:
        problem = str(error)
    raise InputError(f"The decisions in {path} cannot be read ({problem}). Mend the file, or move it away.")


def time_after(batches: Iterable[DecisionBatch]) -> str:
    """The time for a new decision: now, or just after the latest one if another machine's clock was ahead."""
    times = [each.time + timedelta(milliseconds=1) for batch in batches for each in batch.decisions]
    return max([datetime.now(UTC), *times]).isoformat(timespec="milliseconds")


def merged(batches: Iterable[DecisionBatch]) -> tuple[DecisionBatch, ...]:
    """One batch per basis and one decision per row or cell: the last one, whichever file it came from."""
    by_basis: dict[Basis, dict[object, Decision]] = {}
    for batch in batches:
        for new in batch.decisions:
            known = by_basis.setdefault(batch.basis, {})
            if known.setdefault(new.subject, new).time <= new.time:
                known[new.subject] = new
    return tuple(DecisionBatch(basis, tuple(known.values())) for basis, known in by_basis.items())


def add_to_ledger(path: Path, batches: Iterable[DecisionBatch]) -> None:
    """Merge into what the file holds now, which another run may have added to."""
    with locked(path, f"Give the sheet again with {setting('decisions')}."):
        stored = read_ledger(path)
        if (reviews := merged([*stored, *batches])) != stored:
            write_ledger(path, reviews)


def write_ledger(path: Path, batches: Iterable[DecisionBatch]) -> None:
    """Replace the file. Where others may write to it, the caller has read it under the same `locked`."""
    content = _FILE.dump_json(_File(FORMAT_VERSION, tuple(batches)), indent=2, exclude_none=True)
    replace_file(path, content + b"\n")


@contextmanager
def locked(path: Path, remedy: str) -> Iterator[None]:
    """Keep every other writer of the file waiting."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=60):
            yield
    except OSError as error:
        raise OutsiftError(
            f"The decisions could not be stored in {path}: {error.strerror or 'another run holds its lock'}. "
            f"The earlier ones are intact. {remedy}"
        ) from error
