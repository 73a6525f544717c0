"""The rows that detection and evaluation work on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from outsift.arrays import Array, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.data.equal_rows import first_equal_row
from outsift.data.prepared import PreparedTable
from outsift.data.units import find_units, group_codes, numbered
from outsift.targets import Classes, Target


@dataclass(frozen=True)
class LabelledRows:
    """Rows that have a label, coded. Coding only numbers the levels: it learns nothing from the rows."""

    positions: Ints  # in the input
    X: FeatureMatrix
    labels: Ints
    target: Target
    equal: Ints  # from 0, the same for rows that are equal in every feature
    units: Ints  # from 0, the same for rows that must be held out together: a group, or the copies of a row
    groups: Ints | None = None
    times: Floats | None = None

    @classmethod
    def build(cls, X: FeatureMatrix, labels: Ints, groups: Any = None) -> "LabelledRows":
        """Work out which rows are equal, and which form a unit. `labels` are indices of classes."""
        equal = numbered(first_equal_row(X.values))
        codes = None if groups is None else group_codes(groups, len(labels))
        target = Classes(tuple(range(labels.max() + 1)))
        return cls(
            np.arange(len(labels)), X, labels, target, equal, find_units(X, labels, equal, codes), codes
        )

    @classmethod
    def of(cls, table: PreparedTable) -> "LabelledRows":
        """The table's rows, less those with a blank label."""
        some = table.labelled if table.labels.min() < 0 else slice(None)
        X = FeatureMatrix.of(table.features).take(some)
        rows = cls.build(X, table.labels[some], _some(table.groups, some))
        return replace(
            rows, positions=table.labelled, target=Classes(table.classes), times=_some(table.times, some)
        )

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def strata(self) -> Ints:
        return self.target.strata(self.labels)

    def take(self, some: Array) -> "LabelledRows":
        """Some of these rows, by position or by mask."""
        return LabelledRows(
            self.positions[some],
            self.X.take(some),
            self.labels[some],
            self.target,
            numbered(self.equal[some]),
            numbered(self.units[some]),
            _some(self.groups, some),
            _some(self.times, some),
        )


def _some(values: Array | None, some: Array | slice) -> Array | None:
    return None if values is None else values[some]
