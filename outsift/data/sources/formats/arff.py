"""Weka's ARFF, dense or sparse."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Floats, Ints
from outsift.data.cells import numerals
from outsift.data.names import listing
from outsift.data.sources.formats.arff_header import (
    QUOTED,
    Attribute,
    attribute,
    unquote,
    values,
    without_comment,
)
from outsift.data.sources.formats.base import Request
from outsift.data.sources.formats.new_cells import NewCell
from outsift.data.sources.formats.records import RecordRows, Records, batches, encoding_notes
from outsift.data.sources.packing import decode
from outsift.data.sources.table import Table
from outsift.errors import InputError

_WEIGHT = re.compile(r"\s*,\s*\{[\d.\s]+\}$")
_SPARSE_ENTRY = re.compile(rf"(\d+)\s+({QUOTED}|[^,]*[^,\s])\s*(?:,\s*|$)")


@dataclass(frozen=True)
class ArffRows(RecordRows):
    attributes: list[Attribute]

    def entries(self, record: str) -> dict[int, str]:
        """The values that the record states, by column, with their quotes. Raises `ValueError`."""
        body, width = _WEIGHT.sub("", without_comment(record)), len(self.names)
        if body.startswith("{"):
            inside = body[1:-1].strip()
            entries = {int(column): value for column, value in _SPARSE_ENTRY.findall(inside)}
            if body[-1] != "}" or _SPARSE_ENTRY.sub("", inside) or max(entries, default=0) >= width:
                raise ValueError(f"is not a sparse row of the {width} declared attributes")
            return entries
        cells = values(body)
        if len(cells) == 1 < width:
            cells = re.findall(rf"{QUOTED}|\S+", body)
        if len(cells) < width or any(cells[width:]):
            raise ValueError(f"has {len(cells)} values, but {width} attributes are declared")
        return dict(enumerate(cells[:width]))

    def fields(self, index: Ints) -> list[list[str]]:
        return [self._fields(self.records[i]) for i in index]

    def _fields(self, record: str) -> list[str]:
        entries = self.entries(record)
        raw = [entries.get(j, _omitted(declared)) for j, declared in enumerate(self.attributes)]
        return ["" if value == "?" else unquote(value) for value in raw]

    def stored(self, record: str, column: int) -> str:
        return self.entries(record).get(column, _omitted(self.attributes[column]))

    def encoded(self, cell: NewCell, column: int, old: str) -> str:
        return self.attributes[column].written(cell)

    def with_cell(self, record: str, column: int, stored: str) -> str:
        body, entries = _WEIGHT.sub("", without_comment(record)), self.entries(record) | {column: stored}
        if body.startswith("{"):
            changed = "{" + ",".join(f"{j} {entries[j]}" for j in sorted(entries)) + "}"
        else:
            changed = ",".join(entries.values())
        return record.replace(body, changed, 1)


def read(data: bytes, request: Request) -> Table:
    """Nominal attributes become categoricals with their declared levels. The last attribute is the target."""
    records = Records.split(decode(data, request.name, request.options.encoding))
    filled = np.flatnonzero(~records.matching(r"^[\s\x1a]*(%|$)"))
    attributes, start = _header(records, filled, request.name)
    names = request.accept([declared.name for declared in attributes], len(filled) - start).names
    rows = ArffRows(records, filled[start:], names, request.packing, attributes)
    decoder = _Decoder(rows, request.name)
    matrix = np.zeros((len(names), len(rows.index)))
    for batch in batches(np.arange(len(rows.index)), max(500_000 // len(names), 500)):
        for row, column, tokens in decoder.tokens(batch):
            matrix[column, row] = decoder.numbers(row, column, tokens)
    frame = pd.DataFrame({name: decoder.column(j, matrix[j]) for j, name in enumerate(names)}, copy=False)
    return request.table(frame, rows, encoding_notes(records.text), names[-1])


def _header(records: Records, filled: Ints, name: str) -> tuple[list[Attribute], int]:
    declarations: list[tuple[int, str]] = []
    for position, record in enumerate(filled):
        line = without_comment(records[record])
        if line.lower().startswith("@data") and declarations:
            return [attribute(text, f"Line {i + 1} of {name}") for i, text in declarations], position + 1
        if line.lower().startswith("@attribute"):
            declarations.append((record, line))
        elif declarations and "{" in declarations[-1][1] and not declarations[-1][1].endswith("}"):
            declarations[-1] = (declarations[-1][0], f"{declarations[-1][1]} {line}")
        elif not line.startswith("@"):
            break
    raise InputError(f"{name} is not ARFF: it needs @attribute lines and then @data. Check its ending.")


def _omitted(declared: Attribute) -> str:
    """What a sparse row means by leaving a value out."""
    return {"numeric": "0", "nominal": "".join(declared.levels[:1])}.get(declared.kind, "?")


class _Decoder:
    """Turns values into numbers: their own, or the index of their text among their column's."""

    def __init__(self, rows: ArffRows, name: str) -> None:
        self.rows, self.name = rows, name
        self.strings = rows.records.strings()
        self.is_numeric = np.array([declared.kind == "numeric" for declared in rows.attributes])
        # Index 0 is what a sparse row leaves out: the first level, or else a gap.
        self.texts: list[dict[str | None, int]] = [
            {text: i for i, text in enumerate(dict.fromkeys(map(unquote, declared.levels)) or [None])}
            for declared in rows.attributes
        ]

    def tokens(self, batch: Ints) -> list[tuple[Ints, Ints, pa.Array]]:
        """The row, column and text of each stated value. Arrow splits the plain lines and Python the others."""
        width, lines = len(self.is_numeric), self.strings.take(self.rows.index[batch])
        split = pc.split_pattern(lines, ",")
        special = np.asarray(pc.match_substring_regex(lines, r"[{%]"))
        plain = (np.asarray(pc.list_value_length(split)) == width) & ~special
        tokens = pc.ascii_trim_whitespace(split.filter(plain).flatten())
        rows: list[int] = []
        columns: list[int] = []
        texts: list[str] = []
        for row in batch[~plain]:
            try:
                entries = self.rows.entries(self.rows.records[self.rows.index[row]])
            except ValueError as error:
                raise self._fault(row, str(error)) from None
            rows += [row] * len(entries)
            columns += entries
            texts += entries.values()
        return [
            (np.repeat(batch[plain], width), np.tile(np.arange(width), plain.sum()), tokens),
            (np.array(rows, np.int64), np.array(columns, np.int64), pa.array(texts, pa.string())),
        ]

    def numbers(self, row: Ints, column: Ints, tokens: pa.Array) -> Floats:
        """One number for each token, NaN for a gap."""
        result = np.empty(len(row))
        numeric = self.is_numeric[column]
        own = numerals.without_gaps(pc.ascii_trim(tokens.filter(numeric), "'\""))
        try:
            result[numeric] = own.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            bad = pc.index(pc.match_substring_regex(own, r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"), False)
            at = np.flatnonzero(numeric)[bad.as_py()]
            problem = f"has {tokens[at].as_py()!r} for the numeric attribute {self.rows.names[column[at]]!r}"
            raise self._fault(row[at], problem) from None
        coded = tokens.filter(~numeric).dictionary_encode()
        distinct, row, column = coded.dictionary.to_pylist(), row[~numeric], column[~numeric]
        token = coded.indices.to_numpy()
        _, first, pair = np.unique(column * len(distinct) + token, return_index=True, return_inverse=True)
        result[~numeric] = np.array([self._code(row[i], column[i], distinct[token[i]]) for i in first])[pair]
        return result

    def column(self, j: int, coded: Floats) -> Any:
        """Column j's values from its numbers."""
        declared = self.rows.attributes[j]
        if declared.kind == "numeric":
            return coded
        codes, texts = np.nan_to_num(coded, nan=-1).astype(np.int64), pd.array(list(self.texts[j]), "str")
        if declared.kind == "nominal":
            return pd.Categorical.from_codes(codes, texts)
        if declared.kind == "string":
            return texts.take(codes, allow_fill=True)
        zoned = pd.Index(texts).str.replace(r"\b(UTC|GMT)$", "+0000", regex=True)
        times = pd.to_datetime(zoned, format=declared.pattern, utc=True, errors="coerce")
        if len(bad := np.flatnonzero(times.isna()[1:]) + 1):
            problem = f"has {texts[bad[0]]!r}, which does not fit the date format of {declared.name!r}"
            raise self._fault(int(np.argmax(codes == bad[0])), problem)
        return times.tz_localize(None).array.take(codes, allow_fill=True)

    def _code(self, row: int, column: int, token: str) -> float:
        known, text = self.texts[column], unquote(token)
        if token in {"?", ""}:
            return np.nan
        if self.rows.attributes[column].kind != "nominal":
            return known.setdefault(text, len(known))
        if text not in known:
            name = self.rows.names[column]
            raise self._fault(row, f"has {text!r} for {name!r}, whose levels are {listing(list(known))}")
        return known[text]

    def _fault(self, row: int, problem: str) -> InputError:
        line = self.rows.index[row] + 1
        return InputError(f"Line {line} of {self.name} {problem}. Correct the line or the declarations.")
