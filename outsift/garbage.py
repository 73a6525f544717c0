"""When memory is looked after: by Python's garbage collector, and by the C library."""

import atexit
import ctypes
import gc
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 200_000  # between two collections. Python's default is 700, or 2,000 since 3.13.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # glibc's numbers for these settings
_LARGE_ARRAY, _SPARE_ROOM = 4 << 20, 16 << 20  # bytes


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Keep the collector from walking, again and again, through objects that are all alive.

    Importing the libraries makes a million of those, and so do the reasons of a large table.
    """
    before = gc.get_threshold()
    if before[0] in (0, _NEW_OBJECTS):  # the caller has turned it off, or another thread will restore it
        yield
        return
    gc.set_threshold(_NEW_OBJECTS, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def importing() -> Iterator[None]:
    """What the block makes is there to stay, so it joins the oldest generation without being looked through."""
    with collecting_rarely():
        yield
        if not gc.get_freeze_count():  # or the caller has frozen objects, which must stay so
            gc.freeze()
            gc.unfreeze()


def skip_last_collection() -> None:
    """For a process of outsift's own, which closes its files itself."""
    atexit.register(gc.freeze)


def return_large_arrays() -> None:
    """For a process of outsift's own. Left to itself, glibc keeps freed arrays of up to 32 MB in eight heaps a core."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, _LARGE_ARRAY)
        mallopt(_M_TRIM_THRESHOLD, _SPARE_ROOM)
        mallopt(_M_ARENA_MAX, os.cpu_count() or 1)
