"""Questions about the Prefect server that this process talks to."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from prefect.settings import get_current_settings

from outsift.environment import is_own_prefect

Item = TypeVar("Item")


def on_own_server() -> bool:
    """Whether it keeps its records in outsift's home."""
    return is_own_prefect(get_current_settings().api.url)


def every(read: Callable[..., Sequence[Item]], **filters: Any) -> list[Item]:
    """All that one of the client's `read_` methods finds. The server gives 200 at a time."""
    found: list[Item] = []
    while page := read(offset=len(found), **filters):
        found += page
    return found
