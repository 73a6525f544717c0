"""What all detectors share: scores for the rows that they were fitted on, and an exact cut."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from outsift.arrays import Floats, Ints
from outsift.data.estimator import TableEstimator
from outsift.errors import InputError


def count_at(rate: float, n: int) -> int:
    """How many of `n` rows a rate means: the nearest whole number, with halves rounded up."""
    return math.floor(round(rate * n, 9) + 0.5)


def ranking(scores: Floats) -> Ints:
    """Row positions from the oddest down. Of rows with equal scores, the earlier comes first."""
    return np.argsort(-scores, kind="stable")


class Detector(OutlierMixin, TableEstimator):
    """After `fit`, `outlier_scores_` holds a score per row, higher for odder rows."""

    contamination: Any
    outlier_scores_: Floats

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._needs_labels()
        return tags

    def _needs_labels(self) -> bool:
        return True

    def fit(self, X: Any, y: Any = None) -> Self:
        raise NotImplementedError

    def fit_predict(self, X: Any, y: Any = None, **fit_params: Any) -> Ints:
        """−1 for exactly the top `contamination` share of the rows, and 1 for the others.

        scikit-learn's version of this method would drop `y`.
        """
        self.fit(X, y, **fit_params)
        predicted = np.ones(len(self.outlier_scores_), dtype=int)
        predicted[self._outliers()] = -1
        return predicted

    def _outliers(self) -> Ints:
        if not 0 <= self.contamination <= 0.5:
            raise InputError(f"contamination must be between 0 and 0.5, not {self.contamination!r}.")
        return ranking(self.outlier_scores_)[: count_at(self.contamination, len(self.outlier_scores_))]
