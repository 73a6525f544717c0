"""Servers as child processes that cannot outlive their parent."""

import errno
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from outsift.environment import redacted
from outsift.errors import OutsiftError

LOOPBACK = "127.0.0.1"
_START_SECONDS = 300


def free_port(port: int = 0) -> int:
    """`port`, or for 0 any free one. Raises `OSError` if it cannot be had."""
    with socket.create_server((LOOPBACK, port)) as probe:
        port = int(probe.getsockname()[1])
    # A Mac lets one bind to loopback beside a server that listens on every address, as AirPlay does on 5000.
    if _listens(port):
        raise OSError(errno.EADDRINUSE, os.strerror(errno.EADDRINUSE))
    return port


@dataclass(frozen=True)
class Child:
    """A running child process."""

    name: str
    process: "subprocess.Popen[bytes]"
    log: Path

    def check(self) -> None:
        """Raise if it has stopped."""
        if self.process.poll() is not None:
            last_words = self.log.read_text(errors="replace").strip().splitlines()[-3:]
            raise OutsiftError(
                redacted("\n".join([f"{self.name} has stopped. The end of {self.log}:", *last_words]))
            )

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        """Return once it is ready, or raise if it stops or hangs first."""
        deadline = time.monotonic() + _START_SECONDS
        while not is_ready():
            self.check()
            if time.monotonic() > deadline:
                raise OutsiftError(
                    f"{self.name} did not start within {_START_SECONDS} seconds. See {self.log}."
                )
            time.sleep(0.05)

    def wait_for(self, port: int) -> "Child":
        """Return once it listens on `port`."""
        self.wait_until(lambda: _listens(port))
        return self


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def outlast(log: Path) -> None:
    """Wait for the child that last wrote this log. After its parent is killed, it takes some seconds to stop."""
    with FileLock(log.with_suffix(".lock")):
        pass


@contextmanager
def child(name: str, arguments: list[str], log: Path, environment: Mapping[str, str]) -> Iterator[Child]:
    """Run `python -m ARGUMENTS` for the length of the block.

    It has a session of its own, so that after Ctrl-C the parent can still tell it how a run ended.
    """
    # −P keeps a `flows` or `prefect` folder in the working directory from being imported.
    python = [sys.executable, "-P", "-m"]
    log.parent.mkdir(parents=True, exist_ok=True)
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [*python, "outsift.service.tether", str(log.with_suffix(".lock")), *python, *arguments],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env={**os.environ, **environment},
            start_new_session=True,
        ) as process,
    ):
        try:
            yield Child(name, process, log)
        finally:
            process.communicate()  # closes the pipe, and waits
