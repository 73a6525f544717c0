"""Did removing the rows help? Planning the folds, and reading the answer from their results."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from outsift.arrays import Bools, Floats, Ints
from outsift.config.clean import DetectOptions, EvaluateOptions
from outsift.data.labelled_rows import LabelledRows
from outsift.errors import OutsiftError
from outsift.evaluation.folds import Fold, forward_folds, repeated_folds, stratified_sample
from outsift.evaluation.intervals import row_interval
from outsift.evaluation.retraining import ARMS, METRICS
from outsift.findings.flags import Findings

Verdict = Literal["helps", "no_evidence", "hurts", "not_evaluated"]

MEAN = "mean"  # stands for the mean over the classifiers
_MIN_TRAINING_ROWS = 10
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
class Evaluation:
    """`method` says how the gains were measured or, for `not_evaluated`, why they were not."""

    verdict: Verdict
    method: str
    gains: tuple[Gain, ...] = ()
    n_rows: int = 0
    n_folds: int = 0

    def gain(self, arm: str = "cleaned", classifier: str = MEAN, metric: str = "accuracy") -> Gain:
        """One of `gains`; by default the one that the verdict rests on."""
        if not self.gains:
            raise OutsiftError(f"There is no gain to give. {self.method}")
        return {(g.arm, g.classifier, g.metric): g for g in self.gains}[arm, classifier, metric]

    def to_frame(self) -> pd.DataFrame:
        """`gains` as a table."""
        return pd.DataFrame(self.gains)


@dataclass(frozen=True)
class Plan:
    """The rows to judge on and their folds. With no folds, `method` says why."""

    data: LabelledRows
    folds: list[Fold]
    method: str


def plan_folds(data: LabelledRows, options: EvaluateOptions, seed: int) -> Plan:
    """Choose the rows and the folds."""
    rows = f"all {len(data):,} labelled rows"
    if len(data) > options.evaluation_rows:
        total = len(data)
        data = data.take(stratified_sample(data.labels, data.groups, options.evaluation_rows, seed))
        rows = f"a sample of {len(data):,} of the {total:,} labelled rows"
    repeats = options.repeats or (3 if len(data) <= 2500 else 2)
    if data.times is None:
        folds = repeated_folds(data.labels, data.groups, options.folds, repeats, seed)
    else:
        folds = forward_folds(data.times, data.groups, options.folds * repeats, seed)
    folds = [fold for fold in folds if len(fold.train) >= _MIN_TRAINING_ROWS]
    if len(folds) < 2 or (data.times is None and len(folds) < 2 * repeats):
        why = f"there are too few rows, groups or distinct times for folds of {_MIN_TRAINING_ROWS} training rows"
        return Plan(data, [], f"Not evaluated: {why}.")
    scheme = (
        f"{repeats} × {len(folds) // repeats}-fold cross-validation"
        if data.times is None
        else f"{len(folds)} tests on later rows after training on earlier ones,"
    )
    whole = "" if data.groups is None else ", never splitting a group"
    return Plan(data, folds, f"Measured by {scheme} on {rows}{whole}. The test labels may be noisy too.")


def read_verdict(
    plan: Plan, results: Sequence[Bools], classifiers: Sequence[str], options: DetectOptions
) -> Evaluation:
    """`results` holds what `retrain_fold` gave for each of the plan's folds."""
    if not plan.folds:
        return Evaluation("not_evaluated", plan.method)
    right, labels, clusters = _per_tested_row(plan, results)
    right = np.concatenate([right.mean(axis=1, keepdims=True), right], axis=1)
    sizes = np.bincount(labels)
    weights = np.full(len(labels), 1 / len(labels)), 1 / (np.count_nonzero(sizes) * sizes[labels])
    test_to_train = float(np.mean([len(fold.test) / len(fold.train) for fold in plan.folds]))
    gains = []
    for a, c, m in np.ndindex(*right.shape[:2], len(METRICS)):
        if ARMS[a] == "untouched" or (ARMS[a] == "relabelled" and options.detector != "consensus"):
            continue
        untouched, treated = right[0, c], right[a, c]
        interval = row_interval(treated - untouched, weights[m], clusters, test_to_train)
        names = ARMS[a], (MEAN, *classifiers)[c], METRICS[m]
        gains.append(Gain(*names, float(weights[m] @ untouched), float(weights[m] @ treated), *interval))
    accuracy, balanced = (gain for gain in gains if (gain.arm, gain.classifier) == ("cleaned", MEAN))
    return Evaluation(
        _verdict(accuracy, balanced), plan.method, tuple(gains), len(plan.data), len(plan.folds)
    )


def _per_tested_row(plan: Plan, results: Sequence[Bools]) -> tuple[Floats, Ints, Ints]:
    """How often each row was predicted right, as (arms, classifiers, rows); its label; and its cluster.

    Rows of one group, or of one window of time, are no independent evidence.
    """
    data = plan.data
    right, tests = np.zeros((*results[0].shape[:2], len(data))), np.zeros(len(data))
    clusters = np.arange(len(data)) if data.groups is None else data.groups.copy()
    for window, (fold, result) in enumerate(zip(plan.folds, results, strict=True)):
        right[:, :, fold.test] += result
        tests[fold.test] += 1
        if data.times is not None:
            clusters[fold.test] = window
    tested = tests > 0
    return (
        right[:, :, tested] / tests[tested],
        data.labels[tested],
        np.unique(clusters[tested], return_inverse=True)[1],
    )


def _verdict(accuracy: Gain, balanced: Gain) -> Verdict:
    if min(accuracy.high, balanced.high) < -_ROUNDING:
        return "hurts"
    return "helps" if accuracy.low > _ROUNDING and balanced.gain >= -_ROUNDING else "no_evidence"


def veto(findings: Findings, evaluation: Evaluation, options: DetectOptions) -> Findings:
    """Under `auto`, a removal that hurts is not made. A rate that the user typed is."""
    if evaluation.verdict == "hurts" and options.remove == "auto":
        return findings.keeping_all(
            "Removing these rows hurt, so none was removed automatically. The flags remain for review."
        )
    return findings
