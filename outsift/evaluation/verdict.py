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

Verdict = Literal["helps", "no_evidence", "hurts", "not_evaluated"]

MEAN = "mean"  # stands for the mean over the classifiers
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Gain:
    """`value` less `untouched`, as a share from −1 to 1, with its 95 % interval."""

    arm: str
    classifier: str
    metric: str
    untouched: float
    value: float
    gain: float
    low: float
    high: float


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


def read_verdict(
    plan: Plan, results: Sequence[FoldResult], classifiers: Sequence[str], metric: str, arms: Sequence[str]
) -> Evaluation:
    """`results` holds what `retrain_fold` gave for each of the plan's folds. Only `arms` are reported."""
    if not plan.folds:
        return Evaluation("not_evaluated", plan.method, metric=metric)
    values, labels, clusters = _per_tested_row(plan, results)
    values = np.concatenate([values.mean(axis=1, keepdims=True), values], axis=1)
    metrics = plan.rows.target.metrics
    weights = [each.weights(labels) for each in metrics.values()]
    test_to_train = float(np.mean([len(fold.test) / len(fold.train) for fold in plan.folds]))
    gains = []
    for a, c, m in np.ndindex(*values.shape[:3]):
        if ARMS[a] in arms:
            untouched, treated = values[0, c, m], values[a, c, m]
            interval = row_interval(treated - untouched, weights[m], clusters, test_to_train)
            names = ARMS[a], (MEAN, *classifiers)[c], list(metrics)[m]
            gains.append(Gain(*names, float(weights[m] @ untouched), float(weights[m] @ treated), *interval))
    sizes, removes = (len(plan.rows), len(plan.folds)), any(result.n_removed for result in results)
    found = Evaluation(
        "no_evidence", plan.method, tuple(gains), *sizes, metric, _shares(plan, results), removes
    )
    return replace(found, verdict=_verdict(found.gain(), found.gain(metric=metrics[metric].guard)))


def _per_tested_row(plan: Plan, results: Sequence[FoldResult]) -> tuple[Floats, Ints, Ints]:
    """Each row's mean values over its tests, as (arms, classifiers, metrics, rows); its label; and its cluster.

    Rows of one unit, or of one window of time, are no independent evidence.
    """
    rows = plan.rows
    values, tests = np.zeros((*results[0].values.shape[:3], len(rows))), np.zeros(len(rows))
    clusters = rows.units.copy()
    for window, (fold, result) in enumerate(zip(plan.folds, results, strict=True)):
        values[..., fold.test] += result.values
        tests[fold.test] += 1
        if rows.times is not None:
            clusters[fold.test] = window
    tested = tests > 0
    return (
        values[..., tested] / tests[tested],
        rows.labels[tested],
        np.unique(clusters[tested], return_inverse=True)[1],
    )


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
