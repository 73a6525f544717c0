"""From the chunks' folders to the files of the whole table, with one chunk in memory at a time."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from outsift.report.csv_file import write_csv

_FOLDERS, _TABLES, _CHANGES = ("cleaned", "removed"), ("rows.parquet", "cells.parquet"), "changes.csv"


def gather(chunks: Sequence[Path], folder: Path) -> None:
    """The chunks stay as they are, so a kill meanwhile loses nothing."""
    for chunk in chunks:
        for name in _FOLDERS:
            shutil.copytree(chunk / name, folder / name, dirs_exist_ok=True)
    for name in _TABLES:
        _join([chunk / name for chunk in chunks], folder / name)
    if changes := [path for chunk in chunks if (path := chunk / "changes.parquet").exists()]:
        write_csv(pd.concat(map(pd.read_parquet, changes)), folder / _CHANGES)


def copy_gathered(source: Path, folder: Path) -> None:
    for name in _FOLDERS:
        shutil.copytree(source / name, folder / name)
    for name in (*_TABLES, _CHANGES):
        if (source / name).exists():
            shutil.copyfile(source / name, folder / name)


def _join(files: Sequence[Path], path: Path) -> None:
    """An id may be a number in one part and text in another, and a part without labels has no type for them."""
    schemas = [pq.read_schema(file) for file in files]
    filled = [
        own for own, file in zip(schemas, files, strict=True) if pq.read_metadata(file).num_rows
    ] or schemas
    names = dict.fromkeys(name for own in filled for name in own.names)
    schema = pa.schema([_common([own.field(name) for own in filled if name in own.names]) for name in names])
    if all(own.equals(schema) for own in filled):
        schema = filled[0]  # with pandas' own types
    with pq.ParquetWriter(path, schema) as writer:
        for table in filter(len, map(pq.read_table, files)):
            columns = [table[name] if name in table.schema.names else pa.nulls(len(table)) for name in names]
            writer.write_table(pa.table(columns, list(names)).cast(schema))


def _common(fields: list[pa.Field]) -> pa.Field:
    try:
        return pa.unify_schemas([pa.schema([own]) for own in fields], promote_options="permissive").field(0)
    except pa.ArrowException:
        return fields[0].with_type(pa.large_string())
