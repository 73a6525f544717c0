from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from outsift import evaluate_cleaning
from outsift.config.clean import DetectOptions, EvaluateOptions
from outsift.data.columns.roles import as_given
from outsift.data.labelled_rows import LabelledRows
from outsift.evaluation.intervals import corrected_interval, row_interval
from outsift.evaluation.plan import plan_folds
from outsift.evaluation.retraining import ARMS, FoldResult, Model, retrain_fold
from outsift.evaluation.verdict import read_verdict
from outsift.learners.catalog import make_classifier
from outsift.learners.forest_core import Forest
from outsift.study.grid import accuracies
from outsift.targets import Classes, Predictions
from tests.tables import blobs, one_way_exceptions, random_labels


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
    rows = LabelledRows.of(as_given(frame, "label"))
    plan = plan_folds(rows if groups is None else replace(rows, units=groups), EvaluateOptions(), 0)
    right = np.ones((4, 1, 3, 1000))
    for start, won in ((0, common), (900, rare)):
        right[int(won < 0), 0, :, start : start + abs(won)] = 0
    tested = [right[..., plan.rows.positions[fold.test]] for fold in plan.folds]
    results = [FoldResult(values, values[:, :, 0], 1) for values in tested]
    evaluation = read_verdict(plan, results, ["j48"], "accuracy", ARMS[1:])
    assert evaluation.verdict == verdict
    assert evaluation.gain().gain == pytest.approx((common + rare) / 1000)
    assert evaluation.gain(metric="balanced_accuracy").gain == pytest.approx((common / 900 + rare / 100) / 2)


@pytest.mark.parametrize("detector", ["consensus", "rfoex"])
def test_no_test_row_reaches_a_detector_or_a_classifier(detector, monkeypatch):
    frame = blobs(noise=0.1)[0].assign(x3=np.arange(300.0))  # each row carries its own number
    seen = []

    def spy(self, X, *args, fit=Forest.fit, **kwargs):  # every detector here grows one
        seen.append(set(X.values[:, 3]))
        return fit(self, X, *args, **kwargs)

    monkeypatch.setattr(Forest, "fit", spy)
    plan, options = plan_for(frame, repeats=1), DetectOptions(detector=detector, labels="judged")
    for fold in plan.folds:
        seen.clear()
        retrain_fold(plan.rows, fold, options, {"forest": Model(make_classifier("forest", 0))})
        assert len(seen) >= 4  # the detector, and three arms
        assert set().union(*seen) == set(plan.rows.positions[fold.train])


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


@given(st.integers(0, 999), st.integers(2, 4))
def test_the_mean_of_the_auc_values_is_scikit_learns_auc(seed, n_classes):
    rng = np.random.default_rng(seed)
    labels, scores = np.arange(40) % n_classes, rng.integers(6, size=(40, n_classes)).astype(float)
    labels[:9] = 0
    values = Classes.metrics["roc_auc"].per_row(labels, Predictions(labels, scores))
    assert values.mean() == pytest.approx(roc_auc_score(np.eye(n_classes)[labels], scores))


def test_the_variance_of_the_auc_values_is_the_aucs_own():
    rng, aucs, variances = np.random.default_rng(0), [], []
    labels = np.repeat([0, 1], [150, 50])
    for _ in range(600):
        score = rng.normal(size=200) + labels
        values = Classes.metrics["roc_auc"].per_row(labels, Predictions(labels, np.c_[-score, score]))
        aucs.append(values.mean())
        variances.append(values.var() / 200)
    assert np.mean(variances) == pytest.approx(np.var(aucs), rel=0.15)


def test_the_metric_chooses_what_decides():
    frame, forest = blobs(600, noise=0.2)[0], KNeighborsClassifier(1)
    found = evaluate_cleaning(frame, "label", classifiers=[forest], metric="roc_auc", repeats=1)
    assert found.gain() == found.gain(metric="roc_auc") != found.gain(metric="accuracy")
    frame, _ = blobs(1500, gap=1.5)
    frame = frame[(frame.label == "no") | (frame.index < 300)]
    settings = {"classifiers": "logistic", "labels": "judged", "remove": "8%", "repeats": 1}
    verdicts = [
        evaluate_cleaning(frame, "label", metric=metric, **settings).verdict
        for metric in ("balanced_accuracy", "roc_auc")
    ]
    assert verdicts == ["helps", "no_evidence"]  # the threshold moves, and the ranking does not


@pytest.mark.parametrize("share", [0.3, 0.6, 1])
def test_copies_and_the_order_of_rows_change_no_gain(share):
    frame, settings = blobs(300, noise=0.2)[0], {"classifiers": ["j48"], "repeats": 1}
    copied = pd.concat([frame, frame.sample(frac=share, random_state=0)]).sample(frac=1, random_state=1)
    once, twice = (evaluate_cleaning(table, "label", **settings) for table in (frame, copied))
    assert once.removes_rows and once.gains == twice.gains


@pytest.mark.parametrize("timed", [False, True])
def test_no_fold_trains_on_a_row_equal_to_one_that_it_tests(timed):
    frame = blobs(200)[0]
    frame = pd.concat([frame, frame[:60].assign(label="yes")])
    rows = LabelledRows.of(as_given(frame, "label"))
    plan = plan_folds(replace(rows, times=np.arange(260.0) if timed else None), EvaluateOptions(), 0)
    assert len(plan.folds) == 15
    for fold in plan.folds:
        assert not set(plan.rows.X.values[fold.train, 0]) & set(plan.rows.X.values[fold.test, 0])


def test_the_relabelled_arm_keeps_every_row(monkeypatch):
    sizes, fit = [], LogisticRegression.fit
    monkeypatch.setattr(LogisticRegression, "fit", lambda self, X, y: sizes.append(len(y)) or fit(self, X, y))
    plan = plan_for(blobs(500, noise=0.1, gap=3)[0], repeats=1)
    models = {"logistic": Model(make_classifier("logistic", 0))}
    result = retrain_fold(plan.rows, plan.folds[0], DetectOptions(labels="judged", remove="20%"), models)
    assert (sizes, result.n_removed) == ([400, 320, 320, 400], 80)


def test_the_share_of_a_class_that_loses_rows_is_seen_to_fall():
    frame, nearest = one_way_exceptions(), KNeighborsClassifier(1)
    guest, member = evaluate_cleaning(
        frame, "label", classifiers=[nearest], labels="judged", repeats=1
    ).shares
    assert member.untouched == pytest.approx((frame.label == member.label).mean(), abs=0.03)
    assert member.cleaned == pytest.approx((frame.points > 0).mean(), abs=0.03)
    assert member.cleaned < member.untouched - 0.05 and guest.cleaned + member.cleaned == pytest.approx(1)


def test_a_pipeline_gets_the_frames_own_columns_and_labels():
    frame, _ = blobs(noise=0.1)
    frame = frame.assign(shop=np.resize(["north", "south", None], 300), ref=[f"r{i}" for i in range(300)])
    columns = make_column_transformer((OneHotEncoder(), ["shop"]), (StandardScaler(), ["x0", "x1"]))
    picking = make_pipeline(columns, LogisticRegression(class_weight={"yes": 2, "no": 1}))
    plain = make_pipeline(StandardScaler(), SVC())  # cannot take text, so it gets numbers
    found = evaluate_cleaning(frame, "label", classifiers=[picking, plain], repeats=1)
    for name in ("Pipeline", "Pipeline-2"):
        assert found.gain(classifier=name).value == pytest.approx(0.9, abs=0.02)
        assert found.gain(classifier=name, metric="roc_auc").value > 0.85
