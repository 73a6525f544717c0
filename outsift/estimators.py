"""Cleaning as a step of scikit-learn and imbalanced-learn pipelines."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.decomposition import TruncatedSVD
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, column_or_1d, has_fit_parameter

from outsift.arrays import Array, Floats
from outsift.config.clean import DetectOptions
from outsift.data.core import checked_weights, seed_from
from outsift.data.encoding import FeatureMatrix
from outsift.data.estimator import TableEstimator
from outsift.data.labelled_rows import LabelledRows
from outsift.data.numeric_y import checked_numbers, task_of
from outsift.errors import InputError
from outsift.findings.reference import Reference
from outsift.learners.forest import RandomForest, RegressionForest
from outsift.learners.forest_core import Forest
from outsift.targets import NoTarget, Numbers, Task

# A wider sparse matrix, such as of word counts, is judged on its main components.
_MAX_SPARSE_WIDTH, _COMPONENTS = 1000, 100


class OutlierRemover(TableEstimator):
    """A sampler that drops the rows that `clean` would drop, without its verdict.

    `detector`, `remove`, `labels`, `weights` and `per_class` are `clean`'s settings. Every column of `X` is a feature.
    `task` is "classes", "numbers" or "none". "auto" takes `y` for numbers only if it has a fraction, so whole
    prices or counts need "numbers".
    After fitting: `outlier_scores_`, `p_wrong_` and `removed_` per row, the kept `sample_indices_`, and
    `labels_taken_as_`, which is still "auto" if the rows show no errors, so that all of them stay.
    """

    def __init__(
        self,
        detector: str = "consensus",
        remove: str | float = "auto",
        *,
        task: str = "auto",
        labels: str = "auto",
        weights: Any = (1, 1, 1),
        per_class: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.detector = detector
        self.remove = remove
        self.task = task
        self.labels = labels
        self.weights = weights
        self.per_class = per_class
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.task in ("classes", "numbers")
        return tags

    def fit(self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        """Choose the rows to drop. A row of weight 0 is no evidence, and stays; other weights change nothing."""
        settings = self.get_params()
        task = task_of(y, settings.pop("task"))
        options = DetectOptions.checked(seed=seed_from(settings.pop("random_state")), **settings)
        if sparse.issparse(X) and min(X.shape) > _COMPONENTS and X.shape[1] > _MAX_SPARSE_WIDTH:
            coded = self._code_training(TruncatedSVD(_COMPONENTS, random_state=options.seed).fit_transform(X))
            self.n_features_in_ = X.shape[1]
        else:
            coded = self._code_training(X)
        n = len(coded)
        rows = self._labelled(coded, y, groups, task)
        if sample_weight is not None:
            rows = rows.take(checked_weights(sample_weight, n) > 0)
        reference = Reference.fit(rows, options)
        self.outlier_scores_, self.p_wrong_ = np.full((2, n), np.nan)
        self.outlier_scores_[rows.positions] = reference.scores.score
        self.p_wrong_[rows.positions] = np.nan if options.labels == "observed" else reference.scores.p_wrong
        self.removed_ = np.isin(np.arange(n), rows.positions[reference.removed & (options.remove != "none")])
        self.sample_indices_, self.labels_taken_as_ = np.flatnonzero(~self.removed_), reference.labels
        return self

    def fit_resample(
        self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None
    ) -> tuple[Any, Any]:
        """The kept rows and their labels. A frame keeps its type and index, and a sparse X stays sparse."""
        kept = self.fit(X, y, groups, sample_weight).sample_indices_
        return _rows(X, kept), None if y is None else _rows(y, kept)

    def _labelled(self, X: FeatureMatrix, y: Any, groups: Any, task: Task) -> LabelledRows:
        if task == "classes":
            return LabelledRows.build(X, self._code_labels(y, len(X)), groups)
        if task == "numbers":
            return LabelledRows.build(X, checked_numbers(y, len(X)), groups, target=Numbers())
        return LabelledRows.build(X, np.zeros(len(X), dtype=np.int64), groups, target=NoTarget())


def _rows(values: Any, positions: Array) -> Any:
    if sparse.issparse(values):
        return values.tocsr()[positions]
    is_frame = isinstance(values, pd.Series) or hasattr(values, "columns")
    return _safe_indexing(values if is_frame else np.asarray(values), positions)


def _weights_keyword(estimator: Any) -> str:
    """What `fit` calls the weights of its last step. A search passes on whatever it is given."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weights_keyword(last)}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    if hasattr(estimator, "estimator") and hasattr(estimator, "cv"):
        return _weights_keyword(estimator.estimator)
    raise InputError(f"{type(estimator).__name__} takes no sample_weight. Leave it out, or change estimator.")


def _has(method: str) -> Any:
    return available_if(lambda self: hasattr(self._chosen(), method))


class _Cleaning(MetaEstimatorMixin, BaseEstimator):
    """What `CleanClassifier` and `CleanRegressor` share."""

    _task: ClassVar[Task]
    _forest: ClassVar[type[Forest]]

    def __init__(
        self,
        estimator: Any = None,
        detector: str = "consensus",
        remove: str | float = "auto",
        *,
        labels: str = "auto",
        weights: Any = (1, 1, 1),
        per_class: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.detector = detector
        self.remove = remove
        self.labels = labels
        self.weights = weights
        self.per_class = per_class
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        takes = get_tags(self._chosen()).input_tags
        tags.input_tags.allow_nan, tags.input_tags.sparse = takes.allow_nan, takes.sparse
        return tags

    def _chosen(self) -> Any:
        return self._forest(random_state=self.random_state) if self.estimator is None else self.estimator

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Drop the suspect rows, and fit `estimator` on the rest, with their weights if there are any."""
        settings = {name: getattr(self, name) for name in OutlierRemover().get_params() if name != "task"}
        self.remover_ = OutlierRemover(task=self._task, **settings)
        estimator, weights = clone(self._chosen()), {}
        keyword = "" if sample_weight is None else _weights_keyword(estimator)
        X, y = self.remover_.fit_resample(X, y, groups, sample_weight)
        if keyword:
            kept = ~self.remover_.removed_
            weights[keyword] = checked_weights(sample_weight, len(kept))[kept]
        self.estimator_ = estimator.fit(X, column_or_1d(y), **weights)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.remover_, name):
                setattr(self, name, getattr(self.remover_, name))
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(self.estimator_.predict(X))


class CleanClassifier(ClassifierMixin, _Cleaning):
    """Cleans the training rows inside `fit`, so that cross-validating it cannot leak.

    `estimator` is any classifier that takes your `X`; by default, outsift's random forest. The other settings
    are `OutlierRemover`'s. After fitting: `remover_` and `estimator_`.
    """

    _task, _forest = "classes", RandomForest

    @property
    def classes_(self) -> Array:
        return np.asarray(self.estimator_.classes_)

    @_has("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(self.estimator_.predict_proba(X))

    @_has("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(self.estimator_.decision_function(X))


class CleanRegressor(RegressorMixin, _Cleaning):
    """`CleanClassifier` for a `y` of numbers, whole or not. `estimator` is any regressor that takes your `X`."""

    _task, _forest = "numbers", RegressionForest
