"""Tables that are already in memory: pandas, polars, Arrow and whatever else speaks Arrow's C stream."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from outsift.arrays import Ints
from outsift.config.table import ColumnOptions, ReadOptions
from outsift.data.cells.values import typed_frame
from outsift.data.limits import check_shape
from outsift.data.names import check_unambiguous, unique_names
from outsift.data.sources.formats.new_cells import (
    NO_CHANGES,
    Changes,
    NewCell,
    by_column,
)
from outsift.data.sources.formats.parquet import (
    ParquetRows,
    check_writable,
    may_hold_objects,
    plain_field,
    with_bytes_as_text,
)
from outsift.data.sources.formats.typed_cells import changed_series, check_series
from outsift.data.sources.table import Original, Table
from outsift.errors import InputError

_SUFFIX = ".parquet"


def table_from_frame(frame: Any, name: str = "table", columns: ColumnOptions | None = None) -> Table:
    """The columns keep their types, under unique text names. Rows are written back as Parquet."""
    original: Original
    columns = columns or ColumnOptions()
    if isinstance(frame, pd.DataFrame):
        check_shape(*frame.shape)
        check_unambiguous(columns, frame.columns)
        named = _without_views(frame.set_axis(unique_names(frame.columns), axis=1))
        plain, original = named.reset_index(drop=True), FrameRows(named)
    else:
        table = _arrow_table(frame)
        check_shape(*table.shape)
        check_unambiguous(columns, table.column_names)
        names = unique_names(table.column_names)
        table = table.rename_columns(names)
        original = rows = ParquetRows.checked(table, names, _SUFFIX)
        plain = typed_frame(rows.columns(), ReadOptions(), names)
    plain = with_bytes_as_text(plain)
    return Table(name, plain, _digest(plain), original)


@dataclass(frozen=True)
class FrameRows:
    """An `Original` for a pandas frame, which is converted only when it is written."""

    frame: pd.DataFrame
    suffix: str = _SUFFIX

    def cells(self, rows: Ints, columns: Sequence[str] | None = None) -> pd.DataFrame:
        some = (
            (self.frame if columns is None else self.frame[list(columns)]).iloc[rows].reset_index(drop=True)
        )
        return pd.DataFrame({name: _texts(column).fillna("") for name, column in some.items()})

    def check(self, column: str, cell: NewCell) -> None:
        check_series(self.frame[column], cell)

    def write(self, path: Path, rows: Ints, changes: Changes = NO_CHANGES) -> None:
        changed = FrameRows(changed_frame(self.frame, list(self.frame), changes)) if changes else self
        changed._stored.write(path, rows)

    @cached_property
    def _stored(self) -> ParquetRows:
        index = self.frame.index
        levels = [storable(index.get_level_values(i).to_series()) for i in range(index.nlevels)]
        frame = pd.DataFrame({name: storable(own) for name, own in self.frame.reset_index(drop=True).items()})
        names = [None if name is None else str(name) for name in index.names]
        frame = frame.set_index(levels).rename_axis(names)
        table = pa.Table.from_pandas(frame, preserve_index=True)
        return ParquetRows(table, table.column_names, self.suffix)


def changed_frame(frame: Any, names: Sequence[str], changes: Changes, widens: bool = False) -> Any:
    """A pandas, polars or Arrow table with the changes. `names` are its columns' as `Table` has them."""
    frame = frame.copy(deep=False) if isinstance(frame, pd.DataFrame) else frame
    for name, cells in by_column(changes).items():
        j = names.index(name)
        if isinstance(frame, pd.DataFrame):
            frame.isetitem(j, changed_series(frame.iloc[:, j], cells, widens))
            continue
        own = ParquetRows(_arrow_table(frame).select([j]), [name], _SUFFIX)
        column = own.taken(np.arange(len(frame)), {(row, name): cell for row, cell in cells.items()}).column(
            0
        )
        if hasattr(frame, "set_column"):
            frame = frame.set_column(j, frame.schema.field(j), column.combine_chunks())
        else:
            old = frame.to_series(j)
            frame = frame.with_columns(type(old)(old.name, column).cast(old.dtype))
    return frame


def _arrow_table(frame: Any) -> pa.Table:
    kind = type(frame).__name__
    remedy = (
        "Call its `collect` first." if hasattr(frame, "collect") else "Give a pandas, polars or Arrow table."
    )
    if not hasattr(frame, "__arrow_c_stream__"):
        raise InputError(f"The table is a {kind}. {remedy}")
    try:
        return pa.RecordBatchReader.from_stream(frame).read_all()
    except pa.ArrowException as error:
        raise InputError(f"Cannot read this {kind} as a table: {error}. {remedy}") from None


def _without_views(frame: pd.DataFrame) -> pd.DataFrame:
    """pandas holds Arrow's string views, but cannot pick rows from them."""
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.ArrowDtype):
            cells = pa.array(frame[name].array)
            if (kind := plain_field(pa.field(name, cells.type)).type) != cells.type:
                frame[name] = pd.arrays.ArrowExtensionArray(cells.cast(kind))
    return frame


def storable(column: pd.Series) -> pd.Series:
    """The column, or its text if Parquet has no type for it, as for `pd.cut`'s bins or numbers among words."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    try:
        check_writable(pa.Table.from_pandas(column.to_frame("cells"), preserve_index=False))
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return _texts(column)
    return column


def _texts(column: pd.Series) -> pd.Series:
    if not may_hold_objects(column.dtype):
        return column.astype("str")
    # The text of a long array leaves out its middle, and half of an emoji cannot be encoded.
    texts = (str(cell.tolist() if isinstance(cell, np.ndarray) else cell) for cell in column)
    encodable = [text.encode(errors="backslashreplace").decode() for text in texts]
    return pd.Series(encodable, column.index, "str").mask(column.isna().to_numpy())


def _digest(frame: pd.DataFrame) -> str:
    digest = hashlib.sha256()
    for name, column in frame.items():
        digest.update(repr((name, str(column.dtype))).encode())
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            digest.update(column.to_numpy().tobytes())
            continue
        try:
            hashes = pd.util.hash_pandas_object(column, index=False)
        except (TypeError, ValueError, NotImplementedError):  # lists and the like have no hash
            hashes = pd.util.hash_pandas_object(_texts(column.astype(object)), index=False)
        digest.update(hashes.to_numpy().tobytes())
    return digest.hexdigest()
