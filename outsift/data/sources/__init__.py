"""Files and datasets: reading them, and writing rows back in the same format."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from outsift.data.sources.loading import load_table

__all__ = ["load_table"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `Source` can be imported without waiting for pandas and Arrow.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from outsift.data.sources import loading

    return getattr(loading, name)
