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
from outsift.data.sources.formats.base import Content, Request
from outsift.errors import InputError


@dataclass(frozen=True)
class ParquetRows:
    """An `Original` that keeps the schema, with its metadata."""

    table: pa.Table
    names: list[str]
    suffix: str

    def cells(self, rows: Ints) -> pd.DataFrame:
        columns = self.table.take(np.asarray(rows, dtype=np.int64)).columns
        texts = [["" if value is None else str(value) for value in own.to_pylist()] for own in columns]
        return pd.DataFrame(dict(zip(self.names, texts, strict=True)), dtype="str")

    def write(self, path: Path, rows: Ints, target: str, relabels: Mapping[int, int]) -> None:
        rows, j = np.asarray(rows, dtype=np.int64), self.names.index(target)
        donors = np.arange(len(self.table))
        donors[list(relabels)] = list(relabels.values())
        labels = self.table.column(j).take(donors[rows])
        pq.write_table(self.table.take(rows).set_column(j, self.table.field(j), labels), path)


def read(data: bytes, request: Request) -> Content:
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
    frame = typed_frame(dict(zip(names, table.columns, strict=True)), request.options, as_text)
    return Content(frame, ParquetRows(table, names, request.packing.inner))
