"""The classifiers that settings can name, and the regressors that stand in for them."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.metaestimators import available_if

from outsift.arrays import Array, Floats
from outsift.data.dense import DenseEncoder, bounded
from outsift.data.estimator import TableEstimator
from outsift.data.numeric_y import checked_numbers
from outsift.learners import J48, PART, SMO, JRip
from outsift.learners.forest import RandomForest, RegressionForest

STAND_INS = {
    "j48": "tree",
    "jrip": "tree",
    "part": "tree",
    "smo": "linear",
    "logistic": "linear",
    "forest": "forest",
}
_MIN_LEAF = 5


class OnNumbers(ClassifierMixin, TableEstimator):
    """Any scikit-learn classifier, given filled gaps, 0/1 columns for levels and standardised numbers."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Self:
        coded = self._code_training(X)
        labels = self._code_labels(y, len(coded))
        self.encoder_ = DenseEncoder.fit(coded)
        # Most classifiers refuse a single class, which a small training fold can hold.
        estimator = clone(self.estimator) if len(self.classes_) > 1 else DummyClassifier()
        self.estimator_ = estimator.fit(self.encoder_.transform(coded), labels)
        return self

    def predict(self, X: Any) -> Array:
        coded = self._code(X)
        return np.asarray(self.classes_[self.estimator_.predict(self.encoder_.transform(coded))])

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        coded = self._code(X)
        return np.asarray(self.estimator_.predict_proba(self.encoder_.transform(coded)))

    @available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Array:
        coded = self._code(X)
        return np.asarray(self.estimator_.decision_function(self.encoder_.transform(coded)))


class RegressorOnNumbers(RegressorMixin, TableEstimator):
    """`OnNumbers` for a regressor."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Self:
        coded = self._code_training(X)
        self.encoder_ = DenseEncoder.fit(coded)
        self.estimator_ = clone(self.estimator).fit(
            self.encoder_.transform(coded), bounded(checked_numbers(y, len(coded)))
        )
        return self

    def predict(self, X: Any) -> Floats:
        coded = self._code(X)
        return np.asarray(self.estimator_.predict(self.encoder_.transform(coded)))


def make_regressor(name: str, seed: int) -> Any:
    """A new regressor, by a name among the values of `STAND_INS`, that takes `FeatureMatrix` features."""
    makers: dict[str, Any] = {
        "tree": lambda: RegressorOnNumbers(
            DecisionTreeRegressor(min_samples_leaf=_MIN_LEAF, random_state=seed)
        ),
        "linear": lambda: RegressorOnNumbers(Ridge()),
        "forest": lambda: RegressionForest(min_leaf=_MIN_LEAF, random_state=seed),
    }
    return makers[name]()


def make_classifier(name: str, seed: int) -> Any:
    """A new classifier that takes `FeatureMatrix` features."""
    makers: dict[str, Any] = {
        "j48": J48,
        "jrip": lambda: JRip(random_state=seed),
        "part": PART,
        "smo": SMO,
        "logistic": lambda: OnNumbers(LogisticRegression(tol=1e-3, max_iter=1000)),
        "forest": lambda: RandomForest(random_state=seed),
    }
    return makers[name]()
