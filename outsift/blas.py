"""One BLAS thread per caller, for as long as any of our own threads are at work."""

import functools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit: Any = None
_users = 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS from spawning threads inside ours, and its sums from depending on the number of cores.

    The limit holds for the whole process, so of overlapping callers the first sets it and the last lifts it.
    """
    global _limit, _users
    with _lock:
        if not _users:
            _limit = _in_passing_thread(lambda: _controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _in_passing_thread(_limit.restore_original_limits)


@functools.cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def _in_passing_thread(work: Callable[[], Any]) -> Any:
    """Since threadpoolctl 3.8, the thread that sets a limit is the only one heard for as long as it lives."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()
