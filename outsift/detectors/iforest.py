"""scikit-learn's Isolation Forest, for tables with categories and gaps, and per class."""

from typing import Any, Self

import numpy as np
from sklearn import ensemble
from sklearn.utils.metaestimators import available_if

from outsift.arrays import Floats, Ints
from outsift.detectors.unlabelled import UnlabelledDetector
from outsift.threads import blocks, in_threads


def _ignores_labels(detector: "IsolationForest") -> bool:
    return not detector.per_class


class IsolationForest(UnlabelledDetector):
    """Scores each row, from 0 to 1, by how few random cuts isolate it.

    Without `per_class` it can also judge new rows, with scikit-learn's sign: lower is odder.
    """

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
        for forest, rows in zip(self.forests_, parts, strict=True):
            self.outlier_scores_[rows] = -_score(forest, points[rows])
        self.offset_ = -np.delete(self.outlier_scores_, self._outliers()).max(initial=0)
        return self

    @available_if(_ignores_labels)  # type: ignore[untyped-decorator]
    def score_samples(self, X: Any) -> Floats:
        """The negated outlier score of any rows."""
        coded = self._code(X)
        return _score(self.forests_[0], self.encoder_.transform(coded))

    @available_if(_ignores_labels)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        """Negative for rows odder than every training row that `fit_predict` keeps."""
        return np.asarray(self.score_samples(X) - self.offset_)

    @available_if(_ignores_labels)  # type: ignore[untyped-decorator]
    def predict(self, X: Any) -> Ints:
        """−1 for an outlier, 1 for any other row."""
        return np.where(self.decision_function(X) < 0, -1, 1)


def _score(forest: ensemble.IsolationForest, points: Floats) -> Floats:
    return np.concatenate(
        in_threads(lambda rows: forest.score_samples(points[rows]), blocks(len(points), 20_000))
    )
