"""scikit-learn's methods for rows that a detector has not seen."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_friedman1

from outsift.detectors import RFOEX, Consensus
from outsift.detectors.residuals import NumberConsensus
from tests.tables import blobs


@pytest.mark.parametrize("detector", [RFOEX(), RFOEX("leaf"), Consensus()], ids=repr)
def test_wrong_labels_of_new_rows_are_outliers(detector):
    frame, flipped = blobs(600, noise=0.05, gap=8)
    X, y, wrong = frame.drop(columns="label"), frame["label"], np.isin(np.arange(600), flipped)
    fitted = (
        clone(detector).set_params(contamination=wrong[:400].mean(), random_state=0).fit(X[:400], y[:400])
    )
    scores, predicted = fitted.score_samples(X[400:], y[400:]), fitted.predict(X[400:], y[400:])
    assert scores[wrong[400:]].max() < scores[~wrong[400:]].min()
    assert np.mean((predicted == -1) == wrong[400:]) >= 0.98
    assert_array_equal(fitted.predict(X[:400], y[:400]), clone(fitted).fit_predict(X[:400], y[:400]))
    assert fitted.predict(X[400:403], np.array(["maybe", None, y[402]])).tolist() == [-1, 1, predicted[2]]
    assert (fitted.predict(X[400:]) == 1).mean() >= 0.98


@pytest.mark.parametrize("detector", [RFOEX(), NumberConsensus()], ids=repr)
def test_slips_in_new_rows_are_outliers(detector):
    X, y = make_friedman1(700, 5, noise=0.5, random_state=0)
    slips = np.flatnonzero((y > 10) & (y < 18))[::12]
    y[slips] *= 100
    wrong = np.isin(np.arange(700), slips)
    fitted = (
        clone(detector).set_params(contamination=wrong[:500].mean(), random_state=0).fit(X[:500], y[:500])
    )
    assert np.mean((fitted.predict(X[500:], y[500:]) == -1) == wrong[500:]) >= 0.98
    assert fitted.predict(X[500:502], [np.nan, -9999]).tolist() == [1, -1]


def test_the_factors_of_new_rows_add_up_to_their_scores():
    X = np.random.default_rng(0).normal(size=(300, 3))
    fitted, new = RFOEX(weights="103", random_state=0).fit(X), [[0, 0, 0], [5, -5, 5]]
    assert fitted.factor_samples(new) @ [1, 0, 3] == pytest.approx(-fitted.score_samples(new))
    assert fitted.predict(new).tolist() == [1, -1]
