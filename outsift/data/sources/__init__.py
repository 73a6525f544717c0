"""Files and datasets: reading them, and writing rows back in the same format."""

from outsift.data.sources.loading import load_table

__all__ = ["load_table"]
