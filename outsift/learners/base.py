"""What the tree and rule learners share: checking settings, predicting and printing."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from outsift.arrays import Array, Floats
from outsift.data.encoding import FeatureMatrix
from outsift.data.estimator import TableEstimator
from outsift.errors import InputError
from outsift.learners.ranks import rank
from outsift.learners.splits import Search, new_search


class Learner(ClassifierMixin, TableEstimator):
    """A classifier whose model a person can read: once it is fitted, `print(model)` shows it."""

    def predict_proba(self, X: Any) -> Floats:
        """(n, classes) the class shares of the training rows in the leaf or rule that each row reaches."""
        return self._probabilities(self._code(X))

    def predict(self, X: Any) -> Array:
        """The likeliest class of each row; of equally likely ones, the first in `classes_`."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def to_text(self) -> str:
        """The tree or the rules, in the user's column names, levels and classes."""
        check_is_fitted(self, "classes_")
        return "\n".join(self._lines())

    def __str__(self) -> str:
        return self.to_text() if hasattr(self, "classes_") else repr(self)

    def _probabilities(self, X: FeatureMatrix) -> Floats:
        raise NotImplementedError

    def _lines(self) -> list[str]:
        raise NotImplementedError

    def _condition(self, feature: int, operator: str, value: float) -> str:
        """Such as `colour = red` or `width <= 1.5`."""
        name, levels = self.schema_.names[feature], self.schema_.levels[feature]
        return f"{name} {operator} {value:z.15g}" if levels is None else f"{name} = {levels[int(value)]}"

    def _outcome(self, counts: Floats, label: int | None = None) -> str:
        """Such as `yes (12/1)`: the class, the training weight and how much of it is in other classes."""
        label = int(counts.argmax()) if label is None else label
        weight, wrong = round(counts.sum(), 2), round(counts.sum() - counts[label], 2)
        return f"{self.classes_[label]} ({weight:.12g}{f'/{wrong:.12g}' if wrong else ''})"


class C45Learner(Learner):
    """A learner that grows C4.5 trees and prunes them by estimated errors."""

    def __init__(self, confidence: float = 0.25, min_leaf: int = 2) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf

    def _search(self, X: Any, y: Any) -> Search:
        """Check the settings and the table, and prepare the search for tests."""
        # Above a half, the upper limit of an error rate would be below the rate itself.
        if not isinstance(self.confidence, Real) or not 1e-15 < float(self.confidence) <= 0.5:
            raise InputError(f"confidence is {self.confidence!r}. Give a number above 0 and at most 0.5.")
        check_count("min_leaf", self.min_leaf, 1)
        coded = self._code_training(X)
        labels = self._code_labels(y, len(coded))
        return new_search(rank(coded), labels, len(self.classes_), self.min_leaf)


def check_count(name: str, value: Any, least: int) -> None:
    """Refuse a setting that is not a whole number of at least `least`."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} is {value!r}. Give a whole number of {least} or more.")
