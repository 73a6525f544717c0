"""Predictions and embeddings that a Python caller gives as arrays, beside the table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy import sparse

from outsift.errors import InputError

_SETTINGS = ("predictions", "embeddings")


@dataclass(frozen=True)
class Attached:
    """They are read as columns are, but never become part of the table."""

    arrays: Mapping[str, Any] = field(default_factory=dict)  # by setting
    index: pd.Index | None = None  # of the caller's table

    @classmethod
    def split(cls, settings: Mapping[str, Any], table: Any) -> tuple["Attached", dict[str, Any]]:
        """The arrays among the settings, and the other settings."""
        arrays = {key: settings[key] for key in _SETTINGS if _is_array(settings.get(key))}
        others = {key: value for key, value in settings.items() if key not in arrays}
        return cls(arrays, table.index if isinstance(table, pd.DataFrame) else None), others

    def join(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
        """`frame` with further columns such as `predictions[spam]`, and the setting that each of those is given as."""
        given: dict[str, str] = {}
        for key, own in self.arrays.items():
            added = _as_columns(key, _aligned(key, own, len(frame), self.index))
            if taken := [name for name in added if name in frame]:
                raise InputError(f"{key} is an array, but the table has a column {taken[0]!r}. Rename it.")
            frame = frame.assign(**{name: column.array for name, column in added.items()})
            given |= dict.fromkeys(added, key)
        return frame, given


def _is_array(value: Any) -> bool:
    """As against the names of columns. A frame's may be whole numbers."""
    if isinstance(value, list | tuple):
        return any(is_list_like(own) or isinstance(own, float) for own in value[:1])
    return hasattr(value, "shape") and len(value.shape) > 0 and not isinstance(value, pd.Index)


def _aligned(key: str, values: Any, n_rows: int, index: pd.Index | None) -> Any:
    """pandas objects that have the table's index in another order are put in its order. Others go by position."""
    count = values.shape[0] if hasattr(values, "shape") else len(values)
    if count != n_rows:
        raise InputError(f"{key} has {count:,} rows, but the table has {n_rows:,}. Give one for each row.")
    if index is None or not isinstance(values, pd.DataFrame | pd.Series):
        return values.toarray() if sparse.issparse(values) else values
    is_own = not isinstance(values.index, pd.RangeIndex) and values.index.is_unique and index.is_unique
    return values.loc[index] if is_own and values.index.isin(index).all() else values


def _as_columns(key: str, values: Any) -> pd.DataFrame:
    try:
        cells = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of {key} differ in length. Give an array of rows × columns.") from None
    if cells.ndim > 2:
        raise InputError(f"{key} has the shape {cells.shape}. Give an array of rows × columns.")
    if key == "embeddings" and cells.ndim == 2 and cells.shape[1] > 1:
        return pd.DataFrame({f"{key}[]": pd.Series(list(cells), dtype=object)})
    if hasattr(values, "columns") and not isinstance(values.columns, pd.RangeIndex):
        names = [f"{key}[{name}]" for name in values.columns]
    else:
        names = [f"{key}[#{j}]" for j in range(1, 1 + cells.size // len(cells))]
    return pd.DataFrame(cells.reshape(len(cells), -1), columns=names)
