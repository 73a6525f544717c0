"""JSON objects as rows: one on each line, or all in one array."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from outsift.arrays import Ints
from outsift.data.cells.values import from_python, typed_frame
from outsift.data.limits import MAX_NESTING, check_nesting, check_shape
from outsift.data.sources.formats.base import Request
from outsift.data.sources.formats.new_cells import (
    NewCell,
    commonest,
    model_rows,
)
from outsift.data.sources.formats.records import RecordRows, Records, encoding_notes
from outsift.data.sources.packing import Text, decode
from outsift.data.sources.table import Table
from outsift.errors import InputError

_STRING = r'"(?:[^"\\]|\\.)*"'
_KEY = re.compile(rf"\s*[{{,]\s*({_STRING})\s*:\s*")
_ARRAY_START = re.compile(r"\s*\[\s*")
_AFTER_ITEM = re.compile(r"\s*,\s*|(?P<end>\s*\]\s*\Z)")
# Only the last branch is captured: the others use up escaped backslashes and whole pairs.
_HALF_EMOJI = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.I)
_DECODER = json.JSONDecoder()
_HELD = {int: "numbers", float: "numbers", bool: "true or false", list: "lists", dict: "objects"}
_FORMS = "Give one array of objects, or one whole object on each line."


@dataclass(frozen=True)
class JsonRows(RecordRows):
    keys: list[str]  # a column's name differs from its key where that is empty
    is_array: bool

    @property
    def between(self) -> str:
        return self.records[self.index[0] + 1] if self.is_array and len(self.index) > 1 else ""

    def fields(self, index: Ints) -> list[list[str]]:
        return [self._fields(_mended(self.records[i])) for i in index]

    def _fields(self, record: str) -> list[str]:
        spans = _spans(record)
        raw = [record[spans[key]] if key in spans else "null" for key in self.keys]
        return [json.loads(text) if text[0] == '"' else "" if text == "null" else text for text in raw]

    def stored(self, record: str, column: int) -> str:
        span = _spans(record).get(self.keys[column])
        return record[span] if span else "null"

    def encoded(self, cell: NewCell, column: int, old: str) -> str:
        """Of the type that most of the key's values have. It is a string only if some of them are."""
        if not cell.text:
            return "null"
        kinds = [type(own[key]) for own in self._models if own.get(key := self.keys[column]) is not None]
        usual = commonest(kinds)
        if usual in (int, float, None) and cell.is_number:
            return cell.plain
        if usual is bool and cell.text.lower() in ("true", "false"):
            return cell.text.lower()
        if kinds and str not in kinds:
            raise ValueError(f"its values are {_HELD[usual]}")
        return json.dumps(cell.text, ensure_ascii=not self.records.text.encoding.startswith("utf"))

    def with_cell(self, record: str, column: int, stored: str) -> str:
        key, spans = self.keys[column], _spans(record)
        if key in spans:
            return record[: spans[key].start] + stored + record[spans[key].stop :]
        return f"{record[: record.rindex('}')]}{', ' * bool(spans)}{json.dumps(key)}: {stored}}}"

    @cached_property
    def _models(self) -> list[dict[str, Any]]:
        return [json.loads(_mended(self.record(row))) for row in model_rows(len(self.index))]


def read(data: bytes, request: Request) -> Table:
    """Each key is a column, and a key that an object lacks is a gap."""
    text, name = decode(data, request.name, request.options.encoding), request.name
    if is_array := bool(re.match(rb"\s*\[", text.utf8)):
        records, objects = _split_array(text, name)
        index = np.arange(1, len(records) - 1, 2)
        _check_depth(records, index, name)
        columns = _mixed_columns(objects, len(index))
    else:
        records = Records.split(text)
        index = np.flatnonzero(~records.matching(r"^\s*$"))
        _check_depth(records, index, name)
        columns = _uniform_columns(records, len(index)) or _mixed_columns(
            (_object(records, i, name) for i in index.tolist()), len(index)
        )
    if len(index) == 1 and request.packing.inner == ".json" and not is_array:
        raise InputError(f"{name} holds a single object. {_FORMS} In pandas, use orient='records'.")
    outline = request.accept(list(columns), len(index))
    rows = JsonRows(records, index, outline.names, request.packing, list(columns), is_array)
    named = dict(zip(outline.names, columns.values(), strict=True))
    return request.table(typed_frame(named, request.options, outline.as_text), rows, encoding_notes(text))


def _split_array(text: Text, name: str) -> tuple[Records, list[dict[str, Any]]]:
    """Records that alternate between punctuation and objects, and those objects."""
    whole, objects = _mended(text.utf8.decode()), []
    start = _ARRAY_START.match(whole)
    bounds = [0, start.end() if start else 0]
    ended = whole[bounds[-1] :].rstrip() == "]"
    try:
        while not ended:
            item, end = _DECODER.raw_decode(whole, bounds[-1])
            if not isinstance(item, dict):
                raise json.JSONDecodeError("Expecting an object", whole, bounds[-1])
            if not (after := _AFTER_ITEM.match(whole, end)):
                raise json.JSONDecodeError("Expecting a comma, or the ] that ends the file", whole, end)
            objects.append(item)
            bounds += [end, after.end()]
            ended = bool(after["end"])
    except RecursionError:
        check_nesting(MAX_NESTING + 1, f"Object {len(objects) + 1} of {name}")
    except ValueError as error:
        raise InputError(f"{name} is not an array of objects: {error}. {_FORMS}") from None
    sizes = (len(whole[start:stop].encode()) for start, stop in pairwise(bounds))
    return Records(text, np.cumsum([0, *sizes])), objects


def _check_depth(records: Records, index: Ints, name: str) -> None:
    """Arrow's reader ends the process on a deep enough value."""
    has_many_brackets = records.matching(r"[\[{][^\[{]*" * (MAX_NESTING + 2))
    for i in index[has_many_brackets[index]]:
        marks = re.findall(r"[][{}]", re.sub(_STRING, "", records[i]))
        if (
            depth := max(accumulate(1 if mark in "[{" else -1 for mark in marks), default=0) - 1
        ) > MAX_NESTING:
            check_nesting(depth, f"Line {records.line(i)} of {name}")


def _uniform_columns(records: Records, n_rows: int) -> dict[str, pa.Array] | None:
    """Arrow's fast reader, which needs one type per key, rounds integers past 64 bits and passes half an emoji."""
    if records.matching(r"^\s*[^\s{]|:\s*-?\d{19}").any():
        return None
    try:
        table = pyarrow.json.read_json(pa.BufferReader(records.text.utf8))
        table.validate(full=True)
        return dict(zip(table.column_names, table.columns, strict=True)) if len(table) == n_rows else None
    except (pa.ArrowException, UnicodeError):
        return None


def _object(records: Records, index: int, name: str) -> dict[str, Any]:
    try:
        if isinstance(found := json.loads(_mended(records[index])), dict):
            return found
    except ValueError:
        pass
    raise InputError(
        f"Line {index + 1} of {name} is not a JSON object: {records[index].strip()[:60]!r}. {_FORMS}"
    )


def _mixed_columns(objects: Iterable[dict[str, Any]], n_rows: int) -> dict[str, pa.Array]:
    columns: dict[str, list[Any]] = {}
    for row, entries in enumerate(objects):
        for key, value in entries.items():
            if key not in columns:
                check_shape(n_rows, len(columns) + 1)
                columns[key] = [None] * n_rows
            columns[key][row] = value
    return {key: from_python(values) for key, values in columns.items()}


def _mended(text: str) -> str:
    """With U+FFFD for half of an emoji, which a cut in JavaScript leaves and UTF-8 cannot hold. Lengths stay."""
    return _HALF_EMOJI.sub(lambda found: r"\ufffd" if found[1] else found[0], text) if "\\" in text else text


def _spans(record: str) -> dict[str, slice]:
    """Where each key's value stands in the object."""
    spans, end = {}, 0
    while key := _KEY.match(record, end):
        end = _DECODER.raw_decode(record, key.end())[1]
        spans[json.loads(_mended(key[1]))] = slice(key.end(), end)
    return spans
