"""The `Oddness` estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.dense import DenseEncoder
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Detector, Scores

_ORDINARY = 0.7
_RIDGE = 0.05
_FENCE = 3


class Oddness(Detector):
    """Scores each row by its distance from the table's ordinary rows. It needs no label."""

    def __init__(self, *, contamination: Any = "auto", random_state: Any = None) -> None:
        self.contamination = contamination
        self.random_state = random_state

    def uses_labels(self) -> bool:
        return False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Score the rows of `X`. `y` is ignored."""
        coded = self._code_training(X)
        self._encoder = DenseEncoder.fit(coded)
        points = ordinary = self._encoder.transform(coded)
        for _ in range(3):
            self._centre = ordinary.mean(axis=0)
            spread = (ordinary - self._centre).T @ (ordinary - self._centre) / len(ordinary)
            self._precision = np.linalg.inv(spread + _RIDGE * np.eye(len(spread)))
            scores = self.outlier_scores_ = self._score(coded)
            ordinary = points[scores <= np.quantile(scores, _ORDINARY)]
        low, high = np.quantile(scores, [0.25, 0.75])
        self.threshold_ = high + _FENCE * (high - low)
        return self

    def cell_scores(self, X: Any) -> Floats:
        """(n, columns): each cell's part in its row's oddness."""
        away = self._encoder.transform(self._code(X)) - self._centre
        return np.add.reduceat(
            away * (away @ self._precision), np.unique(self._encoder.source, return_index=True)[1], axis=1
        )

    def own_scores(self) -> Scores:
        return self._as_scores(self.outlier_scores_)

    def score_rows(self, new: LabelledRows) -> Scores:
        return self._as_scores(self._score(new.X))

    def _score(self, X: Any) -> Floats:
        return np.log1p(self.cell_scores(X).sum(axis=1))

    def _as_scores(self, score: Floats) -> Scores:
        return replace(Scores.ranking_only(score), odd=score > self.threshold_)

    def _outliers(self) -> Ints:
        if self.contamination == "auto":
            return np.flatnonzero(self.outlier_scores_ > self.threshold_)
        return super()._outliers()
