"""A detector as a scikit-learn estimator: any table in, an exact cut, and scikit-learn's names and signs."""

import copy
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import OutlierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from outsift.arrays import Array, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.data.equal_rows import row_hashes
from outsift.data.estimator import TableEstimator
from outsift.data.labelled_rows import LabelledRows
from outsift.data.numeric_y import checked_numbers
from outsift.detectors.base import Detector, count_at, ranking
from outsift.errors import InputError

_for_new_rows = available_if(lambda detector: type(detector).score_rows is not Detector.score_rows)


class DetectorEstimator(OutlierMixin, Detector, TableEstimator):
    """It judges new rows too, if the detector has a `score_rows`."""

    contamination: Any
    _fitted_labels: Array
    _fitted_hashes: Array | None = None  # of each row's cells; coded rows need none

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.uses_labels()
        return tags

    @_for_new_rows  # type: ignore[untyped-decorator]
    def score_samples(self, X: Any, y: Any = None) -> Floats:
        """The negated outlier score of any rows: lower is odder. Only with `y` can a label count against its row.

        A row that the fit has seen keeps the score that it got then, since it would now vouch for itself.
        """
        new = self._new_rows(X, y)
        scores = self._as_in_pipeline().score_rows(new).score
        scores = np.where(np.isnan(scores), self.outlier_scores_.min(), scores)
        if self._fitted_hashes is not None:
            fitted = pd.Series(self.outlier_scores_, _keys(self._fitted_hashes, self._fitted_labels))
            own = fitted[~fitted.index.duplicated()].reindex(_keys(row_hashes(new.X.values), new.labels))
            scores = np.where(own.isna(), scores, own)
        return np.asarray(-scores)

    @property
    def offset_(self) -> float:
        """The `score_samples` of the oddest fitted row that is no outlier."""
        ordered = np.sort(-self.outlier_scores_)
        return float(ordered[min(len(self._outliers()), len(ordered) - 1)])

    @_for_new_rows  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any, y: Any = None) -> Floats:
        """`score_samples` less `offset_`: negative for an outlier."""
        return np.asarray(self.score_samples(X, y) - self.offset_)

    @_for_new_rows  # type: ignore[untyped-decorator]
    def predict(self, X: Any, y: Any = None) -> Ints:
        """−1 for an outlier, 1 for any other row."""
        return np.where(self.decision_function(X, y) < 0, -1, 1)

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

    def _code_training(self, X: Any) -> FeatureMatrix:
        coded = super()._code_training(X)
        self._fitted_hashes = None if coded is X else row_hashes(coded.values)
        self._fitted_labels = np.zeros(len(coded))
        return coded

    def _code_labels(self, y: Any, n_rows: int) -> Ints:
        self._fitted_labels = super()._code_labels(y, n_rows)
        return self._fitted_labels

    def _code_numbers(self, y: Any, n_rows: int) -> Floats:
        self._fitted_labels = super()._code_numbers(y, n_rows)
        return self._fitted_labels

    def _new_rows(self, X: Any, y: Any) -> LabelledRows:
        """A class is an index into `classes_`, and any class that the fit never saw is the next index."""
        check_is_fitted(self, "outlier_scores_")
        coded, target = self._code(X), self._target
        n = len(coded)
        labels: Array = np.zeros(n, dtype=np.int64)
        if target.task != "none" and y is None:
            labels = np.full(n, target.blank)
        elif target.task == "numbers":
            labels = checked_numbers(y, n, blanks=True)
        elif target.task == "classes":
            check_consistent_length(labels, y := column_or_1d(y, warn=True))
            codes = pd.Index(self.classes_).get_indexer(y)
            labels = np.where((codes >= 0) | pd.isna(y), codes, len(self.classes_))
        each = np.arange(n)
        return LabelledRows(each, coded, labels, target, each, each, each)

    def _as_in_pipeline(self) -> Self:
        """`score_rows` takes labels that are values of `classes_`, and `_new_rows` gives indices."""
        twin = copy.copy(self)
        twin.classes_ = np.arange(len(self._target.names))
        return twin


def _keys(hashes: Array, labels: Array) -> Array:
    return np.asarray(hashes ^ pd.util.hash_array(labels + 0.0))
