"""Parquet."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from outsift.arrays import Ints
from outsift.data.cells.values import typed_frame
from outsift.data.limits import check_bytes
from outsift.data.names import unique_names
from outsift.data.sources.formats.base import Request
from outsift.data.sources.table import Table
from outsift.errors import InputError

_PLAIN_TYPES = {pa.string_view().id: pa.large_string(), pa.binary_view().id: pa.large_binary()}


@dataclass(frozen=True)
class ParquetRows:
    """An `Original` that keeps the schema, with its metadata."""

    table: pa.Table
    names: list[str]
    suffix: str

    def cells(self, rows: Ints) -> pd.DataFrame:
        columns = without_views(self.table).take(np.asarray(rows, dtype=np.int64)).columns
        texts = [["" if value is None else str(value) for value in own.to_pylist()] for own in columns]
        return pd.DataFrame(dict(zip(self.names, texts, strict=True)), dtype="str")

    def write(self, path: Path, rows: Ints, target: str, relabels: Mapping[int, int]) -> None:
        rows, j = np.asarray(rows, dtype=np.int64), self.names.index(target)
        donors = np.arange(len(self.table))
        donors[list(relabels)] = list(relabels.values())
        table = without_views(self.table)
        table = table.take(rows).set_column(j, table.field(j), table.column(j).take(donors[rows]))
        pq.write_table(table, path)


def without_views(table: pa.Table) -> pa.Table:
    """The table with plain strings for views of them, which polars makes and most of Arrow's functions refuse."""
    schema = pa.schema(map(_plain, table.schema), table.schema.metadata)
    return table if schema == table.schema else table.cast(schema)


def _plain(field: pa.Field) -> pa.Field:
    kind = field.type
    if pa.types.is_dictionary(kind):
        kind = pa.dictionary(kind.index_type, _plain(field.with_type(kind.value_type)).type, kind.ordered)
    elif pa.types.is_struct(kind):
        kind = pa.struct(map(_plain, kind))
    elif pa.types.is_map(kind):
        kind = pa.map_(_plain(kind.key_field), _plain(kind.item_field), kind.keys_sorted)
    elif pa.types.is_large_list(kind):
        kind = pa.large_list(_plain(kind.value_field))
    elif pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        kind = pa.list_(_plain(kind.value_field), getattr(kind, "list_size", -1))
    return field.with_type(_PLAIN_TYPES.get(kind.id, kind))


def read(data: bytes, request: Request) -> Table:
    """Dictionary columns are declared categories. A stored pandas index is a column like any other."""
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_bytes(sum(group.total_byte_size for group in groups), request.name)
        names = unique_names(file.schema_arrow.names)
        as_text = request.accept(names, file.metadata.num_rows)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {request.name} as Parquet: {error} Export it again.") from None
    frame = typed_frame(dict(zip(names, without_views(table).columns, strict=True)), request.options, as_text)
    return request.table(frame, ParquetRows(table, names, request.packing.inner))
