"""The ways in which a number goes wrong that can be named, and undone."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.columns.probe import at_most
from outsift.data.encoding import FeatureMatrix

FACTORS = np.array([10, 0.1, 100, 0.01, 1000, 0.001, -1])  # the given value over the true one
# What may have happened to a value. Only from SENTINEL on is it a slip, which has a name.
RIGHT, STRAY, WILD, SENTINEL, SWAP, FIRST_FACTOR = range(6)
N_WAYS = FIRST_FACTOR + len(FACTORS)

_SAMPLE = 5000
_DEVIATIONS = 1.28  # from the median of a bell curve to its outer tenth
_FREEDOM = 12  # of the Student's t that stands for a column
_WORTH_TRYING = 6.0  # nats, for both cells together
_LOPSIDED = 6  # so each of the two must gain a nat


@dataclass(frozen=True)
class Swaps:
    """The bulk of the target and of each column of numbers, by which to see that two cells changed places."""

    columns: Ints
    centres: Floats  # of those columns, and last of the target
    widths: Floats  # (2, the same): deviations below the centre and above it

    @classmethod
    def of(cls, X: FeatureMatrix, y: Floats) -> "Swaps":
        rows = at_most(np.arange(len(y)), _SAMPLE)
        values = np.sort(np.column_stack([X.values[rows], y[rows]]), axis=0)
        places = np.outer([0.1, 0.5, 0.9], (~np.isnan(values)).sum(axis=0)).astype(int)
        low, centres, high = np.take_along_axis(values, places, axis=0)
        widths = np.array([centres - low, high - centres]) / _DEVIATIONS
        varies = (widths > 0).all(axis=0)
        columns = np.flatnonzero((X.schema.n_levels == 0) & ~X.schema.derived & varies[:-1] & varies[-1])
        return cls(columns, centres[[*columns, -1]], widths[:, [*columns, -1]])

    def find(self, X: FeatureMatrix, y: Floats) -> tuple[Ints, Ints, Floats]:
        """The rows in which the value and a cell each look more like the other's column.

        Also that column, and the nats by which the value suits it better than the cell does.
        """
        best, column, suits = np.full(len(y), _WORTH_TRYING), np.full(len(y), -1), np.zeros(len(y))
        own = self._misfit(y, -1)
        rows = np.flatnonzero(own > 1)
        for place, j in enumerate(self.columns):
            cells = X.values[rows, j]
            there = self._misfit(cells, place) - self._misfit(y[rows], place)
            here = own[rows] - self._misfit(cells, -1)
            both = np.minimum(here + there, _LOPSIDED * np.minimum(here, there))
            better = both > best[rows]
            best[rows[better]], column[rows[better]], suits[rows[better]] = both[better], j, there[better]
        found = np.flatnonzero(column >= 0)
        return found, column[found], suits[found]

    def _misfit(self, values: Floats, place: int) -> Floats:
        offsets, (below, above) = values - self.centres[place], self.widths[:, place]
        distance = offsets / np.where(offsets < 0, below or 1, above or 1)
        return np.asarray((_FREEDOM + 1) * np.log(np.hypot(1, distance / np.sqrt(_FREEDOM))))
