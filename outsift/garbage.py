"""Keeping Python's garbage collector from walking, again and again, through objects that are all alive.

Importing the libraries makes a million of those, and so do the reasons of a large table.
"""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 200_000  # between two collections. Python's default is 700, or 2,000 since 3.13.


@contextmanager
def collecting_rarely() -> Iterator[None]:
    before = gc.get_threshold()
    if before[0] in (0, _NEW_OBJECTS):  # the caller has turned it off, or another thread will restore it
        yield
        return
    gc.set_threshold(_NEW_OBJECTS, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)


def skip_last_collection() -> None:
    """For a process of outsift's own, which closes its files itself."""
    atexit.register(gc.freeze)
