"""How a message names a setting: as a flag in a shell, a field in the dashboard, and otherwise a keyword."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Namer = Callable[[str, str], str]  # from a setting's key and a value, which may be "", to words


def as_keyword(key: str, value: str) -> str:
    return f"{key}={value!r}" if value else f"`{key}`"


def as_flag(key: str, value: str = "") -> str:
    return f"--{'classifier' if key == 'classifiers' else key.replace('_', '-')} {value}".rstrip()


_namer: ContextVar[Namer] = ContextVar("namer", default=as_keyword)


def setting(key: str, value: str = "") -> str:
    """The setting as the current user would give it, such as `--decimal comma` or `decimal='comma'`."""
    return _namer.get()(key, value)


@contextmanager
def naming_settings(namer: Namer) -> Iterator[None]:
    """Make `setting` speak an interface's own language inside this block."""
    token = _namer.set(namer)
    try:
        yield
    finally:
        _namer.reset(token)
