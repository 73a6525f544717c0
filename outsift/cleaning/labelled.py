"""The rows that detection and evaluation work on."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Array, Floats, Ints
from outsift.data.dataset import Dataset
from outsift.data.encoding import Coded


@dataclass(frozen=True)
class Labelled:
    """Rows that have a label, coded. Coding only numbers the levels: it learns nothing from the rows."""

    rows: Ints  # each row's position in the input
    X: Coded
    labels: Ints
    groups: Ints | None = None
    times: Floats | None = None

    @classmethod
    def of(cls, dataset: Dataset) -> "Labelled":
        """The dataset's rows, less those with a blank label."""
        everything = cls(
            np.arange(len(dataset.labels)),
            Coded.of(dataset.features),
            dataset.labels,
            dataset.groups,
            dataset.times,
        )
        return everything if dataset.labels.min() >= 0 else everything.take(dataset.labelled)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, some: Array) -> "Labelled":
        """Some of these rows, by position or by mask."""
        groups = None if self.groups is None else self.groups[some]
        times = None if self.times is None else self.times[some]
        return Labelled(self.rows[some], self.X.take(some), self.labels[some], groups, times)
