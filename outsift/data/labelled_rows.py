"""The rows that detection and evaluation work on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.data.columns.stamps import could_be_stamp
from outsift.data.encoding import FeatureMatrix
from outsift.data.equal_rows import first_equal, first_equal_row
from outsift.data.prepared import PreparedTable
from outsift.data.units import agreeing, find_copies, find_units, group_codes, numbered, with_plain_copies
from outsift.targets import Classes, Target

_MIXED = 0.08  # of the sets of equal rows


@dataclass(frozen=True)
class LabelledRows:
    """Rows that have a label, coded. Coding only numbers the levels: it learns nothing from the rows."""

    positions: Ints  # in the input
    X: FeatureMatrix
    labels: Array  # as `target` defines them
    target: Target
    equal: Ints  # from 0, the same for rows that are equal in every feature
    copies: Ints  # from 0, the same for the copies and near-copies of one record
    units: Ints  # from 0, the same for rows that must be held out together: a group, or the copies of a row
    groups: Ints | None = None
    times: Floats | None = None

    @classmethod
    def build(
        cls,
        X: FeatureMatrix,
        labels: Array,
        groups: Any = None,
        stamps: Bools | None = None,
        target: Target | None = None,
    ) -> "LabelledRows":
        """Work out which rows are equal, and which form a unit. Without `target`, `labels` are indices of classes.

        `stamps` marks the columns that may only say when a row was entered.
        """
        codes = None if groups is None else group_codes(groups, len(labels))
        stamps = np.zeros(X.shape[1], dtype=bool) if stamps is None else stamps
        if X.schema.only_predictions:  # a model can give different cases the same answer
            equal = copies = numbered(np.arange(len(labels)))
        else:
            equal = numbered(first_equal_row(X.values))
            copies = find_copies(X, labels, equal, stamps)
        records = with_plain_copies(X, labels, copies, stamps)
        if X.vectors and not X.schema.n_plain and equal.max() > len(equal) / 2:
            records = find_units(records, equal)  # however often a free text repeats, it is no coincidence
        units = find_units(records, codes)
        target = target or Classes(tuple(range(labels.max() + 1)))
        return cls(np.arange(len(labels)), X, labels, target, equal, copies, units, codes)

    @classmethod
    def of(cls, table: PreparedTable, positions: Ints | None = None) -> "LabelledRows":
        """The table's rows, less those with a blank label; or else those at `positions`, blank or not."""
        positions = table.labelled if positions is None else positions
        some = slice(None) if np.array_equal(positions, np.arange(len(table.labels))) else positions
        X = table.coded(some)
        stamps = np.zeros(X.shape[1], dtype=bool)
        stamps[: X.schema.n_plain] = [could_be_stamp(column) for _, column in table.features.items()]
        rows = cls.build(X, table.labels[some], _some(table.groups, some), stamps, table.kind)
        if table.texts:  # which can differ in words that no other row has, and so no component shows
            texts = [pd.factorize(pd.array(own, "str"))[0][some] for own in table.texts.values()]
            rows = replace(rows, equal=numbered(first_equal([rows.equal, *texts])))
        return replace(rows, positions=positions, times=_some(table.times, some))

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def strata(self) -> Ints:
        return self.target.strata(self.labels)

    @property
    def equal_rows_are_cases(self) -> bool:
        """Whether equal rows differ in their labels too often to be mostly copies."""
        repeats = np.bincount(self.equal)
        mixed = np.bincount(self.equal, agreeing(self.equal, self.labels) < repeats[self.equal])
        return bool(np.count_nonzero(mixed) > _MIXED * np.count_nonzero(repeats > 1))

    def without_exact_copies(self) -> tuple[Ints, Ints]:
        """The first of each set of exact copies that share a label and a time, and each row's place among those.

        A copy is no more evidence, and would teach a model to trust a wrong label twice.
        """
        keys = {
            "unit": self.units,
            "copy": self.copies,
            "equal": self.equal,
            "label": self.labels,
            "time": self.times,
        }
        if self.copies.max() + 1 == len(self):
            return np.arange(len(self)), np.arange(len(self))
        sets = pd.DataFrame(keys).groupby(list(keys), sort=False, dropna=False).ngroup().to_numpy()
        return np.unique(sets, return_index=True)[1], sets

    def take(self, some: Array) -> "LabelledRows":
        """Some of these rows, by position or by mask."""
        return LabelledRows(
            self.positions[some],
            self.X.take(some),
            self.labels[some],
            self.target,
            numbered(self.equal[some]),
            numbered(self.copies[some]),
            numbered(self.units[some]),
            _some(self.groups, some),
            _some(self.times, some),
        )


def _some(values: Array | None, some: Array | slice) -> Array | None:
    return None if values is None else values[some]
