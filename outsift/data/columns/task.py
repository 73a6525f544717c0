"""Reading the target column as classes or as numbers."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsift.arrays import Array
from outsift.data.cells.conventions import Conventions
from outsift.data.columns.features import Feature
from outsift.data.columns.labels import Labels, check_classes, label_notes, read_labels
from outsift.targets import Classes, NoTarget, Target


@dataclass(frozen=True)
class TargetColumn:
    """`values` has one entry per row, as `kind` defines them."""

    name: str  # "" where there is no target
    kind: Target
    values: Array
    why: str = ""  # how it was taken, in a few words
    notes: tuple[str, ...] = ()

    @classmethod
    def of_labels(cls, name: str, labels: Labels) -> "TargetColumn":
        check_classes(labels, name)
        return cls(name, Classes(labels.classes), labels.codes, notes=tuple(label_notes(labels)))

    @classmethod
    def absent(cls, n_rows: int) -> "TargetColumn":
        return cls("", NoTarget(), np.zeros(n_rows, dtype=np.int64))

    @property
    def labels(self) -> Labels | None:
        """The classes, if that is what it holds."""
        return Labels(self.values, self.kind.names) if self.kind.task == "classes" else None


def read_target(
    column: pd.Series, task: str, features: Mapping[str, Feature], conventions: Conventions
) -> TargetColumn:
    """`task` is the setting: auto, classes or numbers. `features` are the other columns, ids among them."""
    return TargetColumn.of_labels(str(column.name), read_labels(column, str(column.name)))
