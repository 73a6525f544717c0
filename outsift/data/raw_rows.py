"""Coding new rows of an export, read in any way, as the rows that a model was trained on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from outsift.arrays import Array, Floats
from outsift.data.cells.notation import ANY_UNIT, Notation, Text
from outsift.data.encoding import FeatureMatrix, Schema
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table
from outsift.errors import InputError

_SAMPLE_CELLS = 20_000


@dataclass(frozen=True)
class RawRows:
    """A few new rows cannot show whether 1,234 or 01/02/2024 is meant one way or the other; the training table did."""

    schema: Schema
    date_columns: frozenset[str]
    mark: str
    date_order: str

    @classmethod
    def of(cls, table: Table, dataset: PreparedTable) -> "RawRows":
        """Keep the decimal mark and the date order under which the original cells give the features."""
        features = dataset.features
        rows = np.unique(np.linspace(0, len(features) - 1, _SAMPLE_CELLS // features.shape[1] + 2, dtype=int))
        cells, coded = table.original.cells(rows), FeatureMatrix.of(features.iloc[rows])

        def likeliest(kinds: str, read: Callable[[Array, Any], Floats], conventions: tuple[str, ...]) -> str:
            some = np.array([dtype.kind in kinds for dtype in features.dtypes])
            text, values = cells[features.columns[some]].to_numpy().ravel(), coded.values[:, some].ravel()
            return max(conventions, key=lambda convention: np.isclose(read(text, convention), values).sum())

        return cls(
            coded.schema,
            frozenset(name for name, dtype in features.dtypes.items() if dtype.kind == "M"),
            likeliest("iuf", _numbers, ("point", "comma")),
            likeliest("M", _days, ("day-first", "month-first")),
        )

    def code(self, frame: pd.DataFrame) -> FeatureMatrix:
        """Columns are found by name. A cell that cannot be read, or an unknown level, is a gap."""
        if missing := [name for name in self.schema.names if name not in frame]:
            raise InputError(f"The rows lack the column {missing[0]!r}, which the model was trained on.")
        values = np.empty((len(frame), len(self.schema.names)))
        for j, (name, levels) in enumerate(zip(self.schema.names, self.schema.levels, strict=True)):
            column = frame[name].infer_objects()
            if levels is not None:
                values[:, j] = _level_codes(column, levels)
            elif column.dtype.kind in "iufmM":
                values[:, j] = FeatureMatrix.of(column.to_frame()).values[:, 0]
            elif name in self.date_columns:
                values[:, j] = _days(column.to_numpy(), self.date_order)
            else:
                values[:, j] = _numbers(column.to_numpy(), self.mark)
        return self.schema.wrap(values)


def _read(cells: Array, notation: Notation) -> Floats:
    text = Text("", pa.array(pd.Series(cells, dtype=object).astype("str"), pa.string()))
    return FeatureMatrix.of(notation.read(text)[0].to_pandas().to_frame()).values[:, 0]


def _numbers(cells: Array, mark: str) -> Floats:
    return _read(cells, Notation("number", mark, ANY_UNIT))


def _days(cells: Array, order: str) -> Floats:
    return _read(cells, Notation("date", order))


def _level_codes(column: pd.Series, levels: tuple[Any, ...]) -> Floats:
    exact: Mapping[str, int] = {str(level): code for code, level in enumerate(levels)}
    loose = {_loosely(level): code for level, code in exact.items()}
    codes, distinct = pd.factorize(column)
    known = [exact.get(str(cell).strip(), loose.get(_loosely(str(cell)), np.nan)) for cell in distinct]
    return np.asarray(np.array([*known, np.nan])[codes])


def _loosely(text: str) -> str | float:
    """pandas reads `007` as 7, `1` beside a gap as 1.0 and `true` as True."""
    try:
        return float(text)
    except ValueError:
        return text.strip().casefold()
