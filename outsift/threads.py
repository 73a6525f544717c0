"""Spreading work that releases the GIL over the cores."""

import contextvars
import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import joblib

Item = TypeVar("Item")
Result = TypeVar("Result")

_local = threading.local()


@functools.cache
def cores() -> int:
    """The cores that this process may use, container limits included."""
    return int(joblib.cpu_count())


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep `in_threads` serial inside this block, because the caller is itself one of several workers."""
    before = getattr(_local, "serial", False)
    _local.serial = True
    try:
        yield
    finally:
        _local.serial = before


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None = None
) -> list[Result]:
    """`[work(item) for item in items]` on `n_jobs` threads: all cores for None or −1, one when nested."""
    items = list(items)
    workers = min(len(items), cores() if n_jobs is None or n_jobs < 1 else n_jobs)
    if workers <= 1:
        return [work(item) for item in items]
    return run_jobs([functools.partial(one_thread()(work), item) for item in items], workers)


def run_jobs(jobs: Sequence[Callable[[], Result]], workers: int) -> list[Result]:
    """Each keeps the caller's context, which says how a message names a setting."""
    if workers <= 1 or getattr(_local, "serial", False):
        return [job() for job in jobs]
    context = contextvars.copy_context()
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(lambda job: context.copy().run(job), jobs))


def as_jobs(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Callable[[], Result]]:
    """A call for each of a few long items, to be run on `cores()` threads.

    Those of a last round that leaves cores idle may spread over them.
    """
    in_full_rounds = len(items) - len(items) % cores()
    return [
        functools.partial(one_thread()(work) if place < in_full_rounds else work, item)
        for place, item in enumerate(items)
    ]


@contextmanager
def meanwhile(work: Callable[[], Result], n_jobs: int | None = None) -> Iterator[Callable[[], Result]]:
    """Do `work` during the block, so that the Python of one overlaps the kernels of the other.

    Yields a function that waits for its result.
    """
    if 1 in (cores(), n_jobs) or getattr(_local, "serial", False):
        yield work
        return
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(contextvars.copy_context().run, work).result


def blocks(n: int, size: int) -> list[slice]:
    """Cut `range(n)` into slices. The cuts ignore the thread count, so that results do too."""
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]
