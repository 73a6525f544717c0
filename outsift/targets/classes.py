"""A target that is a set of classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.targets.base import Metric, Predictions, Task

RARE_BELOW = 10  # a smaller class is named, and loses no row
_TIMES_THE_RATE = 3


def _is_right(labels: Ints, predicted: Predictions) -> Floats:
    return np.asarray(labels == predicted.values, dtype=float)


def _weigh_classes_alike(labels: Ints) -> Floats:
    sizes = np.bincount(labels)
    return np.asarray(1 / (np.count_nonzero(sizes) * sizes[labels]))


def _auc_pseudo_values(labels: Ints, predicted: Predictions) -> Floats:
    """Values whose mean is the ROC AUC of each class against the rest, averaged, and whose variance is DeLong's.

    A row's placement is the share of the rows on the other side that it is ordered rightly against.
    """
    classes, n = np.unique(labels), len(labels)
    values = np.full(n, 0.5 if len(classes) < 2 else 0.0)
    for k in classes if len(classes) > 1 else ():
        own, scores, placements = labels == k, predicted.scores[:, k], np.empty(n)
        placements[own] = _share_below(scores[own], scores[~own])
        placements[~own] = 1 - _share_below(scores[~own], scores[own])
        auc = placements[own].mean()
        values += (auc + n * (placements - auc) / np.where(own, own.sum(), n - own.sum())) / len(classes)
    return values


def _share_below(scores: Floats, others: Floats) -> Floats:
    """A tie counts half."""
    others = np.sort(others)
    return (others.searchsorted(scores, "left") + others.searchsorted(scores, "right")) / (2 * len(others))


@dataclass(frozen=True)
class Classes:
    """A row's value is an index into `names`."""

    names: tuple[Any, ...]

    task: ClassVar[Task] = "classes"
    noun: ClassVar[str] = "label"
    blank: ClassVar[Any] = -1
    metrics: ClassVar[Mapping[str, Metric]] = {
        # Giving up a rare class can raise accuracy.
        "accuracy": Metric("accuracy", _is_right, guard="balanced_accuracy"),
        "balanced_accuracy": Metric("balanced accuracy", _is_right, _weigh_classes_alike),
        "roc_auc": Metric("ROC AUC", _auc_pseudo_values),
    }

    def known(self, values: Ints) -> Bools:
        return values >= 0

    def strata(self, values: Ints) -> Ints:
        return values

    def caps(self, values: Ints, rate: float | None) -> Ints:
        sizes = np.bincount(values)
        if rate is None:
            caps = sizes // 2
        else:
            caps = np.minimum(np.floor(np.round(_TIMES_THE_RATE * rate * sizes, 9)).astype(int), sizes - 1)
        return np.where(sizes < RARE_BELOW, 0, caps)

    def caps_in_words(self, rate: float | None) -> str:
        most = "half" if rate is None else f"{_TIMES_THE_RATE} times that share"
        return f"a class loses at most {most}, and none if it has under {RARE_BELOW} rows"

    def shown(self, values: Ints) -> Array:
        return np.asarray(pd.Index(self.names))[values]

    def column(self, values: Ints) -> Any:
        own = pd.Series(self.names)
        return (own if own.dtype == "str" else own.convert_dtypes()).array.take(values, allow_fill=True)

    def text(self, value: Any) -> str:
        return "" if value < 0 else str(self.names[value])

    def predictions(self, model: Any, X: Any, as_shown: bool) -> Predictions:
        """A model without probabilities or a decision function has its answers for scores."""
        codes = pd.Index(self.names).get_indexer if as_shown else np.asarray
        values, known = codes(model.predict(X)), codes(model.classes_)
        method = getattr(model, "predict_proba", None) or getattr(model, "decision_function", None)
        own = np.asarray(method(X) if method else values[:, None] == known, dtype=float)
        scores = np.full((len(values), len(self.names)), -np.inf)
        scores[:, known] = np.column_stack([-own, own]) if own.ndim == 1 else own
        return Predictions(values, scores)
