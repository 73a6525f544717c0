"""What all detectors share: scores for the rows that they were fitted on, and an exact cut."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.data.estimator import TableEstimator
from outsift.data.labelled_rows import LabelledRows
from outsift.errors import InputError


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

    @classmethod
    def ranking_only(cls, score: Floats, blank: Any = -1) -> "Scores":
        n = len(score)
        return cls(score, np.full(n, np.nan), np.full(n, blank), np.full(n, blank), np.zeros(n, dtype=bool))

    @property
    def has_chances(self) -> bool:
        return not np.isnan(self.p_wrong).all()


class Detector(OutlierMixin, TableEstimator):
    """After `fit`, `outlier_scores_` holds a score per row, higher for odder rows."""

    contamination: Any
    outlier_scores_: Floats

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.uses_labels()
        return tags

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
        return Scores.ranking_only(self.outlier_scores_)

    def fit_predict(self, X: Any, y: Any = None, **fit_params: Any) -> Ints:
        """−1 for exactly the top `contamination` share of the rows, and 1 for the others.

        scikit-learn's version of this method would drop `y`.
        """
        self.fit(X, y, **fit_params)
        predicted = np.ones(len(self.outlier_scores_), dtype=int)
        predicted[self._outliers()] = -1
        return predicted

    def _outliers(self) -> Ints:
        if not isinstance(self.contamination, Real) or not 0 <= float(self.contamination) <= 0.5:
            raise InputError(
                f"contamination is {self.contamination!r}. Give {type(self).__name__} a share from 0 to 0.5."
            )
        return ranking(self.outlier_scores_)[: count_at(float(self.contamination), len(self.outlier_scores_))]
