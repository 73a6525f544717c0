"""The rows that detection and evaluation work on."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Array, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.data.prepared import PreparedTable


@dataclass(frozen=True)
class LabelledRows:
    """Rows that have a label, coded. Coding only numbers the levels: it learns nothing from the rows."""

    rows: Ints  # each row's position in the input
    X: FeatureMatrix
    labels: Ints
    groups: Ints | None = None
    times: Floats | None = None

    @classmethod
    def of(cls, dataset: PreparedTable) -> "LabelledRows":
        """The dataset's rows, less those with a blank label."""
        everything = cls(
            np.arange(len(dataset.labels)),
            FeatureMatrix.of(dataset.features),
            dataset.labels,
            dataset.groups,
            dataset.times,
        )
        return everything if dataset.labels.min() >= 0 else everything.take(dataset.labelled)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, some: Array) -> "LabelledRows":
        """Some of these rows, by position or by mask."""
        groups = None if self.groups is None else self.groups[some]
        times = None if self.times is None else self.times[some]
        return LabelledRows(self.rows[some], self.X.take(some), self.labels[some], groups, times)
