"""Reading one part at a time, as rows of one table."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from outsift.arrays import Ints
from outsift.config.table import ColumnOptions, ReadOptions
from outsift.data.cells.conventions import Conventions
from outsift.data.cells.values import settled
from outsift.data.columns.probe import at_most
from outsift.data.names import folded, listing
from outsift.data.sources.formats.base import Request
from outsift.data.sources.formats.new_cells import NO_CHANGES, Changes, NewCell
from outsift.data.sources.one_file import ENDINGS, arrow_request, file_request, read, unreadable
from outsift.data.sources.parts.finding import Part, files_under, format_of, pieces
from outsift.data.sources.source import Source
from outsift.data.sources.table import Original, Table
from outsift.errors import InputError

_ASKED = 40  # parts, for the conventions that one part alone does not show
_READ_BYTES = 2**20


@dataclass(frozen=True)
class Parts:
    """It holds no rows, and can be sent to a worker that sees the same files."""

    name: str
    identity: str  # the source's
    parts: tuple[Part, ...]
    options: ReadOptions
    columns: ColumnOptions
    notes: tuple[str, ...] = ()

    @classmethod
    def find(cls, source: Source, options: ReadOptions, columns: ColumnOptions) -> "Parts | None":
        """None unless the source is a folder or a pattern."""
        if not (place := source.folder_and_pattern()):
            return None
        folder = place[0].absolute()  # a worker has another working folder
        files = files_under(folder, place[1])
        parts = tuple(part for file in files if format_of(file) for part in pieces(file, folder))
        if not parts:
            raise InputError(
                f"No file of {source} has rows and one of the endings {ENDINGS}. Check the path."
            )
        others = [file.relative_to(folder).as_posix() for file in files if not format_of(file)]
        notes = (f"Left out, for an ending that is no table's: {listing(others, 5)}.",) * bool(others)
        return cls(source.name, source.identity, parts, options, columns, notes)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the files' names and bytes. Copying the folder or touching a file does not change it."""
        whole = hashlib.sha256()
        for file, path in {part.file: part.path for part in self.parts}.items():
            try:
                with path.open("rb") as stream:
                    whole.update(ascii(file).encode() + hashlib.file_digest(stream, "sha256").digest())
            except OSError as error:
                raise unreadable(path, error) from None
        return whole.hexdigest()

    def read(self, part: Part) -> Table | None:
        """None if it has no rows. Its columns are in the first part's order, and are written back in its own."""
        if (table := self._read(part)) is None:
            return None
        first, names = self._first
        lacking, extra = (
            [name for name in these if name not in those]
            for these, those in ((names, table.frame), (table.frame, names))
        )
        if lacking or extra:
            finding = [
                f"{verb} {listing(own, 5)}" for verb, own in (("lacks", lacking), ("adds", extra)) if own
            ]
            raise InputError(
                f"The part {part.file} has other columns than {first.file}: it {' and '.join(finding)}. "
                "Export it again, or give a pattern that leaves it out."
            )
        return replace(table, frame=table.frame[names])

    def first(self) -> Table:
        """The first part that has rows."""
        return self._first_with_rows()[1]

    @cached_property
    def _first(self) -> tuple[Part, list[str]]:
        part, table = self._first_with_rows()
        return part, list(table.frame)

    def _first_with_rows(self) -> tuple[Part, Table]:
        for part in self.parts:
            if table := self._read(part):
                return part, table
        raise InputError(f"No part of {self.name} has rows of data. Export it again with its rows.")

    def _read(self, part: Part) -> Table | None:
        try:
            with suppress(InputError):
                return _read_part(part, self.options, self.columns)
            return _read_part(part, self._settled_options, self.columns)
        except InputError as error:
            raise InputError(f"In the part {part.file}: {error}") from None

    @cached_property
    def _settled_options(self) -> ReadOptions:
        """One day's file may hold no date but 01/02/2024, where the file of the 13th tells the order."""
        shown = Conventions.stated(self.options)
        for i in at_most(np.arange(len(self.parts)), _ASKED):
            with suppress(InputError):
                if table := _read_part(self.parts[i], self.options, self.columns):
                    shown |= settled(table.frame)[0] or Conventions()
        return self.options.model_copy(update={key: own for key, own in asdict(shown).items() if own})


class _NoRowsError(Exception):
    pass


class _PartRequest(Request):
    """A day without rows is no fault of the table."""

    def check_rows(self, n_rows: int) -> None:
        if not n_rows:
            raise _NoRowsError


def _read_part(part: Part, options: ReadOptions, columns: ColumnOptions) -> Table | None:
    columns = _without(columns, {folded(name) for name in part.partition})
    if part.rows is None:
        data, request = file_request(part.path, options, columns)
    else:
        data, request = arrow_request(_parquet_rows(part.path, part.rows), part.path.stem, options, columns)
    try:
        table = read(data, _PartRequest(**vars(request)))
    except _NoRowsError:
        return None
    added = {name: value for name, value in part.partition.items() if name not in table.frame}
    if not added:
        return table
    frame = table.frame.copy(deep=False)
    for name, value in added.items():
        frame[name] = pd.Series(value, frame.index, "str")
    return replace(table, frame=frame, original=_Partitioned(table.original, added))


def _without(columns: ColumnOptions, names: set[str]) -> ColumnOptions:
    """The options that concern the file's own columns."""
    kept: dict[str, Any] = {}
    for option, name in columns.named():
        if folded(name) in names:
            given = kept.get(option, getattr(columns, option))
            kept[option] = [own for own in given if own != name] if isinstance(given, list) else ""
    return columns.model_copy(update=kept)


def _parquet_rows(path: Path, rows: range) -> pa.Table:
    """Streamed, since one row group may be the whole file."""
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(
            path, buffer_size=_READ_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us"
        ) as file:
            starts = np.cumsum(
                [0, *(file.metadata.row_group(i).num_rows for i in range(file.num_row_groups))]
            )
            first = int(np.searchsorted(starts, rows.start, "right")) - 1
            at, batches = int(starts[first]), []
            for batch in file.iter_batches(len(rows) // 8 + 1, range(first, file.num_row_groups)):
                if at + len(batch) > rows.start:
                    batches.append(batch[max(rows.start - at, 0) : rows.stop - at])
                if (at := at + len(batch)) >= rows.stop:
                    break
            return pa.Table.from_batches(batches, file.schema_arrow)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {path.name} as Parquet: {error} Export it again.") from None


@dataclass(frozen=True)
class _Partitioned:
    """An `Original` with some columns in its folders' names, where they stay when it is written."""

    rows: Original
    partition: dict[str, str | None]

    @property
    def suffix(self) -> str:
        return self.rows.suffix

    def cells(self, rows: Ints, columns: Sequence[str] | None = None) -> pd.DataFrame:
        own = None if columns is None else [name for name in columns if name not in self.partition]
        cells = self.rows.cells(rows, own).reindex(range(len(rows)))
        for name, value in self.partition.items():
            cells[name] = value or ""
        return cells if columns is None else cells[list(columns)]

    def check(self, column: str, cell: NewCell) -> None:
        if column in self.partition:
            raise ValueError("the names of folders")
        self.rows.check(column, cell)

    def write(self, path: Path, rows: Ints, changes: Changes = NO_CHANGES) -> None:
        self.rows.write(path, rows, changes)
