"""What all detectors share: scores for the rows that they were fitted on, and for new ones."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.data.core import TableCore
from outsift.data.encoding import FeatureMatrix
from outsift.data.labelled_rows import LabelledRows
from outsift.targets import Classes, NoTarget, Numbers, Target


def count_at(rate: float, n: int) -> int:
    """How many of `n` rows a rate means: the nearest whole number, with halves rounded up."""
    return math.floor(round(rate * n, 9) + 0.5)


def ranking(scores: Floats) -> Ints:
    """Row positions from the oddest down. Of rows with equal scores, the earlier comes first."""
    return np.argsort(-scores, kind="stable")


@dataclass(frozen=True)
class Scores:
    """One entry per row. A detector that only ranks leaves all but `score` blank."""

    score: Floats  # higher is odder
    p_wrong: Floats  # or NaN
    suggested: Array  # a value of the target, or its blank
    rival: Array  # the likeliest other value, or the blank
    ambiguous: Bools
    shows_errors: bool | None = None  # whether the labels show errors that chance does not explain
    weak: bool = False  # whether the columns barely predict the label
    usual: Floats | None = None  # for numbers, (n, 2): the range in which the row's value would be expected
    odd: Bools | None = None  # without a target: the rows that stand out, if the detector chooses them itself
    excused: Bools | None = None  # rows of another kind, which are not likely wrong whatever their score

    @classmethod
    def ranking_only(cls, score: Floats, blank: Any = -1) -> "Scores":
        n = len(score)
        return cls(score, np.full(n, np.nan), np.full(n, blank), np.full(n, blank), np.zeros(n, dtype=bool))

    @property
    def has_chances(self) -> bool:
        return not np.isnan(self.p_wrong).all()


class Detector(TableCore):
    """After `fit`, `outlier_scores_` holds a score per row, higher for odder rows.

    A subclass codes what it is fitted to by `_code_training`, and `_code_labels` or `_code_numbers`.
    `DetectorEstimator` makes a scikit-learn estimator of it.
    """

    outlier_scores_: Floats
    _target: Target = NoTarget()

    def uses_labels(self) -> bool:
        """Whether a row can score high because of its label."""
        return True

    def fit(self, X: Any, y: Any = None) -> Self:
        raise NotImplementedError

    def fit_rows(self, rows: LabelledRows) -> Self:
        """`fit`, as the pipeline calls it."""
        return self.fit(rows.X, rows.labels)

    def own_scores(self) -> Scores:
        """All that the detector says of the rows that it was fitted on."""
        return Scores.ranking_only(self.outlier_scores_, self._target.blank)

    def score_rows(self, new: LabelledRows) -> Scores:
        """The same for rows that it has not seen, on the same scale. A label may be blank, or an unknown class."""
        raise NotImplementedError(f"{type(self).__name__} scores only the rows that it was fitted on.")

    def _code_training(self, X: Any) -> FeatureMatrix:
        self._target = NoTarget()
        return super()._code_training(X)

    def _code_labels(self, y: Any, n_rows: int) -> Ints:
        labels = super()._code_labels(y, n_rows)
        self._target = Classes(tuple(self.classes_))
        return labels

    def _code_numbers(self, y: Any, n_rows: int) -> Floats:
        self._target = Numbers()
        return super()._code_numbers(y, n_rows)
