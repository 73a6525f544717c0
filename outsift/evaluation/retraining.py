"""One fold of the comparison: each way of treating the training rows, judged on the same test rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import clone

from outsift.arrays import Bools, Ints
from outsift.config.clean import DetectOptions
from outsift.data.labelled_rows import LabelledRows
from outsift.evaluation.folds import Fold
from outsift.findings.reference import Reference

ARMS = ("untouched", "cleaned", "random", "relabelled")
METRICS = ("accuracy", "balanced_accuracy")

Classifiers = Mapping[Any, Any]  # a name, and an unfitted classifier that takes `FeatureMatrix` features


def accuracies(labels: Ints, predicted: Ints) -> tuple[float, float]:
    """Accuracy, and the mean recall of the classes that occur in `labels`."""
    right, sizes = np.bincount(labels, labels == predicted), np.bincount(labels)
    return float(right.sum() / len(labels)), float(np.mean(right[sizes > 0] / sizes[sizes > 0]))


def retrain_fold(data: LabelledRows, fold: Fold, options: DetectOptions, classifiers: Classifiers) -> Bools:
    """(arms, classifiers, test rows): which predictions are right. The detector sees the training rows only.

    `random` removes as many rows as `cleaned`. `relabelled` gives a removed row its suggested label instead,
    where it has one.
    """
    train, test = data.take(fold.train), data.take(fold.test)

    def test_after(kept: Any, labels: Ints) -> list[Bools]:
        X, y = train.X.take(kept), labels[kept]
        return [clone(model).fit(X, y).predict(test.X) == test.labels for model in classifiers.values()]

    untouched = test_after(slice(None), train.labels)
    if len(np.unique(train.labels)) < 2:
        return np.array([untouched] * len(ARMS))
    reference = Reference.fit(train, options.model_copy(update={"seed": fold.seed}))
    scores, removed = reference.scores, reference.chosen
    if not removed.any():
        return np.array([untouched] * len(ARMS))
    cleaned = test_after(~removed, train.labels)
    random = test_after(~np.random.default_rng(fold.seed).permutation(removed), train.labels)
    mended = removed & (scores.suggested >= 0)
    new_labels = np.where(mended, scores.suggested, train.labels)
    relabelled = test_after(~removed | mended, new_labels) if mended.any() else cleaned
    return np.array([untouched, cleaned, random, relabelled])
