"""Did removing the rows help? Reading the answer from the folds' results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from outsift.arrays import Floats, Ints
from outsift.errors import OutsiftError
from outsift.evaluation.intervals import row_interval
from outsift.evaluation.plan import Plan
from outsift.evaluation.retraining import ARMS, FoldResult
from outsift.targets import Predictions
from outsift.targets.number_metrics import Error

Verdict = Literal["helps", "no_evidence", "hurts", "not_evaluated"]

MEAN = "mean"  # stands for the mean over the classifiers
_ROUNDING = 1e-12
_NO_SKILL = "Even after cleaning, no model clearly beats giving every row the median value."
_NO_BETTER_ORDER = (
    "The models do not order the rows clearly better, and dropping a true tail lowers the error too."
)


@dataclass(frozen=True)
class Gain:
    """`value` less `untouched`, with its 95 % interval. A positive gain is always for the better.

    If the metric `is_error`, those two are in the target's units, and the gain is the share of `untouched` saved.
    """

    arm: str
    classifier: str
    metric: str
    untouched: float
    value: float
    gain: float
    low: float
    high: float
    is_error: bool = False


@dataclass(frozen=True)
class PredictedShare:
    """How often the classifiers predict a class, trained on the untouched and on the cleaned rows."""

    label: str
    untouched: float
    cleaned: float


@dataclass(frozen=True)
class Evaluation:
    """`method` says how the gains were measured or, for `not_evaluated`, why they were not."""

    verdict: Verdict
    method: str
    gains: tuple[Gain, ...] = ()
    n_rows: int = 0
    n_folds: int = 0
    metric: str = "accuracy"  # the one that decides
    shares: tuple[PredictedShare, ...] = ()
    removes_rows: bool = True  # if not, in any fold, every gain is 0
    withheld: str = ""  # for numbers: why a clear gain in the deciding metric is not `helps`

    def gain(self, arm: str = "cleaned", classifier: str = MEAN, metric: str = "") -> Gain:
        """One of `gains`; by default the one that the verdict rests on."""
        if not self.gains:
            raise OutsiftError(f"There is no gain to give. {self.method}")
        gains = {(g.arm, g.classifier, g.metric): g for g in self.gains}
        if (key := (arm, classifier, metric or self.metric)) not in gains:
            raise KeyError(f"There is no gain for {key}. `to_frame()` lists those that were measured.")
        return gains[key]

    def to_frame(self) -> pd.DataFrame:
        """`gains` as a table."""
        return pd.DataFrame(self.gains)


@dataclass(frozen=True)
class _Tested:
    """The rows that some fold tests."""

    plan: Plan
    rows: Ints

    def mean_over_folds(self, values: Sequence[Floats]) -> Floats:
        """(..., rows), from (..., test rows) for each fold."""
        total, tests = np.zeros((*values[0].shape[:-1], len(self.plan.rows))), np.zeros(len(self.plan.rows))
        for fold, own in zip(self.plan.folds, values, strict=True):
            total[..., fold.test] += own
            tests[fold.test] += 1
        return total[..., self.rows] / tests[self.rows]

    def gain(self, names: tuple[str, str, str], before: Floats, after: Floats) -> Gain:
        """`names` are the arm, the model and the metric, and the arrays hold that metric's value for each row."""
        plan, metric = self.plan, self.plan.rows.target.metrics[names[2]]
        weights = metric.weights(plan.rows.labels[self.rows])
        clusters = np.unique(plan.clusters[self.rows], return_inverse=True)[1]
        test_to_train = float(np.mean([len(fold.test) / len(fold.train) for fold in plan.folds]))
        gain, low, high = row_interval(after - before, weights, clusters, test_to_train)
        untouched, value = float(weights @ before), float(weights @ after)
        if not isinstance(metric, Error):
            return Gain(*names, untouched, value, gain, low, high)
        error = -untouched or 1.0
        return Gain(
            *names, -untouched, -value, gain / error, low / error, min(high / error, 1.0), is_error=True
        )


def read_verdict(
    plan: Plan, results: Sequence[FoldResult], classifiers: Sequence[str], metric: str, arms: Sequence[str]
) -> Evaluation:
    """`results` holds what `retrain_fold` gave for each of the plan's folds. Only `arms` are reported."""
    if not plan.folds:
        return Evaluation("not_evaluated", plan.method, metric=metric)
    tested = _Tested(plan, np.unique(np.concatenate([fold.test for fold in plan.folds])))
    values = tested.mean_over_folds([result.values for result in results])
    values = np.concatenate([values.mean(axis=1, keepdims=True), values], axis=1)
    target, models = plan.rows.target, (MEAN, *classifiers)
    metrics = list(target.metrics)
    gains = tuple(
        tested.gain((ARMS[a], models[c], metrics[m]), values[0, c, m], values[a, c, m])
        for a, c, m in np.ndindex(*values.shape[:3])
        if ARMS[a] in arms
    )
    sizes, removes = (len(plan.rows), len(plan.folds)), any(result.n_removed for result in results)
    found = Evaluation("no_evidence", plan.method, gains, *sizes, metric, removes_rows=removes)
    deciding, guard = found.gain(), found.gain(metric=target.metrics[metric].guard)
    verdict = _verdict(deciding, guard)
    if target.task == "classes":
        return replace(found, verdict=verdict, shares=_shares(plan, results))
    if verdict != "hurts" and deciding.low > _ROUNDING:
        cleaned = values[ARMS.index("cleaned"), 1:, metrics.index(metric)]
        if not _beat_a_constant(tested, metric, cleaned):
            return replace(found, withheld=_NO_SKILL)
        if guard.low <= _ROUNDING:
            return replace(found, withheld=_NO_BETTER_ORDER)
    return replace(found, verdict=verdict)


def _beat_a_constant(tested: _Tested, metric: str, values: Floats) -> bool:
    """Whether one of the models, whose `values` are (models, rows), clearly beats the median of the rows."""
    truth = tested.plan.rows.labels[tested.rows]
    median = np.full(len(truth), np.median(truth))
    constant = tested.plan.rows.target.metrics[metric].per_row(truth, Predictions(median, median[:, None]))
    return any(tested.gain(("", "", metric), constant, own).low > _ROUNDING for own in values)


def _shares(plan: Plan, results: Sequence[FoldResult]) -> tuple[PredictedShare, ...]:
    classes = np.unique(plan.rows.labels)
    predicted = np.concatenate([result.predicted[:2].reshape(2, -1) for result in results], axis=1).astype(
        int
    )
    untouched, cleaned = (
        np.bincount(arm, minlength=classes[-1] + 1)[classes] / len(arm) for arm in predicted
    )
    names = map(str, plan.rows.target.shown(classes))
    return tuple(map(PredictedShare, names, untouched.tolist(), cleaned.tolist()))


def _verdict(deciding: Gain, guard: Gain) -> Verdict:
    if min(deciding.high, guard.high) < -_ROUNDING:
        return "hurts"
    return "helps" if deciding.low > _ROUNDING and guard.gain >= -_ROUNDING else "no_evidence"
