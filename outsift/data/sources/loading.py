"""From a SOURCE, as the user typed it, to a table."""

import hashlib
import importlib
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from outsift.config.table import ColumnOptions, ReadOptions
from outsift.data.limits import check_bytes
from outsift.data.names import listing, resolve
from outsift.data.sources.formats.base import Request
from outsift.data.sources.openml_source import fetch_dataset
from outsift.data.sources.packing import Packing, unpack
from outsift.data.sources.sklearn_source import TARGET, bundled_frame
from outsift.data.sources.source import Source
from outsift.data.sources.table import Table
from outsift.errors import InputError
from outsift.naming import setting
from outsift.text import printable

_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ""), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json_objects"),
    ".arff": "arff",
}


def load_table(
    source: str | Source, options: ReadOptions | None = None, columns: ColumnOptions | None = None
) -> Table:
    """Read a file, `sklearn:NAME`, `openml:ID` or `openml:NAME`.

    With `columns`, wrong names are refused before the cells are read, the target helps to find the sheet and
    the header, and the target, id, group and ignored columns of a text file keep their text (`+1`, `1.10`).
    Settings that hold both kinds of option serve as both.
    """
    columns = columns or (options if isinstance(options, ColumnOptions) else ColumnOptions())
    options = options or ReadOptions()
    source = Source.parse(source)
    if source.path:
        return _load_file(source.path, options, columns)
    if source.kind == "sklearn":
        frame = bundled_frame(source.key)
        data = frame.to_csv(index=False, lineterminator="\n").encode()
        request = Request(source.key, _digest(data), Packing(".csv"), ReadOptions(separator=","), columns)
        return replace(_read(data, request), frame=frame, default_target=TARGET)
    return _load_openml(source.key, options, columns)


def _load_file(path: Path, options: ReadOptions, columns: ColumnOptions) -> Table:
    try:
        if not path.is_file():
            raise InputError(
                f"There is no file {str(path)!r}. Give a file's path, openml:ID, openml:NAME or sklearn:NAME."
            )
        check_bytes(path.stat().st_size, path.name)
        stored = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path and its rights.") from None
    data, packing = unpack(stored, path.name)
    if packing.inner not in _FORMATS:
        endings = ", ".join(filter(None, _FORMATS))
        raise InputError(f"Cannot read {path.name}: its ending is none of {endings}. Export it as one.")
    packing = replace(packing, inner=packing.inner or ".csv")
    return _read(data, Request(printable(path.name), _digest(stored), packing, options, columns))


def _digest(stored: bytes) -> str:
    return hashlib.sha256(stored).hexdigest()


def _read(data: bytes, request: Request) -> Table:
    reader = importlib.import_module(f"outsift.data.sources.formats.{_FORMATS[request.packing.inner]}")
    table: Table = reader.read(data, request)
    pa.default_memory_pool().release_unused()  # or Arrow keeps the room that the cells' text took
    return table


def _load_openml(key: str, options: ReadOptions, columns: ColumnOptions) -> Table:
    dataset = fetch_dataset(key)
    table = _load_file(dataset.path, options, columns)
    targets = dataset.targets(table.frame.columns)
    if len(targets) > 1 and not columns.target:
        raise InputError(
            f"OpenML gives {dataset.name!r} {len(targets)} targets: {listing(targets)}. "
            f"Choose one with {setting('target')}."
        )
    # One of several targets is an answer, like the one that was chosen, and so no feature.
    excluded = {*dataset.excluded, *targets} if len(targets) > 1 else set(dataset.excluded) - set(targets)
    named = resolve(columns, list(table.frame))
    dropped = [name for name in table.frame if name in excluded and name not in named]
    note = f"Nothing is learnt from {listing(dropped)}, which OpenML marks as a row id, a target or not to be used."
    return replace(
        table,
        name=dataset.name,
        frame=table.frame.drop(columns=dropped),
        default_target=targets[0] if len(targets) == 1 else "",
        notes=(*table.notes, note) if dropped else table.notes,
    )
