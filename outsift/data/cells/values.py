"""From the columns that a file holds to a DataFrame, and from those of a DataFrame to cells."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from outsift.config.table import ReadOptions
from outsift.data.cells.conventions import Conventions
from outsift.data.cells.notation import Text, empty_as_null
from outsift.data.cells.survey import Survey, survey
from outsift.threads import in_threads

_SETTLED = "outsift.conventions"  # a key of `attrs`, with text, since pandas copies those for every column
_LONG = 20_000  # rows, from which Arrow's work on a column outweighs Python's


def typed_frame(
    columns: Mapping[str, pa.Array], options: ReadOptions, as_text: Collection[str], separator: str = ""
) -> pd.DataFrame:
    """Columns of nothing but bare numbers or dates become such, but for those in `as_text`.

    Any other keeps its text, so that nothing is lost. The frame carries the conventions, which its typed
    columns no longer show, to where the others are read: see `settled`.
    """
    surveys, bare = _surveyed({name: own for name, own in columns.items() if name not in as_text})
    conventions = Conventions.stated(options) | Conventions.shown(surveys.values(), separator)
    typed, departures = {}, {}
    for name, cells in columns.items():
        if name in bare:
            notation = conventions.notation(surveys[name])
            values, unreadable = notation.read(bare.pop(name))
            cells = cells if len(unreadable) else values
            if notation.convention != conventions.of(notation.kind):
                departures[name] = notation.convention
        typed[name] = to_pandas(cells)
    frame = pd.DataFrame(typed, copy=False)
    if surveys:
        frame.attrs[_SETTLED] = json.dumps([asdict(conventions), departures])
    return frame


def _surveyed(columns: Mapping[str, pa.Array]) -> tuple[dict[str, Survey], dict[str, Text]]:
    """What the columns of text hold, where that is no words; and those whose values say all that their text does."""

    def look(name: str) -> tuple[Survey | None, Text | None]:
        found = survey(text := Text(name, columns[name]))
        return found, text if found and found.is_bare else None

    names = [name for name, cells in columns.items() if is_text(cells)]
    are_long = names and len(columns[names[0]]) > _LONG
    seen = dict(zip(names, in_threads(look, names, None if are_long else 1), strict=True))
    surveys = {name: found for name, (found, _) in seen.items() if found}
    return surveys, {name: text for name, (_, text) in seen.items() if text}


def settled(frame: pd.DataFrame) -> tuple[Conventions | None, Mapping[str, str]]:
    """The conventions of a frame that `typed_frame` made, and those of the columns that have their own."""
    if _SETTLED not in frame.attrs:
        return None, {}
    conventions, departures = json.loads(frame.attrs[_SETTLED])
    return Conventions(**conventions), departures


def as_cells(column: pd.Series) -> pd.Series | Text | None:
    """Numbers, times and declared categories as they are, None for lists and the like, and the rest as text."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype) or dtype.kind in "mM":
        return column
    if dtype.kind in "iuf":
        return (
            column if isinstance(dtype, np.dtype) else pd.Series(column.to_numpy(np.float64, na_value=np.nan))
        )
    if dtype.kind == "b":
        return column.astype("category")
    if dtype != np.dtype(object):
        return Text(str(column.name), pa.array(column.astype("str").array))
    cells = column.where(column.notna(), None).tolist()
    if any(issubclass(kind, list | dict | set | bytes | np.ndarray) for kind in set(map(type, cells))):
        return None
    typed = pd.Series(to_pandas(from_python(cells)), name=column.name)
    return as_cells(typed.astype("str") if typed.dtype == np.dtype(object) else typed)


def without_arrow(frame: pd.DataFrame) -> pd.DataFrame:
    """Columns of Arrow's types become what they would be in a Parquet file. Their names must be unique."""
    backed = [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.ArrowDtype)]
    frame = frame.copy(deep=False) if backed else frame
    for name in backed:
        frame[name] = to_pandas(pa.array(frame[name].array))
    return frame


def is_text(cells: pa.Array) -> bool:
    """Whether the array holds strings that no schema declares as levels."""
    return cells.type in (pa.string(), pa.large_string(), pa.string_view())


def from_python(values: Sequence[Any]) -> pa.Array:
    """Python values of one type as such, and a mixture as text."""
    if len({type(value) for value in values if value is not None} - {int}) <= 1:
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError, UnicodeError):
            pass
    return pa.array([None if value is None else cell_text(value) for value in values], pa.string())


def cell_text(value: object) -> str:
    """The float 1.234 gains a zero, lest it be read as 1234 in a table with decimal commas."""
    text = str(value)
    if isinstance(value, float) and text[-4:-3] == ".":
        return f"{text}0"
    return text if text.isascii() else text.encode(errors="replace").decode()  # Arrow refuses half an emoji


def to_pandas(cells: pa.Array) -> Any:
    """An array for a DataFrame. Empty text is a gap, and whole numbers stay whole beside gaps."""
    if is_text(cells):
        return pd.array(empty_as_null(cells), dtype="str")
    if pa.types.is_decimal(cells.type) or pa.types.is_null(cells.type) or pa.types.is_float16(cells.type):
        cells = cells.cast(pa.float64())
    if pa.types.is_integer(cells.type) and cells.null_count:
        dtype = pd.UInt64Dtype() if cells.type == pa.uint64() else pd.Int64Dtype()
        return dtype.__from_arrow__(cells.cast(dtype.numpy_dtype.name))
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        # One copy, which unlike a view can be written to, and holds on to none of Arrow's memory.
        chunks = getattr(cells, "chunks", None) or [cells]
        return np.concatenate([own.to_numpy(zero_copy_only=False) for own in chunks])
    return cells.to_pandas(date_as_object=False).array
