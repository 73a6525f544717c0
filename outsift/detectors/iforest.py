"""scikit-learn's Isolation Forest, for tables with categories and gaps, and per class."""

from typing import Any, Self

import numpy as np
from sklearn import ensemble

from outsift.arrays import Floats
from outsift.detectors.unlabelled import UnlabelledDetector
from outsift.threads import blocks, in_threads


class IsolationForest(UnlabelledDetector):
    """Scores each row, from 0 to 1, by how few random cuts isolate it."""

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        per_class: bool = False,
        contamination: float = 0.03,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.per_class = per_class
        self.contamination = contamination
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Score the rows of `X`. `y` is used only with `per_class`."""
        points, parts = self._split(X, y, "none")
        self.forests_ = [
            ensemble.IsolationForest(n_estimators=self.n_estimators, random_state=self.random_state).fit(
                points[rows]
            )
            for rows in parts
        ]
        self.outlier_scores_ = np.empty(len(points))
        for part, rows in enumerate(parts):
            self.outlier_scores_[rows] = self._score_in(part, points[rows])
        return self

    def _score_in(self, part: int, points: Floats) -> Floats:
        forest = self.forests_[part]
        return -np.concatenate(
            in_threads(lambda rows: forest.score_samples(points[rows]), blocks(len(points), 20_000))
        )
