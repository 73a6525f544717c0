"""For each column of measurements, the few other columns that tell most about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.checks.cells.columns import Levels, Usual

_MAX_PREDICTORS = 3
_MIN_EXPLAINED = 0.5  # of a column's variance
_MIN_GAIN = 0.15  # of the variance that is left, for one more predictor
_EXACT = 1e-6  # of the variance
_ROWS_PER_LEVEL = 20
_SKEW = 1.5  # how much longer the upper tail is than the lower, for logarithms to be taken


@dataclass(frozen=True)
class Scaled:
    """Measurements about their median, on a scale on which relations tend to be straight."""

    usual: Usual
    sample: Ints  # the rows that lines are fitted to

    @property
    def name(self) -> str:
        return self.usual.name

    @cached_property
    def _form(self) -> tuple[bool, float, float]:
        marks = self.usual.marks
        skewed = bool(marks[0] > 0 and marks[95] - marks[50] > _SKEW * (marks[50] - marks[5]))
        marks = np.log(marks) if skewed else marks
        return skewed, marks[50], float(marks[1:-1].std()) or 1.0

    def at(self, rows: Ints | slice) -> Floats:
        (skewed, centre, spread), values = self._form, self.usual.values(rows)
        return np.asarray(((np.log(values) if skewed else values) - centre) / spread)

    @cached_property
    def sampled(self) -> Floats:
        return self.at(self.sample)

    def show(self, row: int) -> str:
        return f"{self.name} near {self.usual.column.show(self.usual.column.values[row])}"


@dataclass(frozen=True)
class Means:
    """A category, as the mean that each of its levels has in the column to be predicted."""

    levels: Levels
    means: Floats  # NaN for a rare level, and at the end for a gap
    sample: Ints

    @property
    def name(self) -> str:
        return self.levels.name

    def at(self, rows: Ints | slice) -> Floats:
        return self.means[self.levels.codes[rows]]

    @cached_property
    def sampled(self) -> Floats:
        return self.at(self.sample)

    def show(self, row: int) -> str:
        return f"{self.name} {self.levels.show(self.levels.codes[row])}"


Predictor = Scaled | Means


def choose_predictors(
    columns: Sequence[Scaled], categories: Sequence[Levels], sample: Ints
) -> list[list[Predictor]]:
    """None for a column that the others do not explain."""
    known = np.array([own.sampled for own in columns]).T
    matrix = np.nan_to_num(known - np.nansum(known, axis=0) / np.maximum(np.isfinite(known).sum(axis=0), 1))
    products = matrix.T @ matrix
    chosen = []
    for j, category in enumerate(_best_categories(matrix, categories, sample)):
        pool: list[Predictor] = [*columns]
        own = products
        if category is not None:
            pool.append(category)
            extra = np.nan_to_num(category.sampled)
            own = np.block([[products, (extra @ matrix)[:, None]], [extra @ matrix, extra @ extra]])
        chosen.append([pool[k] for k in _forward(own, j)])
    return chosen


def _best_categories(matrix: Floats, categories: Sequence[Levels], sample: Ints) -> list[Means | None]:
    best: list[Means | None] = [None] * matrix.shape[1]
    most = _MIN_GAIN * (matrix**2).sum(axis=0)
    for category in categories:
        codes = category.codes[sample]
        common = np.flatnonzero(np.bincount(codes + 1)[1:] >= _ROWS_PER_LEVEL)
        members = (codes == common[:, None]).astype(np.float64)
        sizes = members.sum(axis=1)
        means = members @ matrix / sizes[:, None]
        explained = sizes @ means**2
        for j in np.flatnonzero(explained > most) if len(common) > 1 else ():
            own = np.full(len(category.distinct) + 1, np.nan)
            own[common] = means[:, j]
            best[j], most[j] = Means(category, own, sample), explained[j]
    return best


def _forward(products: Floats, target: int) -> list[int]:
    """Forward selection on the columns' inner products, by steps of a Cholesky factorisation."""
    total, floor = products[target, target], _EXACT * products.diagonal()
    left, shared = products.diagonal(), products[target]
    chosen: list[int] = []
    steps: list[Floats] = []
    while len(chosen) < _MAX_PREDICTORS and left[target] > floor[target]:
        gains = np.divide(shared**2, left, out=np.zeros(len(left)), where=left > floor)
        gains[target] = 0
        if gains[best := int(gains.argmax())] < _MIN_GAIN * left[target]:
            break
        steps.append(step := (products[best] - sum(own * own[best] for own in steps)) / np.sqrt(left[best]))
        left, shared = left - step**2, shared - step * step[target]
        chosen.append(best)
    return chosen if left[target] <= (1 - _MIN_EXPLAINED) * total else []
