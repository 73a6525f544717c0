"""Text files in which each row is a stretch of bytes, which is written back untouched."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Bools, Ints
from outsift.data.sources.formats.new_cells import NO_CHANGES, Changes, NewCell
from outsift.data.sources.packing import Packing, Text
from outsift.naming import setting

_LINE_END = rb"(?:\r\n|\r|\n)"
_BLOCK = 2**18  # bytes that are searched at once, few enough to stay in the cache
_BATCH = 20_000


@dataclass(frozen=True)
class Records:
    """Record i is `text.utf8[bounds[i] : bounds[i + 1]]`, with its line end."""

    text: Text
    bounds: Ints

    @classmethod
    def split(cls, text: Text) -> "Records":
        """Cut into lines."""
        data = text.utf8
        if not data.endswith((b"\n", b"\r")):
            first = re.search(_LINE_END, data)
            data += first[0] if first else b"\n"
        ends = np.concatenate([_line_ends(data, start) for start in range(0, len(data), _BLOCK)])
        return cls(replace(text, utf8=data), np.concatenate([[0], ends]))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def span(self, start: int, stop: int) -> str:
        """The text of the records from `start` up to `stop`."""
        return self.text.utf8[self.bounds[start] : self.bounds[stop]].decode()

    def __getitem__(self, index: int) -> str:
        return self.span(index, index + 1)

    def strings(self) -> pa.Array:
        """All records, without a copy."""
        buffers = pa.py_buffer(self.bounds), pa.py_buffer(self.text.utf8)
        return pa.LargeStringArray.from_buffers(len(self), *buffers)

    def matching(self, pattern: str) -> Bools:
        """Which records hold the pattern."""
        return np.asarray(pc.match_substring_regex(self.strings(), pattern))

    def line(self, index: int) -> int:
        """The line, from 1, on which a record starts."""
        return len(self.text.utf8[: self.bounds[index]].splitlines()) + 1


def _line_ends(data: bytes, start: int) -> Ints:
    block = np.frombuffer(data[start : start + _BLOCK + 1].ljust(2), np.uint8)
    ends = block == ord("\n")
    if data.find(b"\r", start, start + _BLOCK) >= 0:
        ends |= (block == ord("\r")) & ~np.append(ends[1:], False)
    return np.flatnonzero(ends[:_BLOCK]) + start + 1


def batches(rows: Ints, size: int = _BATCH) -> Iterator[Ints]:
    """The rows in pieces, which bound the memory that their text takes."""
    return (rows[start : start + size] for start in range(0, len(rows), size))


@dataclass(frozen=True)
class RecordRows(ABC):
    """An `Original`. What stands above the first row and below the last goes into every file written."""

    records: Records
    index: Ints  # the record of each row
    names: list[str]
    packing: Packing

    @abstractmethod
    def fields(self, index: Ints) -> list[list[str]]:
        """The given records' cells as the user sees them, one per column."""

    @abstractmethod
    def stored(self, record: str, column: int) -> str:
        """One cell as it stands in the record, quotes and all. Here and below, a record has no line end."""

    @abstractmethod
    def encoded(self, cell: NewCell, column: int, old: str) -> str:
        """The cell as it is stored in place of `old`, or a `ValueError`."""

    @abstractmethod
    def with_cell(self, record: str, column: int, stored: str) -> str: ...

    @property
    def between(self) -> str:
        """What is written between two rows, besides their line ends."""
        return ""

    @property
    def suffix(self) -> str:
        return self.packing.suffix

    def cells(self, rows: Ints, columns: Sequence[str] | None = None) -> pd.DataFrame:
        cells = pd.DataFrame(self.fields(self.index[rows]), columns=self.names, dtype="str")
        return cells if columns is None else cells[list(columns)]

    def check(self, column: str, cell: NewCell) -> None:
        encoding = self.records.text.encoding
        try:
            self.encoded(cell, self.names.index(column), "").encode(encoding)
        except UnicodeEncodeError:
            raise ValueError(f"the file is in {encoding}, which lacks one of those letters") from None

    def write(self, path: Path, rows: Ints, changes: Changes = NO_CHANGES) -> None:
        records, strings, changed = self.records, self.records.strings(), self._changed(changes)
        encoding = records.text.encoding
        with self.packing.create(path) as file:
            file.write(records.text.bom + records.span(0, self.index[0]).encode(encoding))
            for part, batch in enumerate(batches(np.asarray(rows, dtype=np.int64))):
                texts = strings.take(self.index[batch]).to_pylist()
                for i in np.flatnonzero(np.isin(batch, list(changed))):
                    texts[i] = changed[batch[i]] + texts[i][len(self.record(batch[i])) :]
                file.write(self.between.join([""] * bool(part) + texts).encode(encoding))
            file.write(records.span(self.index[-1] + 1, len(records)).encode(encoding))

    def record(self, row: int) -> str:
        return self.records[self.index[row]].rstrip("\r\n")

    def _changed(self, changes: Changes) -> dict[int, str]:
        records = {row: self.record(row) for row, _ in changes}
        for (row, name), cell in changes.items():
            column = self.names.index(name)
            if cell.like is None:
                stored = self.encoded(cell, column, self.stored(records[row], column))
            else:
                stored = self.stored(self.record(cell.like), column)
            records[row] = self.with_cell(records[row], column, stored)
        return records


def encoding_notes(text: Text) -> list[str]:
    """A sentence on the encoding where it may be a guess."""
    if text.encoding.startswith("utf"):
        return []
    return [f"The text was read as {text.encoding}. If letters look wrong, give {setting('encoding')}."]
