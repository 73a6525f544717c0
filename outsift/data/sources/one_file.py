"""From a file's bytes to a table, by the format that its name tells."""

import hashlib
import importlib
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from outsift.config.table import ColumnOptions, ReadOptions
from outsift.data.limits import check_bytes
from outsift.data.sources.formats.base import Request
from outsift.data.sources.packing import Packing, unpack
from outsift.data.sources.table import Table
from outsift.errors import InputError
from outsift.text import printable

FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ""), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json_objects"),
    ".arff": "arff",
}
ENDINGS = ", ".join(filter(None, FORMATS))


def file_request(path: Path, options: ReadOptions, columns: ColumnOptions) -> tuple[bytes, Request]:
    """The file's bytes, unpacked, and what `read` needs with them."""
    try:
        if not path.is_file():
            raise InputError(
                f"There is no file {str(path)!r}. Give a file, a folder or a pattern of files, a database's URL, "
                "openml:ID, openml:NAME or sklearn:NAME."
            )
        check_bytes(path.stat().st_size, path.name)
        stored = path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None
    data, packing = unpack(stored, path.name)
    if packing.inner not in FORMATS:
        raise InputError(f"Cannot read {path.name}: its ending is none of {ENDINGS}. Export it as one.")
    packing = replace(packing, inner=packing.inner or ".csv")
    return data, Request(printable(path.name), digest(stored), packing, options, columns)


def arrow_request(
    rows: pa.Table, name: str, options: ReadOptions, columns: ColumnOptions
) -> tuple[bytes, Request]:
    """As for a Parquet file that holds these rows and has this name, less its ending."""
    import pyarrow.parquet as pq

    sink = pa.BufferOutputStream()
    pq.write_table(rows, sink, compression="none", use_dictionary=False, write_statistics=False)
    data = sink.getvalue().to_pybytes()
    return data, Request(printable(f"{name}.parquet"), digest(data), Packing(".parquet"), options, columns)


def read(data: bytes, request: Request) -> Table:
    reader = importlib.import_module(f"outsift.data.sources.formats.{FORMATS[request.packing.inner]}")
    table: Table = reader.read(data, request)
    pa.default_memory_pool().release_unused()  # or Arrow keeps the room that the cells' text took
    return table


def digest(stored: bytes) -> str:
    return hashlib.sha256(stored).hexdigest()


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot read {path}: {error.strerror}. Check the path and its rights.")
