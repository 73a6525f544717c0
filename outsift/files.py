"""Writing files and folders so that they appear whole or not at all."""

import itertools
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from outsift.errors import InputError, OutsiftError
from outsift.naming import setting

RESULTS = "outsift-results"
_MIN_FREE_BYTES = 20e6
_DRAFTS = f".*.{'[0-9a-f]' * 8}.partial"


def _hidden_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")


def replace_file(path: Path, content: bytes) -> None:
    """Put `content` at `path` in one step. On a full disk, the old content stays."""
    draft = _hidden_beside(path)
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave an empty file in the old one's place
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def room_in(folder: Path) -> Iterator[None]:
    """Name a full disk, before the block and if it fails: a database's own error seldom does."""

    def check() -> None:
        if (free := shutil.disk_usage(_nearest_existing(folder)).free) < _MIN_FREE_BYTES:
            raise OutsiftError(
                f"The disk that holds {folder} is full: {free / 1e6:.1f} MB are left. "
                "Free some space, or set OUTSIFT_HOME to a folder on another disk."
            ) from None

    check()
    try:
        yield
    except Exception as error:
        if not isinstance(error, OutsiftError):
            check()
        raise


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())


def check_out(out: str) -> None:
    """Refuse, before any work, a results folder that holds an earlier result or cannot be made."""
    path = Path(out or RESULTS).expanduser().resolve()
    if (path / "summary.json").exists():
        raise InputError(
            f"{path} holds an earlier result, which is never overwritten. "
            f"Name another folder with {setting('out')}, or leave it off to get a new one for each run."
        )
    existing = _nearest_existing(path)
    if not existing.is_dir():
        raise InputError(
            f"The results cannot go to {path}, because {existing} is a file. Name a folder with {setting('out')}."
        )
    if not os.access(existing, os.W_OK):
        raise InputError(
            f"The results cannot go to {path}: {existing} is read-only. Name another with {setting('out')}."
        )


@contextmanager
def results_folder(out: str, name: str, own_folder: bool = False) -> Iterator["Draft"]:
    """A hidden folder to write into, which takes its real name when the block ends well.

    That name is `out`, if it is new or empty. Otherwise, or with `own_folder`, it is a new folder inside `out`,
    named after `name` and the time.
    """
    parent = Path(out or RESULTS).expanduser().resolve()
    stem = re.sub(r"[^\w.-]+", "-", name)[:60].strip(".-") or "table"
    try:
        for folder in {parent, parent.parent, Path(RESULTS).resolve()}:
            _sweep(folder)
        inside = own_folder or not out or (parent.exists() and not is_replaceable(parent))
        final = parent / f"{stem}-{datetime.now():%Y%m%d-%H%M%S}" if inside else parent
        draft = Draft(_hidden_beside(final), final)
        with _owning(draft.path):
            draft.path.mkdir()
            yield draft
            draft.path = _move_to_free_name(draft.path, final)
    except OSError as error:
        raise OutsiftError(
            f"The results could not be written to {parent}: {error.strerror or error}. Nothing else was changed."
        ) from error


@contextmanager
def _owning(draft: Path) -> Iterator[None]:
    """Lock the draft, and delete what is left of it afterwards. However a process ends, its lock is freed."""
    lock = draft.with_suffix(".lock")
    held = FileLock(lock, blocking=False)
    held.acquire()
    try:
        yield
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        held.release()
        lock.unlink(missing_ok=True)


def _sweep(folder: Path) -> None:
    """Delete the drafts of runs that were killed, since they hold the user's rows."""
    for draft in filter(os.path.isdir, folder.glob(_DRAFTS)):
        with suppress(OSError), _owning(draft):  # a running writer holds its lock
            pass


def is_replaceable(folder: Path) -> bool:
    """Whether the finished folder can take this one's place. A container's volume, for one, cannot be replaced."""
    in_use = folder == Path.cwd() or folder.is_mount() or any(folder.iterdir())
    return not in_use and os.access(folder.parent, os.W_OK)


@dataclass
class Draft:
    """`path` is the hidden folder inside the `with` block, and the finished one after it."""

    path: Path
    final: Path  # the name that it is to take, unless another run takes it first


def _move_to_free_name(draft: Path, final: Path) -> Path:
    """Renaming fails on a folder that holds anything, so of two runs that race for one name, both are kept."""
    for attempt in itertools.count(1):
        target = final if attempt == 1 else final.with_name(f"{final.name}-{attempt}")
        with suppress(OSError):
            target.rmdir()  # Windows does not rename onto an empty folder either
        try:
            return draft.rename(target)
        except OSError:
            if not target.exists():
                raise
    raise AssertionError("unreachable")
