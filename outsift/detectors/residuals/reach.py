"""How far a row lies beyond the rows that the members have learnt from, where they can only guess."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.columns.probe import at_most
from outsift.data.encoding import FeatureMatrix

_SAMPLE = 2500
_FEW = 4  # rows of the sample, at each end of a column, which are too few to learn from
_MIN_SHARE = 0.01  # of the gain
_DEVIATIONS = 5  # in the range of a bell curve, less its outermost rows
_MISSED = 0.5  # of the trend beyond that range
_MOST = 1.0


@dataclass(frozen=True)
class Reach:
    """Each array has an entry for each column of numbers that matters."""

    columns: Ints
    low: Floats
    high: Floats
    slopes: Floats  # the error per unit beyond the range, if the column's gain came from a straight line

    @classmethod
    def of(cls, X: FeatureMatrix, gains: Floats) -> "Reach":
        shares = gains / (gains.sum() + 1e-12)
        columns = np.flatnonzero((shares > _MIN_SHARE) & (X.schema.n_levels == 0))
        cells = np.sort(X.values[np.ix_(at_most(np.arange(len(X)), _SAMPLE), columns)], axis=0)
        last = np.maximum((~np.isnan(cells)).sum(axis=0) - 1, 0)
        few = np.minimum(_FEW, last // 10)
        low, high = np.take_along_axis(cells, np.array([few, last - few]), axis=0)
        varies = high > low
        slopes = _MISSED * _DEVIATIONS * np.sqrt(shares[columns][varies]) / (high - low)[varies]
        return cls(columns[varies], low[varies], high[varies], slopes)

    def beyond(self, X: FeatureMatrix) -> Floats:
        """(n,) in deviations of the target: how far off the forecast may be for that alone. Mostly 0."""
        squares = np.zeros(len(X))
        for j, low, high, slope in zip(self.columns, self.low, self.high, self.slopes, strict=True):
            past = np.fmax(np.maximum(low - X.values[:, j], X.values[:, j] - high), 0)
            squares += np.square(np.minimum(past, _MOST / slope) * slope)
        return np.asarray(np.sqrt(squares))
