import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from outsift.learners import SMO, smo
from tests.learners.tables import mixed, repeated


def test_the_plane_between_two_points():
    model = SMO().fit(*repeated(["x"], (5, 10, "low"), (5, 30, "high")))
    assert_allclose(
        model.decision_function(pd.DataFrame({"x": [10, 30, 25, np.nan]})), [1, -1, -0.5, 0], atol=1e-6
    )
    assert str(model) == "low over high where this sum is above 0:\n   -2.0000 × x (scaled)\n   +1.0000"


def test_two_levels_make_one_column_and_a_gap_is_the_mode():
    model = SMO().fit(*repeated(["a"], (4, "p", 0), (6, "q", 1)))
    assert_allclose(model.coef_, [[2]])
    assert list(model.predict(pd.DataFrame({"a": ["p", None, "new"]}))) == [0, 1, 1]


def test_votes_as_svc_does():
    X, y = load_wine(return_X_y=True)
    peer = make_pipeline(MinMaxScaler(), SVC(kernel="linear")).fit(X[::2], y[::2])
    model = SMO().fit(X[::2], y[::2])
    assert_allclose(model.coef_, -peer[-1].coef_, atol=1e-2)
    assert_array_equal(model.predict(X), peer.predict(X))
    assert (model.decision_function(X).sum(axis=1) == 3).all()


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("limit", ["MAX_GRAM_ROWS", "MAX_DENSE_WIDENING"])
def test_the_routes_for_large_tables_find_the_same_planes(limit, n_classes, monkeypatch):
    X, y = mixed(2, n=200, n_classes=n_classes)
    usual = SMO().fit(X[:100], y[:100])
    predictions = usual.predict(X)
    monkeypatch.setattr(smo, limit, 0)
    other = SMO().fit(X[:100], y[:100])
    assert_allclose(other.coef_, usual.coef_, atol=1e-2)
    assert_array_equal(other.predict(X), predictions)


def test_every_level_counts_however_many_there_are():
    level = np.arange(1200) % 300
    X = pd.DataFrame({"a": pd.Categorical(level)})
    assert SMO().fit(X, level % 2).score(X, level % 2) == 1
