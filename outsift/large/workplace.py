"""Where finished chunks wait until all are done, so that a killed run can go on."""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from outsift.files import RESULTS, is_replaceable
from outsift.large.judging import Chunk


class Workplace:
    """A hidden folder beside the results. A chunk's folder takes its name in one step, once it is complete."""

    def __init__(self, out: str | None, source: str, key: str) -> None:
        """`key` changes with anything that a result depends on. Without `out` nothing outlasts this object."""
        self._temporary = TemporaryDirectory(prefix="outsift-") if out is None else None
        parent = Path(self._temporary.name) if self._temporary else _beside(out or "")
        prefix = f".outsift-parts-{hashlib.sha256(os.fsencode(source)).hexdigest()[:12]}"
        self.path = parent / f"{prefix}-{key[:32]}"
        parent.mkdir(parents=True, exist_ok=True)
        self._lock = _lock(self.path)
        self._lock.acquire()
        self.path.mkdir(exist_ok=True)
        # Those of other data or settings hold the user's rows for nothing, unless their run is still going on.
        for stale in filter(Path.is_dir, parent.glob(f"{prefix}-*")):
            if stale != self.path:
                with suppress(TimeoutError):
                    _delete(stale, _lock(stale).acquire(blocking=False).lock)

    def folder(self, chunk: Chunk) -> Path:
        return self.path / str(chunk.start)

    def fill(self, chunk: Chunk, write: Callable[[Path], None]) -> None:
        draft = self.path / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        write(draft)
        for path in filter(Path.is_file, draft.rglob("*")):
            with path.open("rb+") as file:
                os.fsync(file.fileno())  # or a power cut could leave a finished chunk with empty files
        draft.rename(self.folder(chunk))

    def leave(self) -> None:
        """Keep the finished chunks for the next run."""
        self._lock.release()

    def delete(self) -> None:
        _delete(self.path, self._lock)


def _beside(out: str) -> Path:
    """On the results' disk, without making `out` a folder that holds something."""
    path = Path(out or RESULTS).expanduser().resolve()
    return path if not out or (path.exists() and not is_replaceable(path)) else path.parent


def _lock(path: Path) -> FileLock:
    return FileLock(f"{path}.lock", thread_local=False)


def _delete(path: Path, lock: FileLock) -> None:
    """Renamed first, so that a kill leaves no chunk half there."""
    with suppress(OSError):
        shutil.rmtree(path.rename(f"{path}-gone"), ignore_errors=True)
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)
