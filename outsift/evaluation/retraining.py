"""One fold of the comparison: each way of treating the training rows, judged on the same test rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from outsift.arrays import Floats
from outsift.config.clean import DetectOptions
from outsift.data.labelled_rows import LabelledRows
from outsift.evaluation.folds import Fold
from outsift.findings.reference import Reference
from outsift.targets import Predictions

ARMS = ("untouched", "cleaned", "random", "relabelled")


@dataclass(frozen=True)
class Model:
    """An unfitted estimator. With `frame` it gets those rows and the labels as written; else, both coded."""

    estimator: Any
    frame: pd.DataFrame | None = None

    def predictions(self, train: LabelledRows, test: LabelledRows) -> Predictions:
        """Fit a copy to `train`, and ask it about `test`."""
        from sklearn.base import clone  # which a run without a verdict does not load

        target, as_shown = train.target, self.frame is not None
        X, new = (rows.X if self.frame is None else self.frame.iloc[rows.positions] for rows in (train, test))
        fitted = clone(self.estimator).fit(X, target.shown(train.labels) if as_shown else train.labels)
        return target.predictions(fitted, new, as_shown)


Models = Mapping[Any, Model]  # by name


class FoldResult(NamedTuple):
    values: Floats  # (arms, models, metrics, test rows): each row's part in each of the target's metrics
    predicted: Floats  # (arms, models, test rows)
    n_removed: int


def retrain_fold(rows: LabelledRows, fold: Fold, options: DetectOptions | None, models: Models) -> FoldResult:
    """Test the models after each treatment. The detector sees the training rows only; without `options`, none runs.

    `random` removes as many rows as `cleaned`. `relabelled` removes none: it gives those rows their suggested
    labels, where they have one.
    """
    train, test = rows.take(fold.train), rows.take(fold.test)
    removed, suggested = np.zeros(len(train), dtype=bool), train.labels
    if options and len(np.unique(train.labels)) > 1:
        reference = Reference.fit(train, options.model_copy(update={"seed": fold.seed}))
        removed, suggested = reference.removed, reference.scores.suggested
    mended = removed & rows.target.known(suggested)

    def tested(treated: LabelledRows) -> list[list[Floats]]:
        answers = (model.predictions(treated, test) for model in models.values())
        metrics = rows.target.metrics.values()
        return [[own.values, *(metric.per_row(test.labels, own) for metric in metrics)] for own in answers]

    arms = dict.fromkeys(ARMS, tested(train))
    if removed.any():
        arms["cleaned"] = tested(train.take(~removed))
        arms["random"] = tested(train.take(~np.random.default_rng(fold.seed).permutation(removed)))
    if mended.any():
        arms["relabelled"] = tested(replace(train, labels=np.where(mended, suggested, train.labels)))
    results = np.array(list(arms.values()), dtype=float)
    return FoldResult(results[:, :, 1:], results[:, :, 0], int(removed.sum()))
