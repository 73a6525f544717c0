"""Cleaning as a step of scikit-learn and imbalanced-learn pipelines."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, column_or_1d

from outsift.arrays import Array, Floats
from outsift.config.clean import DetectOptions
from outsift.data.estimator import TableEstimator, seed_from
from outsift.data.labelled_rows import LabelledRows
from outsift.findings.reference import Reference
from outsift.learners.forest import RandomForest


class OutlierRemover(TableEstimator):
    """A sampler that drops the rows that `clean` would drop, without its verdict.

    `detector`, `remove`, `weights` and `per_class` are `clean`'s settings. Every column of `X` is a feature.
    After fitting: `outlier_scores_`, `p_wrong_` and `removed_` per row, and the kept `sample_indices_`.
    """

    def __init__(
        self,
        detector: str = "consensus",
        remove: str | float = "auto",
        *,
        weights: Any = (1, 1, 1),
        per_class: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.detector = detector
        self.remove = remove
        self.weights = weights
        self.per_class = per_class
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the rows to drop."""
        settings = self.get_params()
        options = DetectOptions.checked(seed=seed_from(settings.pop("random_state")), **settings)
        coded = self._code_training(X)
        labels = self._code_labels(y, len(coded))
        data = LabelledRows(
            np.arange(len(labels)), coded, labels, None if groups is None else np.asarray(groups)
        )
        reference = Reference.fit(data, options)
        self.outlier_scores_, self.p_wrong_ = reference.scores.score, reference.scores.p_wrong
        self.removed_ = reference.chosen & (options.remove != "none")
        self.sample_indices_ = np.flatnonzero(~self.removed_)
        return self

    def fit_resample(self, X: Any, y: Any, groups: Any = None) -> tuple[Any, Any]:
        """The kept rows and their labels. pandas objects keep their type and index."""
        kept = self.fit(X, y, groups).sample_indices_
        return _rows(X, kept), _rows(y, kept)


def _rows(values: Any, positions: Array) -> Any:
    return (
        values.iloc[positions]
        if isinstance(values, pd.DataFrame | pd.Series)
        else np.asarray(values)[positions]
    )


def _has(method: str) -> Any:
    return available_if(lambda self: hasattr(self._chosen(), method))


class CleanClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Cleans the training rows inside `fit`, so that cross-validating it cannot leak.

    `estimator` is any classifier that takes your `X`; by default, outsift's random forest. The other settings
    are `OutlierRemover`'s. After fitting: `remover_` and `estimator_`.
    """

    def __init__(
        self,
        estimator: Any = None,
        detector: str = "consensus",
        remove: str | float = "auto",
        *,
        weights: Any = (1, 1, 1),
        per_class: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.detector = detector
        self.remove = remove
        self.weights = weights
        self.per_class = per_class
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = get_tags(self._chosen()).input_tags.allow_nan
        return tags

    def _chosen(self) -> Any:
        return RandomForest(random_state=self.random_state) if self.estimator is None else self.estimator

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Drop the suspect rows, and fit `estimator` on the rest."""
        settings = {name: getattr(self, name) for name in OutlierRemover().get_params()}
        self.remover_ = OutlierRemover(**settings)
        X, y = self.remover_.fit_resample(X, y, groups)
        self.estimator_ = clone(self._chosen()).fit(X, column_or_1d(y))
        self.classes_ = self.estimator_.classes_
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.remover_, name):
                setattr(self, name, getattr(self.remover_, name))
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(self.estimator_.predict(X))

    @_has("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(self.estimator_.predict_proba(X))

    @_has("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(self.estimator_.decision_function(X))
