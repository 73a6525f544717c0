"""A table whose columns have roles: what detection and evaluation work on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Array, Floats, Ints
from outsift.data.columns.spec import ColumnSpec
from outsift.data.columns.spec import Role as Role
from outsift.data.encoding import FeatureMatrix
from outsift.data.text.derived import Derived
from outsift.targets import Target

_EXCERPT = 60  # characters


@dataclass(frozen=True)
class Column:
    """What was done with one column of the input, and why, in a few words."""

    role: Role
    why: str = ""


@dataclass(frozen=True)
class PreparedTable:
    """Every array has one entry per input row, in input order, blank labels included."""

    features: pd.DataFrame  # numeric, datetime and categorical columns under the user's names; maybe none
    target: str  # "" where there is none
    labels: Array  # each row's value of the target, as `kind` defines it
    kind: Target
    columns: Mapping[str, Column]  # every input column, in input order
    spec: ColumnSpec  # gives `features` and `derived` for these rows, and their like for new ones
    ids: Array | None = None  # the id column's cells
    ids_are_stable: bool = False  # false for a mere row number, which changes with the rows' order
    groups: Ints | None = None  # rows with one code must share a fold
    times: Floats | None = None  # larger is later
    # For each leak, or group column that nearly always decides the label, the class that it gives each row, or −1.
    leaks: Mapping[str, Array] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # sentences for the user: merged spellings, blank labels, rare classes
    index: pd.Index | None = None  # of the caller's DataFrame, if the table came as one
    derived: Derived = field(default_factory=Derived)

    @property
    def classes(self) -> tuple[Any, ...]:
        """Each class as the user most often wrote it. Only a target of classes has any."""
        return self.kind.names

    @property
    def labelled(self) -> Ints:
        """The positions of the rows that have a label."""
        return np.flatnonzero(self.kind.known(self.labels))

    @property
    def texts(self) -> dict[str, Any]:
        """The cells of each text column, as Arrow strings."""
        return {name: own.texts for name, own in self.derived.encoded.items() if own.texts is not None}

    def coded(self, rows: Array | slice = slice(None)) -> FeatureMatrix:
        """All features of some rows, the derived ones too."""
        schema = self.spec.schema
        is_all = isinstance(rows, slice) and rows == slice(None)  # even a view costs time for each column
        features = self.features if is_all else self.features.iloc[rows]
        return self.derived.beside(schema.plain.code(features).values, schema, rows)

    def excerpt(self, row: int) -> str:
        """The start of the row's longest text, on one line; "" if it has none."""
        cells = (own[int(row)].as_py() or "" for own in self.texts.values())
        text = " ".join(max(cells, key=len, default="").split())
        return text if len(text) <= _EXCERPT else f"{text[: _EXCERPT - 1].rstrip()}…"

    def row_name(self, row: int) -> str:
        """How reasons refer to a row: by its id, else as the caller's index does, else by its number from 1."""
        if self.ids is not None and not pd.isna(self.ids[row]):
            return f"id {self.ids[row]}"
        return f"row {row + 1 if self.index is None else self._index_entry(row)}"

    def _index_entry(self, row: int) -> Any:
        assert self.index is not None
        entry = self.index[row]
        # `tolist` turns NumPy's numbers within a tuple into plain ones.
        return self.index[row : row + 1].tolist()[0] if isinstance(entry, tuple) else entry
