"""Measuring work in a process of its own, so that its peak memory is its own. Linux only."""

import multiprocessing
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil


def peak_gb(pid: int | str = "self") -> float:
    """The most memory that a live process has held. `getrusage` would count its parent's too."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e9 if found else 0.0


def _with_peak(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    return work(*arguments), peak_gb()


def in_new_process(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """What `work` returns, and the process's peak memory in GB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def run_command(
    command: Sequence[object], folder: Path, environment: Mapping[str, str] | None = None, exit_code: int = 0
) -> tuple[float, float]:
    """Wall seconds, and the peaks in GB of the command and of each process that it starts, added up."""
    peaks: dict[int, float] = {}
    start = time.perf_counter()
    with (folder / "output.txt").open("w") as output:
        settings = os.environ | dict(environment or {})
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=settings, stdout=output, stderr=output
        )
        threading.Thread(target=_note_peaks, args=(process, peaks), daemon=True).start()
        process.wait()
        took = time.perf_counter() - start
    if process.returncode != exit_code:
        raise SystemExit(f"{command} ended with {process.returncode}:\n{(folder / 'output.txt').read_text()}")
    return took, sum(list(peaks.values()))


def _note_peaks(process: subprocess.Popen, peaks: dict[int, float]) -> None:
    while process.returncode is None:
        with suppress(psutil.Error, OSError):
            for member in (root := psutil.Process(process.pid), *root.children(recursive=True)):
                peaks[member.pid] = peak_gb(member.pid) or peaks.get(member.pid, 0)
        time.sleep(0.2)
