"""New cells in columns that have a type: Arrow's, and pandas'."""

import datetime as dt
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from outsift.data.names import listing
from outsift.data.sources.formats.new_cells import NewCell


def changed_array(column: pa.ChunkedArray, cells: Mapping[int, NewCell]) -> pa.ChunkedArray:
    """Of the same type. Only a dictionary without an order takes a new value."""
    order, new = np.arange(len(column)), list[pa.Array]()
    for row, cell in cells.items():
        order[row] = len(column) + len(new) if cell.like is None else cell.like
        if cell.like is None:
            is_coded = pa.types.is_dictionary(column.type)
            new.append(_coded(column, cell) if is_coded else _array(cell, column.type))
    try:
        return pa.chunked_array([*column.chunks, *new], column.type).take(order)
    except pa.ArrowException:
        raise ValueError("its type has no room for another category") from None


def changed_series(column: pd.Series, cells: Mapping[int, NewCell], widens: bool = False) -> pd.Series:
    """Of the same type, made nullable if a cell is emptied. If it `widens`, whole numbers may become fractions."""
    if isinstance(column.dtype, pd.ArrowDtype):
        changed = changed_array(pa.chunked_array(pa.array(column.array)), cells)
        return pd.Series(pd.arrays.ArrowExtensionArray(changed), column.index, name=column.name)
    if isinstance(column.dtype, pd.SparseDtype):
        dense = changed_series(column.sparse.to_dense(), cells, widens)
        return dense.astype(object if dense.hasnans and column.dtype.kind != "f" else column.dtype)
    typed = {row: cell for row, cell in cells.items() if cell.like is None}
    if widens and column.dtype.kind in "iu" and any(isinstance(cell.value, float) for cell in typed.values()):
        column = column.astype("float64")
    elif column.dtype.kind in "iub" and not all(cell.text for cell in typed.values()):
        column = column.convert_dtypes()
    order = np.arange(len(column))
    order[list(cells)] = [row if cell.like is None else cell.like for row, cell in cells.items()]
    values, made = (
        column.array.take(order),
        {cell: _pandas_value(column, cell) for cell in set(typed.values())},
    )
    if isinstance(values, pd.Categorical):
        values = values.add_categories(sorted({*made.values()} - {None, *values.categories}, key=str))
    for row, cell in typed.items():
        values[row] = made[cell]
    return pd.Series(values, column.index, column.dtype if column.dtype == object else None, column.name)


def check_series(column: pd.Series, cell: NewCell, widens: bool = False) -> None:
    """Raise what `changed_series` would. Only a column of Python's objects needs its cells to tell its type."""
    changed_series(column if column.dtype == object else column.iloc[:1], {0: cell}, widens)


def _pandas_value(column: pd.Series, cell: NewCell) -> Any:
    if not cell.text:
        return None
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.dtype.categories
        if (place := _place(levels.tolist(), cell, column.dtype.ordered)) is not None:
            return levels[place]
        column = levels.to_series()
    try:
        kind = pa.array(column if column.dtype == object else column.iloc[:0], from_pandas=True).type
    except (pa.ArrowException, OverflowError, UnicodeError):
        if column.dtype != object:
            raise ValueError(f"its type is {column.dtype}") from None
        return cell.value if cell.is_number else cell.text  # Python's objects, of several types
    return cell.text if pa.types.is_null(kind) else _array(cell, kind)[0].as_py()


def _coded(column: pa.ChunkedArray, cell: NewCell) -> pa.Array:
    kind, levels = column.type, column.unify_dictionaries().chunk(0).dictionary
    place = _place(levels.to_pylist(), cell, kind.ordered) if cell.text else None
    if cell.text and place is None:
        levels, place = _array(cell, kind.value_type), 0
    return pa.DictionaryArray.from_arrays(pa.array([place], kind.index_type), levels, ordered=kind.ordered)


def _place(levels: list[Any], cell: NewCell, is_closed: bool | None) -> int | None:
    for place, level in enumerate(levels):
        if str(level) == cell.text or (cell.is_number and level == cell.value):
            return place
    if is_closed:
        raise ValueError(f"its values are {listing(levels)}")
    return None


def _array(cell: NewCell, kind: pa.DataType) -> pa.Array:
    """One value. Arrow's casts refuse to lose digits."""
    if not cell.text:
        return pa.nulls(1, kind)
    is_numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    try:
        if pa.types.is_temporal(kind) and isinstance(cell.value, pd.Timestamp | pd.Timedelta):
            return pa.array([_time(cell.value, kind)]).cast(kind)
        made = pa.array([cell.plain if is_numeric else cell.text]).cast(kind)
        if pa.types.is_floating(kind) and not math.isfinite(made[0].as_py()):
            raise OverflowError
    except (pa.ArrowException, OverflowError, ValueError):
        raise ValueError(f"its type is {kind}") from None
    return made


def _time(value: pd.Timestamp | pd.Timedelta, kind: pa.DataType) -> Any:
    """A time without a zone is in the column's."""
    if isinstance(value, pd.Timedelta):
        if pa.types.is_time(kind) and value.days:
            raise OverflowError
        return (dt.datetime.min + value.to_pytimedelta()).time() if pa.types.is_time(kind) else value
    if pa.types.is_date(kind) and value != value.normalize():
        raise OverflowError
    return value.tz_localize(kind.tz) if pa.types.is_timestamp(kind) and not value.tz else value
