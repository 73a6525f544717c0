from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier

from outsift import evaluate_cleaning
from outsift.config.clean import DetectOptions, EvaluateOptions
from outsift.data.columns.roles import as_given
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors import Consensus
from outsift.evaluation.intervals import corrected_interval, row_interval
from outsift.evaluation.retraining import accuracies, retrain_fold
from outsift.evaluation.verdict import plan_folds, read_verdict
from outsift.learners.catalog import make_classifier
from outsift.learners.forest import RandomForest
from tests.tables import blobs, random_labels


def plan_for(frame, **settings):
    return plan_folds(LabelledRows.of(as_given(frame, "label")), EvaluateOptions(**settings), 0)


def test_the_interval_worked_by_hand():
    # Variance 2.5; 2.5 × (1/5 + 1/4) = 1.125; t(0.975, 4) = 2.776445.
    margin = 2.7764451052 * 1.125**0.5
    assert corrected_interval(np.arange(1.0, 6), 0.25) == pytest.approx((3, 3 - margin, 3 + margin))


def test_the_metrics_are_scikit_learns():
    labels, predicted = np.random.default_rng(0).choice([0, 1, 1, 3], size=(2, 50))
    expected = accuracy_score(labels, predicted), balanced_accuracy_score(labels, predicted)
    assert accuracies(labels, predicted) == pytest.approx(expected)


def test_the_row_interval_worked_by_hand():
    gains, weights = np.array([1.0, 1, 0, 0]), np.full(4, 1 / 4)
    # Alone, residuals of ±1/8 give 1.25 × 4/3 × 4/64, and t(0.975, 3); in pairs, ±1/4 give 1.25 × 2 × 2/16.
    for clusters, margin in (
        ([0, 1, 2, 3], 3.1824463 * (5 / 48) ** 0.5),
        ([0, 0, 1, 1], 12.7062047 * (5 / 16) ** 0.5),
    ):
        assert row_interval(gains, weights, np.array(clusters), 0.25) == pytest.approx(
            (0.5, 0.5 - margin, 0.5 + margin)
        )


@pytest.mark.parametrize(
    ("common", "rare", "groups", "verdict"),
    [
        (40, 0, None, "helps"),
        (40, 0, np.arange(1000) // 20, "no_evidence"),  # the 40 rows are two patients
        (3, 0, None, "no_evidence"),
        (0, 0, None, "no_evidence"),
        (40, -6, None, "no_evidence"),  # balanced accuracy falls
        (80, -30, None, "hurts"),
        (-40, 10, None, "hurts"),
    ],
)
def test_the_rule(common, rare, groups, verdict):
    """Cleaning wins or loses so many of 900 common and 100 rare rows."""
    frame = random_labels(1000).assign(label=np.repeat(["common", "rare"], [900, 100]))
    plan = plan_folds(replace(LabelledRows.of(as_given(frame, "label")), groups=groups), EvaluateOptions(), 0)
    right = np.ones((4, 1, 1000), dtype=bool)
    for start, won in ((0, common), (900, rare)):
        right[int(won < 0), 0, start : start + abs(won)] = False
    evaluation = read_verdict(plan, [right[:, :, fold.test] for fold in plan.folds], ["j48"], DetectOptions())
    assert evaluation.verdict == verdict
    assert evaluation.gain().gain == pytest.approx((common + rare) / 1000)
    assert evaluation.gain(metric="balanced_accuracy").gain == pytest.approx((common / 900 + rare / 100) / 2)


@pytest.mark.parametrize("detector", ["consensus", "rfoex"])
def test_no_test_row_reaches_a_detector_or_a_classifier(detector, monkeypatch):
    frame = blobs(noise=0.1)[0].assign(x3=np.arange(300.0))  # each row carries its own number
    seen = []
    for estimator in (Consensus, RandomForest):

        def spy(self, X, *args, fit=estimator.fit, **kwargs):
            seen.append(set(X.values[:, 3]))
            return fit(self, X, *args, **kwargs)

        monkeypatch.setattr(estimator, "fit", spy)
    plan = plan_for(frame, repeats=1)
    for fold in plan.folds:
        seen.clear()
        retrain_fold(
            plan.data, fold, DetectOptions(detector=detector), {"forest": make_classifier("forest", 0)}
        )
        assert len(seen) >= 4  # the detector, and three arms
        assert set().union(*seen) == set(fold.train)


@pytest.mark.parametrize("settings", [{}, {"detector": "rfoex-leaf", "remove": "20%"}])
def test_coin_flips_show_no_gain(settings):
    evaluation = evaluate_cleaning(random_labels(), "label", **settings)
    assert evaluation.verdict == "no_evidence"
    assert abs(evaluation.gain().gain) < 0.03


def test_removing_planted_errors_helps_and_removing_at_random_does_not():
    evaluation = evaluate_cleaning(
        blobs(600, noise=0.2)[0], "label", classifiers=["forest", KNeighborsClassifier(1)]
    )
    assert evaluation.verdict == "helps"
    assert evaluation.gain("random").low < 0 < evaluation.gain("relabelled").low
    assert set(evaluation.to_frame()["classifier"]) == {"mean", "forest", "KNeighborsClassifier"}


def test_removing_a_true_pocket_of_a_class_hurts():
    frame, _ = blobs(1000)
    pocket = pd.DataFrame(np.random.default_rng(1).normal(-15, 4, size=(60, 4)), columns=frame.columns[:4])
    frame = pd.concat([frame, pocket.assign(label="yes")])
    assert evaluate_cleaning(frame, "label", "iforest", remove="10%").verdict == "hurts"


def test_the_method_states_a_sample_or_why_there_is_no_verdict():
    assert "a sample of 200 of the 600" in plan_for(random_labels(), evaluation_rows=200).method
    evaluation = evaluate_cleaning(random_labels(10), "label")
    assert (evaluation.verdict, "too few rows" in evaluation.method) == ("not_evaluated", True)
