"""What was learnt of a table's columns, which is all that it takes to encode its rows and new ones."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import chain
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from outsift.arrays import Ints
from outsift.data.cells.conventions import Conventions
from outsift.data.cells.notation import ANY_UNIT, Kind, Notation, Text
from outsift.data.cells.values import as_cells, without_arrow
from outsift.data.encoding import FeatureMatrix, Schema
from outsift.data.names import unique_names
from outsift.data.text.derived import Derived, Encoded, Encoder, extended
from outsift.data.text.encoders import EmbeddingEncoder
from outsift.data.text.predictions import PredictionColumns
from outsift.errors import InputError

Role = Literal[
    "target", "feature", "text", "embedding", "prediction", "id", "group", "time", "leak", "ignored"
]
Levels = tuple[str | bool | int | float, ...]
ColumnType = Notation | Levels

DTYPE_KINDS: Mapping[Kind, str] = {"number": "iuf", "date": "M", "duration": "m"}


@dataclass(frozen=True)
class ColumnSpec:
    """It is stored as JSON, so a change to its fields needs a new `version`."""

    roles: Mapping[str, Role]  # of every column, in the table's order
    types: Mapping[str, ColumnType]  # of the plain features and the time column
    conventions: Conventions
    encoders: Mapping[str, Encoder] = field(default_factory=dict)  # the embeddings, and then the texts
    predictions: PredictionColumns | None = None
    version: Literal[1] = 1

    @cached_property
    def schema(self) -> Schema:
        """Of all features, the derived ones too."""
        own = {
            name: self.types[name]
            for name, role in self.roles.items()
            if name in self.types and role != "time"
        }
        plain = Schema(
            tuple(own), tuple(None if isinstance(each, Notation) else each for each in own.values())
        )
        if self.predictions and not own and not self.encoders:
            return plain.with_derived(self.predictions.names, "prediction")
        return extended(plain, self.encoders.items())

    @property
    def inputs(self) -> list[str]:
        """The columns that new rows must have."""
        encoded = [
            own.columns if isinstance(own, EmbeddingEncoder) else [name]
            for name, own in self.encoders.items()
        ]
        predicted = self.predictions.columns if self.predictions and self.schema.only_predictions else ()
        return list(dict.fromkeys(chain(self.schema.plain.names, *encoded, predicted)))

    def encode(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The plain features of any rows, with columns found by name. A bad cell or an unknown level is a gap."""
        frame, features = self._checked(frame), {}
        for name in self.schema.plain.names:
            cells = as_cells(frame[name])
            features[name], _ = encode(
                frame[name].astype("str") if cells is None else cells, self.types[name]
            )
        return pd.DataFrame(features, index=frame.index, copy=False)

    def derive(self, frame: pd.DataFrame) -> Derived:
        """What the texts and embeddings of any rows become, and their predictions if they have those."""
        frame, predictions = self._checked(frame), self.predictions
        return Derived(
            {name: Encoded.of(frame, name, own) for name, own in self.encoders.items()},
            predictions.read(frame) if predictions and set(predictions.columns) <= set(frame) else None,
        )

    def code(self, frame: pd.DataFrame) -> FeatureMatrix:
        """All features of any rows, as a learner takes them."""
        return self.derive(frame).beside(self.schema.plain.code(self.encode(frame)).values, self.schema)

    def _checked(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = without_arrow(frame.set_axis(unique_names(frame.columns), axis=1).reset_index(drop=True))
        if missing := [name for name in self.inputs if name not in frame]:
            raise InputError(f"The rows lack the column {missing[0]!r}, which the model was trained on.")
        return frame

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "ColumnSpec":
        return TypeAdapter(cls).validate_python(json.loads(text))

    def __reduce__(self) -> tuple[object, ...]:
        """So a logged model holds the JSON, and of this code names only `from_json`, which must stay here."""
        return ColumnSpec.from_json, (self.to_json(),)


def encode(cells: pd.Series | Text, kind: ColumnType) -> tuple[pd.Series, Ints]:
    """One column as a feature, and the rows whose cell is no gap and yet no value of its `Notation`."""
    no_rows = np.empty(0, np.int64)
    if not isinstance(kind, Notation):
        return _categories(cells, kind), no_rows
    if not isinstance(cells, Text):
        if cells.dtype.kind in ("iufmM" if kind.unit == ANY_UNIT else DTYPE_KINDS[kind.kind]):
            return cells, no_rows
        cells = Text(str(cells.name), pa.array(cells.astype("str").array))
    values, unreadable = kind.read(cells)
    return pd.Series(values.to_numpy(zero_copy_only=False), copy=True), unreadable


def _categories(cells: pd.Series | Text, levels: Levels) -> pd.Series:
    if isinstance(cells, Text):
        codes, distinct = cells.codes, pc.utf8_trim_whitespace(cells.written)
    elif cells.dtype == "category" and tuple(cells.dtype.categories) == levels:
        return cells
    else:
        codes, values = pd.factorize(cells)
        distinct = pa.array([*map(str, values), None], pa.large_string())  # a gap has the code −1
    names = list(map(str, levels))
    known = np.array(pc.index_in(distinct, pa.array(names, pa.large_string())).fill_null(-1))
    if len(unknown := np.flatnonzero((known < 0) & np.asarray(distinct.is_valid()))):
        loose = {_loosely(name): code for code, name in enumerate(names)}
        known[unknown] = [loose.get(_loosely(cell), -1) for cell in distinct.take(unknown).to_pylist()]
    return pd.Series(pd.Categorical.from_codes(known[codes], list(levels)))


def _loosely(text: str) -> str | float:
    """pandas reads `007` as 7, `1` beside a gap as 1.0 and `true` as True."""
    try:
        return float(text)
    except ValueError:
        return text.strip().casefold()
