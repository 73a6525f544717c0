"""JSON Lines: one object per line."""

import json
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from outsift.arrays import Ints
from outsift.data.cells.values import from_python, typed_frame
from outsift.data.limits import check_shape
from outsift.data.sources.formats.base import Request
from outsift.data.sources.formats.records import RecordRows, Records, encoding_notes
from outsift.data.sources.packing import decode
from outsift.data.sources.table import Table
from outsift.errors import InputError

_KEY = re.compile(r'\s*[{,]\s*("(?:[^"\\]|\\.)*")\s*:\s*')
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class JsonRows(RecordRows):
    def fields(self, record: str) -> list[str]:
        spans = _spans(record)
        raw = [record[spans[name]] if name in spans else "null" for name in self.names]
        return [json.loads(text) if text[0] == '"' else "" if text == "null" else text for text in raw]

    def with_cell(self, record: str, donor: str, column: int) -> str:
        name, spans, given = self.names[column], _spans(record), _spans(donor)
        value = donor[given[name]] if name in given else "null"
        if name in spans:
            return record[: spans[name].start] + value + record[spans[name].stop :]
        return f"{record[: record.rindex('}')]}{', ' * bool(spans)}{json.dumps(name)}: {value}}}"


def read(data: bytes, request: Request) -> Table:
    """Each key is a column, and a key that a line lacks is a gap."""
    records = Records.split(decode(data, request.name, request.options.encoding))
    index = np.flatnonzero(~records.matching(r"^\s*$"))
    check_shape(len(index), 1)
    columns = _uniform_columns(records, len(index)) or _mixed_columns(records, index, request.name)
    as_text = request.accept(list(columns), len(index))
    rows = JsonRows(records, index, list(columns), request.packing)
    return request.table(typed_frame(columns, request.options, as_text), rows, encoding_notes(records.text))


def _uniform_columns(records: Records, n_rows: int) -> dict[str, pa.Array] | None:
    """Arrow's fast reader, which needs one type per key and rounds integers that pass 64 bits."""
    if records.matching(r":\s*-?\d{19}").any():
        return None
    try:
        table = pyarrow.json.read_json(pa.BufferReader(records.text.utf8))
    except pa.ArrowException:
        return None
    return dict(zip(table.column_names, table.columns, strict=True)) if len(table) == n_rows else None


def _mixed_columns(records: Records, index: Ints, name: str) -> dict[str, pa.Array]:
    columns: dict[str, list[Any]] = {}
    for row, record in enumerate(index):
        try:
            entries = json.loads(records[record]).items()
        except (ValueError, AttributeError, RecursionError):
            raise InputError(
                f"Line {record + 1} of {name} is not a JSON object: {records[record].strip()[:60]!r}. "
                "JSON Lines needs one whole object on each line."
            ) from None
        for key, value in entries:
            if key not in columns:
                check_shape(len(index), len(columns) + 1)
                columns[key] = [None] * len(index)
            columns[key][row] = value
    return {key: from_python(values) for key, values in columns.items()}


def _spans(record: str) -> dict[str, slice]:
    """Where each key's value stands in the line."""
    spans, end = {}, 0
    while key := _KEY.match(record, end):
        end = _DECODER.raw_decode(record, key.end())[1]
        spans[json.loads(key[1])] = slice(key.end(), end)
    return spans
