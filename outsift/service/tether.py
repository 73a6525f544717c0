"""Run a command until this program's standard input closes, then end it and all that it started.

The parent holds the other end of that pipe, and the system closes it however the parent ends, kill -9 included.
The first argument names a file that stays locked until the last process is gone.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading

import psutil

_GRACE_SECONDS = 10


def main(lock: str, command: list[str]) -> int:
    """The command's exit code."""
    child = psutil.Popen(command, stdin=subprocess.DEVNULL)
    from filelock import FileLock  # only now, so that the command does not wait for the import

    with FileLock(lock):
        return _attend(child)


def _attend(child: psutil.Popen) -> int:
    over = threading.Event()

    def watch_input() -> None:
        os.read(0, 1)
        over.set()

    signal.signal(signal.SIGTERM, lambda *_: over.set())
    threading.Thread(target=watch_input, daemon=True).start()
    family = {child}
    # Polled, because the children of a process that has died can no longer be found through it.
    while child.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = {process for process in family if process.is_running()} | set(
                child.children(recursive=True)
            )
        if over.is_set():
            break
        over.wait(1)
    for stop in ("terminate", "kill"):
        for process in family:
            with contextlib.suppress(psutil.Error):
                getattr(process, stop)()
        family = set(psutil.wait_procs(family, _GRACE_SECONDS)[1])
    return int(child.returncode or 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
