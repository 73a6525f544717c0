"""Parquet. Its library is imported late, since tables in memory use this module and seldom write a file."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Ints
from outsift.data.cells.values import typed_frame
from outsift.data.limits import check_bytes, check_nesting
from outsift.data.sources.formats.base import Request
from outsift.data.sources.formats.new_cells import (
    NO_CHANGES,
    Changes,
    NewCell,
    by_column,
)
from outsift.data.sources.formats.typed_cells import changed_array
from outsift.data.sources.table import Table
from outsift.errors import InputError

_PLAIN_TYPES = {pa.string_view().id: pa.large_string(), pa.binary_view().id: pa.large_binary()}


@dataclass(frozen=True)
class ParquetRows:
    """An `Original` that keeps the schema, with its metadata."""

    table: pa.Table
    names: list[str]
    suffix: str

    @classmethod
    def checked(cls, table: pa.Table, names: list[str], suffix: str) -> "ParquetRows":
        """Refuse now what could not be written after all the work."""
        for field in table.schema:
            check_nesting(_depth(field.type), f"The column {field.name!r}")
        check_writable(table)
        return cls(table, names, suffix)

    def columns(self) -> dict[str, pa.Array]:
        """The columns for a frame, in which a time of day cannot have nanoseconds."""
        return {
            name: cells.cast(pa.time64("us"), safe=False) if cells.type == pa.time64("ns") else cells
            for name, cells in zip(self.names, self._plain.columns, strict=True)
        }

    def cells(self, rows: Ints, columns: Sequence[str] | None = None) -> pd.DataFrame:
        names = self.names if columns is None else list(columns)
        table = self._plain if columns is None else self._plain.select(list(map(self.names.index, names)))
        taken = table.take(np.asarray(rows, dtype=np.int64)).columns
        return pd.DataFrame(dict(zip(names, map(_texts, taken), strict=True)), dtype="str")

    def check(self, column: str, cell: NewCell) -> None:
        j = self.names.index(column)
        if not cell.text and not self.table.field(j).nullable:
            raise ValueError("its schema allows no empty cell")
        changed_array(self._plain.column(j)[:1], {0: cell})

    def write(self, path: Path, rows: Ints, changes: Changes = NO_CHANGES) -> None:
        import pyarrow.parquet as pq

        pq.write_table(self.taken(rows, changes), path)

    def taken(self, rows: Ints, changes: Changes) -> pa.Table:
        """The given rows, with the changes."""
        table = self._plain
        for name, cells in by_column(changes).items():
            j = self.names.index(name)
            table = table.set_column(j, table.field(j), changed_array(table.column(j), cells))
        return _as_stored(table.take(np.asarray(rows, dtype=np.int64)), self.table.schema)

    @cached_property
    def _plain(self) -> pa.Table:
        return _without_views(self.table)


def check_writable(table: pa.Table) -> None:
    """Write one row to nowhere: some types fail only when they have a value."""
    import pyarrow.parquet as pq

    try:
        first = _without_views(table[:1])
        pq.write_table(_as_stored(first.take(np.arange(len(first))), table.schema), pa.MockOutputStream())
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"The table could not be written back as Parquet: {error}. Convert or remove that column."
        ) from None


def _texts(column: pa.Array) -> list[str]:
    try:
        values = column.to_pylist()
    except (OverflowError, ValueError):  # a time that Python cannot hold, such as one after 9999
        values = column.to_pandas(date_as_object=False).astype("str").fillna("")
    return ["" if value is None else str(value) for value in values]


def _depth(kind: pa.DataType) -> int:
    depth, level = 0, [kind]
    while level := [own.field(i).type for own in level for i in range(own.num_fields)]:
        depth += 1
    return depth


def _as_stored(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Views come back where they are whole columns; within others Arrow cannot write them."""
    for j, field in enumerate(schema):
        if field.type.id in _PLAIN_TYPES:
            table = table.set_column(j, field, table.column(j).cast(field.type))
    return table


def _without_views(table: pa.Table) -> pa.Table:
    """The table with plain strings for views of them, which polars makes and most of Arrow's functions refuse."""
    schema = pa.schema(map(plain_field, table.schema), table.schema.metadata)
    return table if schema == table.schema else table.cast(schema)


def plain_field(field: pa.Field) -> pa.Field:
    kind = field.type
    if pa.types.is_dictionary(kind):
        kind = pa.dictionary(
            kind.index_type, plain_field(field.with_type(kind.value_type)).type, kind.ordered
        )
    elif pa.types.is_struct(kind):
        kind = pa.struct(map(plain_field, kind))
    elif pa.types.is_map(kind):
        kind = pa.map_(plain_field(kind.key_field), plain_field(kind.item_field), kind.keys_sorted)
    elif pa.types.is_large_list(kind):
        kind = pa.large_list(plain_field(kind.value_field))
    elif pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        kind = pa.list_(plain_field(kind.value_field), getattr(kind, "list_size", -1))
    return field.with_type(_PLAIN_TYPES.get(kind.id, kind))


def read(data: bytes, request: Request) -> Table:
    """Dictionary columns are declared categories. A stored pandas index is a column like any other."""
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us")
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_bytes(sum(group.total_byte_size for group in groups), request.name)
        outline = request.accept(file.schema_arrow.names, file.metadata.num_rows)
        table = _with_nanoseconds(file.read(), pq.ParquetFile(pa.BufferReader(data)))
        table.validate(full=True)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {request.name} as Parquet: {error} Export it again.") from None
    rows = ParquetRows.checked(table, outline.names, request.packing.inner)
    return request.table(
        with_bytes_as_text(typed_frame(rows.columns(), request.options, outline.as_text)), rows
    )


def with_bytes_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Bytes that are no text, such as a key or a picture, become digests, which tell the same rows apart."""
    for name in [name for name, dtype in frame.dtypes.items() if may_hold_objects(dtype)]:
        cells = frame[name].astype(object)
        if pd.api.types.infer_dtype(cells) == "bytes":
            try:
                cells.astype("str")
            except UnicodeDecodeError:
                frame[name] = cells.map(_digest, na_action="ignore").astype("str")
    return frame


def may_hold_objects(dtype: Any) -> bool:
    """Whether a frame's column may hold Python's objects, such as bytes or lists."""
    return dtype == np.dtype(object) or (isinstance(dtype, pd.ArrowDtype) and dtype.kind in "OSV")


def _digest(cell: bytes) -> str:
    return f"bytes-{hashlib.sha256(cell).hexdigest()[:16]}"


def _with_nanoseconds(table: pa.Table, file: Any) -> pa.Table:
    """Spark's INT96 times wrap around in nanoseconds after 2262, and lose digits in microseconds: take what fits."""
    for j, field in enumerate(file.schema_arrow):
        if pa.types.is_timestamp(field.type) and field.type != table.field(j).type:
            furthest = pc.max(pc.abs(table.column(j).cast(pa.int64()))).as_py() or 0
            if furthest < 2**63 // 1000:
                table = table.set_column(j, field, file.read([field.name]).column(0))
    return table
