"""Judging chunks on a Dask cluster. Its workers read the parts themselves, and send back the files that they make."""

import socket
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from outsift.errors import InputError, OutsiftError
from outsift.naming import setting
from outsift.threads import one_thread
from outsift.version import code_fingerprint

if TYPE_CHECKING:
    from outsift.large.judging import Chunk, Judge
    from outsift.large.workplace import Workplace

SECONDS_TO_CONNECT = 15
_SECONDS_WITHOUT_WORKERS = 120


def check_scheduler(address: str) -> None:
    """Before any work."""
    if find_spec("prefect_dask") is None:
        raise InputError(
            f"The scheduler {address} needs prefect-dask, which is not installed. Run: pip install prefect-dask"
        )
    place = urlsplit(f"//{address.rpartition('://')[2]}")
    try:
        socket.create_connection((place.hostname, place.port or 0), timeout=10).close()
    except OSError as error:
        raise OutsiftError(
            f"The Dask scheduler at {address} cannot be reached ({error.strerror or error}). "
            f"Start it with `dask scheduler`, or leave {setting('scheduler')} off to run on this machine."
        ) from None


class Watch:
    """Tells the user what has gone wrong on a cluster. `kept` is what a run keeps as it goes, such as "parts"."""

    def __init__(self, address: str, kept: str) -> None:
        self._address, self._kept = address, f"Finished {kept} are kept."
        self._last_worker_seen = time.monotonic()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except OutsiftError:
            raise
        except Exception as error:  # Dask raises a plain Exception for a client that has lost its scheduler
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise OutsiftError(
                f"The run on the Dask cluster at {self._address} failed. Check that it runs, with outsift and "
                f"prefect-dask installed and memory to spare, and run again. {self._kept} It said: {cause}"
            ) from None

    def threads(self, client: Any) -> dict[str, int]:
        """Of each worker, by its address. It raises once there has long been none."""
        if workers := dict(client.nthreads()):
            self._last_worker_seen = time.monotonic()
        elif time.monotonic() - self._last_worker_seen > _SECONDS_WITHOUT_WORKERS:
            raise OutsiftError(
                f"The Dask scheduler at {self._address} has had no worker for {_SECONDS_WITHOUT_WORKERS} seconds. "
                f"Start one with `dask worker {self._address}` and run again. {self._kept}"
            )
        return workers


def judge_on_cluster(
    address: str, judge: "Judge", chunks: "Sequence[Chunk]", work: "Workplace"
) -> "Iterator[Chunk]":
    """Each chunk once it is stored. Dask itself gives the work of a worker that dies to another."""
    from distributed import Client  # of the `dask` extra

    watch = Watch(address, "parts")
    with watch.explaining(), Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False) as client:  # type: ignore[no-untyped-call]
        with warnings.catch_warnings():  # scattered instead, the sample would die with its worker
            warnings.filterwarnings("ignore", "Sending large graph")
            fitted = client.submit(judge.fitted, pure=False)
        for chunk, files in _finished(client, watch, fitted, chunks):
            work.fill(chunk, partial(_unpack, files))
            yield chunk


def _finished(
    client: Any, watch: Watch, fitted: Any, chunks: "Sequence[Chunk]"
) -> "Iterator[tuple[Chunk, dict[str, bytes]]]":
    """Only a few more than the workers can take are handed out, so that no results pile up."""
    waiting, running = iter(chunks), dict[Any, "Chunk"]()
    while True:
        threads = sum(watch.threads(client).values())
        for chunk in islice(waiting, max(threads + 1 - len(running), 0)):
            running[client.submit(_packed, fitted, chunk, code_fingerprint(), pure=False)] = chunk
        if not running:
            return
        time.sleep(0.2)
        for future in [own for own in running if own.done()]:
            try:
                files = future.result(timeout=SECONDS_TO_CONNECT)
            except TimeoutError:  # its worker has died since, and another does it again
                continue
            yield running.pop(future), files


def _packed(judge: "Judge", chunk: "Chunk", code: str) -> dict[str, bytes]:
    if code != code_fingerprint():
        raise OutsiftError(
            f"The Dask worker on {socket.gethostname()} has other versions of outsift or its libraries. "
            "Install the same there, and run again."
        )
    with TemporaryDirectory(prefix="outsift-") as folder, one_thread():
        judge.write(chunk, Path(folder))
        files = filter(Path.is_file, Path(folder).rglob("*"))
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _unpack(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
