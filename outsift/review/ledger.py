"""The decisions file: every decision that a reviewer has made on one source."""

import hashlib
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock
from pydantic import PlainSerializer, PlainValidator, TypeAdapter, ValidationError

from outsift.errors import InputError, OutsiftError
from outsift.files import replace_file
from outsift.home import home
from outsift.review.fingerprints import Basis, Key

Action = Literal["keep", "remove", "relabel"]

FORMAT_VERSION = 1
SUFFIX = ".decisions.json"

_DAY = r"20\d\d[-_.]?(0\d|1[0-2])[-_.]?[0-3]\d|[0-3]\d[-_.][0-3]\d[-_.]20\d\d"
_HOUR = r"[-_ T]?[0-2]\d([-_.:]?[0-5]\d){1,2}Z?"
_WEEK_OR_MONTH = r"20\d\d[-_]?W\d\d?|20\d\d[-_](0\d|1[0-2])|(?<![a-z])week[-_ ]?\d\d?"
_DATE = re.compile(rf"[-_. ]*(?<!\d)(({_DAY})({_HOUR})?|{_WEEK_OR_MONTH})(?!\d)", re.IGNORECASE)


@dataclass(frozen=True)
class Decision:
    """`key` finds the row. `id` and `label` are for readers, and `id` also tells a changed row from a lost one."""

    key: Annotated[Key, PlainValidator(lambda text: Key.parse(str(text))), PlainSerializer(str)]
    decision: Action
    new_label: str = ""
    id: str = ""
    label: str = ""
    decided: str = field(default="", compare=False)  # ISO 8601, UTC


@dataclass(frozen=True)
class DecisionBatch:
    """Decisions on rows that are known by the same columns."""

    basis: Basis
    decisions: tuple[Decision, ...]


@dataclass(frozen=True)
class _File:
    format_version: int
    reviews: tuple[DecisionBatch, ...]


def ledger_path(source: str, sheet: str = "") -> Path:
    """Beside the source, under its name less any date, so that each week's export finds it.

    A source that is no file, or lies in a read-only folder, has its decisions under OUTSIFT_HOME.
    """
    file, sheet = Path(source).expanduser().absolute(), f".{_as_name(sheet)}" if sheet else ""
    if not file.is_file():
        return home() / "decisions" / f"{_as_name(source)}{SUFFIX}"
    stem = Path(re.sub(r"\.(gz|bz2|xz|zip|zst)$", "", file.name, flags=re.IGNORECASE)).stem
    beside = file.parent.resolve() / f"{_DATE.sub('', stem).strip('-_. ') or 'table'}{sheet}{SUFFIX}"
    elsewhere = home() / "decisions" / folder_digest(beside) / beside.name
    if elsewhere.exists() or not (beside.exists() or os.access(beside.parent, os.W_OK)):
        return elsewhere
    return beside


def folder_digest(path: Path) -> str:
    """Tells files of one name apart, without giving away where they are."""
    return hashlib.sha256(os.fsencode(path.parent)).hexdigest()[:12]


def _as_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text)


def read_ledger(path: Path) -> tuple[DecisionBatch, ...]:
    """What the file holds; nothing if there is none."""
    try:
        content = json.loads(path.read_bytes())
        version = content.get("format_version") if isinstance(content, dict) else None
        if version == FORMAT_VERSION:
            return TypeAdapter(_File).validate_python(content).reviews
        problem = f"its format_version is {version!r}, and this outsift reads {FORMAT_VERSION}"
    except FileNotFoundError:
        return ()
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (OSError, ValueError) as error:
        problem = str(error)
    raise InputError(f"The decisions in {path} cannot be read ({problem}). Mend the file, or move it away.")


def merged(reviews: Iterable[DecisionBatch]) -> tuple[DecisionBatch, ...]:
    """One review per basis and one decision per row. A later one wins, unless it says the same."""
    by_basis: dict[Basis, dict[tuple[int, int, int], Decision]] = {}
    for review in reviews:
        for new in review.decisions:
            known, row = by_basis.setdefault(review.basis, {}), (new.key.cells, new.key.label, new.key.copy)
            if row not in known or (known[row].decision, known[row].new_label) != (
                new.decision,
                new.new_label,
            ):
                known[row] = new
    return tuple(DecisionBatch(basis, tuple(known.values())) for basis, known in by_basis.items())


def add_to_ledger(path: Path, carried: Iterable[DecisionBatch], given: Iterable[DecisionBatch]) -> None:
    """Merge into what the file holds now, which another run may have added to. It beats `carried`, but not `given`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=60):
            stored = read_ledger(path)
            if (reviews := merged([*carried, *stored, *given])) != stored:
                content = TypeAdapter(_File).dump_json(_File(FORMAT_VERSION, reviews), indent=2)
                replace_file(path, content + b"\n")
    except OSError as error:
        raise OutsiftError(
            f"The decisions could not be stored in {path}: {error.strerror or 'another run holds its lock'}. "
            "The earlier ones are intact. Give the sheet again with --decisions."
        ) from error
