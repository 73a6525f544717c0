"""The model that `clean` logs. Stored models name this module and class, so both must stay."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Array
from outsift.data.columns.spec import ColumnSpec
from outsift.data.raw_rows import RawRows


@dataclass(frozen=True)
class RowModel:
    """A fitted model that takes rows as they are in the export, and gives labels as they are written there."""

    rows: ColumnSpec | RawRows
    classifier: Any
    classes: tuple[Any, ...]  # none for numbers, when `classifier` is a regressor

    def predict(self, frame: pd.DataFrame) -> Array:
        """Columns that are no features, such as ids, may be there or not."""
        predicted = self.classifier.predict(self.rows.code(frame))
        return np.asarray(np.array(self.classes)[predicted] if self.classes else predicted)
