"""One fold, against the protocol written out by hand."""

from dataclasses import replace

import numpy as np
import pytest

from outsift.config.study import GridOptions
from outsift.data.columns.roles import as_given
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors import RFOEX
from outsift.evaluation.folds import repeated_folds
from outsift.learners import J48
from outsift.study import grid
from tests.tables import blobs

GRID = GridOptions(detectors=["rfoex"], weightings=["111", "001"], rates=["5%", "10%"], classifiers=["j48"])


def first_fold(**shape):
    data = LabelledRows.of(as_given(blobs(250, **shape)[0], "label"))
    return data, repeated_folds(data.labels, None, 5, 1, seed=0)[0]


def test_a_result_is_the_accuracy_after_removing_the_top_training_rows():
    data, fold = first_fold(gap=2, noise=0.1)
    found = grid.run_fold(data, fold, "none", GRID).set_index(["method", "rate"])
    X, y = data.X.values[fold.train], data.labels[fold.train]
    for weights in ("111", "001"):
        order = np.argsort(
            -RFOEX(weights=weights, random_state=fold.seed).fit(X, y).outlier_scores_, kind="stable"
        )
        for method, rate, n in [
            ("none", "0%", 0),
            (f"rfoex {weights}", "5%", 10),
            (f"rfoex {weights}", "10%", 20),
        ]:
            kept = np.sort(order[n:])
            expected = J48().fit(X[kept], y[kept]).score(data.X.values[fold.test], data.labels[fold.test])
            assert found.loc[(method, rate), ["n_removed", "accuracy"]].tolist() == [n, expected]
    assert found.loc["random", "n_removed"].tolist() == [10, 20]


def test_equal_removals_are_trained_once_and_one_forest_serves_all(monkeypatch):
    calls = []

    def counting(name):
        real = getattr(grid, name)
        monkeypatch.setattr(grid, name, lambda *args, **more: calls.append(name) or real(*args, **more))

    counting("make_classifier")
    counting("RandomForest")
    settings = GridOptions(
        detectors=["rfoex", "rfoex-leaf"],
        weightings=["111", "222", "444"],
        rates=["10%"],
        classifiers=["j48"],
    )
    found = grid.run_fold(*first_fold(gap=2), "none", settings)
    assert len(found) == 8 and calls.count("RandomForest") == 1
    assert calls.count("make_classifier") == found["trained"].sum() == 4  # none, random, and each proximity


@pytest.mark.parametrize("noise", ["none", "uniform", "near-boundary"])
def test_nothing_is_learnt_from_the_test_rows(noise):
    data, fold = first_fold(gap=2)
    labels = data.labels.copy()
    labels[fold.test] ^= 1
    plain, inverted = (
        grid.run_fold(each, fold, noise, GRID) for each in (data, replace(data, labels=labels))
    )
    np.testing.assert_allclose(plain["accuracy"], 1 - inverted["accuracy"])


def test_noise_is_planted_in_the_training_rows_and_found_there():
    settings = GridOptions(
        detectors=["consensus", "lof-per-class"], rates=["10%", "auto"], classifiers=["smo"]
    )
    found = grid.run_fold(*first_fold(gap=10), "uniform", settings).set_index("method")
    assert found.loc["oracle", ["n_removed", "accuracy", "f1"]].tolist() == [20, 1, 1]
    assert found.loc["consensus", "average_precision"] > 0.95 and found.loc["consensus-auto", "f1"] > 0.9
    assert found.loc["random", "precision"] < 0.4
    assert found.loc["random-auto", "n_removed"] == found.loc["consensus-auto", "n_removed"]
    assert found.loc["lof-per-class", "rate"] == "10%"
