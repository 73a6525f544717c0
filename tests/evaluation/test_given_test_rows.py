"""The verdict on a test table that the user gives."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from outsift.config.clean import DetectOptions, EvaluateOptions
from outsift.data.columns.roles import as_given
from outsift.data.labelled_rows import LabelledRows
from outsift.evaluation.plan import plan_test
from outsift.evaluation.retraining import ARMS, Model, retrain_fold
from outsift.evaluation.verdict import read_verdict
from outsift.learners.catalog import OnNumbers
from tests.tables import blobs

TRAIN, TEST = blobs(400, noise=0.2)[0], blobs(300, seed=1)[0]


def plan_for(test, **changes):
    rows = LabelledRows.of(as_given(pd.concat([TRAIN, test], ignore_index=True), "label"))
    return plan_test(replace(rows, **changes), np.arange(len(rows)) >= len(TRAIN), EvaluateOptions(), 0)


def verdict(plan):
    models = {"nearest": Model(OnNumbers(KNeighborsClassifier(1)))}
    results = [retrain_fold(plan.rows, fold, DetectOptions(labels="judged"), models) for fold in plan.folds]
    return read_verdict(plan, results, list(models), "accuracy", ARMS[1:])


def test_copies_of_training_rows_among_the_test_rows_change_no_gain():
    alone, copied = verdict(plan_for(TEST)), verdict(plan_for(pd.concat([TRAIN[:250], TEST, TEST[:40]])))
    assert (alone.verdict, alone.n_folds) == ("helps", 1)
    assert alone.gains == copied.gains
    assert "left out: 250." in copied.method and "left out" not in alone.method
    nearest = OnNumbers(KNeighborsClassifier(1)).fit(TRAIN.iloc[:, :-1], TRAIN.label)
    assert alone.gain().untouched == pytest.approx(nearest.score(TEST.iloc[:, :-1], TEST.label))


@pytest.mark.parametrize(
    ("times", "n_clusters"), [(np.arange(700.0), 15), (np.arange(700) // 400 * 1.0, 300)]
)
def test_test_rows_of_one_span_of_time_are_one_piece_of_evidence(times, n_clusters):
    plan = plan_for(TEST, times=times)
    assert len(set(plan.clusters[plan.folds[0].test])) == n_clusters


@pytest.mark.parametrize("test", [TRAIN[:50], TEST[:5]], ids=["all copies", "five rows"])
def test_too_few_test_rows_give_no_verdict(test):
    found = verdict(plan_for(test))
    assert found.verdict == "not_evaluated" and "in the test table" in found.method
