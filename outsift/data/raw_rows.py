"""What the models that outsift 0.1.0 logged have in place of a `ColumnSpec`. They name this module and class."""

import pandas as pd
import pyarrow as pa

from outsift.data.cells.conventions import Conventions
from outsift.data.cells.notation import ANY_UNIT, Notation, Text
from outsift.data.columns.spec import ColumnSpec, ColumnType
from outsift.data.encoding import FeatureMatrix, Schema


class RawRows:
    """Only ever unpickled. It kept no units, and says "day-first" of most tables that had the month first."""

    schema: Schema
    date_columns: frozenset[str]
    mark: str
    date_order: str

    def code(self, frame: pd.DataFrame) -> FeatureMatrix:
        return self.schema.code(self.encode(frame))

    def encode(self, frame: pd.DataFrame) -> pd.DataFrame:
        types: dict[str, ColumnType] = {
            name: Notation("number", self.mark, ANY_UNIT) if levels is None else levels
            for name, levels in zip(self.schema.names, self.schema.levels, strict=True)
        }
        for name in self.date_columns.intersection(frame):
            fits = Notation("date").fits(Text(name, pa.array(frame[name].astype("str").array)))
            _, _, order = max((own.sum(), way == self.date_order, way) for way, own in fits.items())
            types[name] = Notation("date", order, ANY_UNIT)
        return ColumnSpec(dict.fromkeys(types, "feature"), types, Conventions()).encode(frame)
