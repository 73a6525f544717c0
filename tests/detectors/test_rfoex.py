import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, load_wine

from outsift.detectors import RFOEX
from outsift.detectors.base import ranking
from outsift.errors import InputError
from tests.reference.rfoex import dense_factors
from tests.tables import blobs


@pytest.mark.parametrize("seed", range(3))
def test_iris_ranks_as_the_authors_found(seed):
    detector = RFOEX("leaf", n_estimators=1000, random_state=seed).fit(*load_iris(return_X_y=True))
    top = (ranking(detector.outlier_scores_) + 1).tolist()
    assert top[0] == 71
    assert 84 in top[:8]


@pytest.mark.parametrize("kind", ["vote", "leaf"])
def test_a_real_forest_equals_the_oracle_at_any_thread_count(kind):
    X, y = load_wine(return_X_y=True)
    one, two = (RFOEX(kind, (2, 0, 1), random_state=1, n_jobs=n).fit(X, y) for n in (1, 2))
    assert_array_equal(one.outlier_scores_, two.outlier_scores_)
    assert_allclose(one.outlier_scores_, dense_factors(one.proximities_.signatures, y) @ [2, 0, 1], atol=1e-9)
    assert_array_equal(one.proximity_matrix([5, 2]), one.proximity_matrix()[[5, 2]])


def test_categories_gaps_and_text_labels():
    frame, flipped = blobs(noise=0.02)
    X = frame.drop(columns="label").assign(site=pd.Series(["a", "b", None] * 100), empty=np.nan)
    X.loc[::17, "x3"] = np.inf
    predicted = RFOEX("leaf", contamination=0.02, random_state=0).fit_predict(X, frame["label"])
    assert np.flatnonzero(predicted == -1).tolist() == flipped.tolist()


def test_a_large_table_needs_no_square_matrix():
    frame, _ = blobs(120_000, noise=0.01)
    X, y = frame.drop(columns="label").to_numpy(), frame["label"].to_numpy() == "yes"
    RFOEX(n_estimators=2).fit(X[:50], y[:50])  # compiling under tracemalloc would take minutes
    tracemalloc.start()
    detector = RFOEX(n_estimators=10, random_state=0).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert detector.estimated_
    assert peak < 300e6  # one byte per pair would be 14 GB


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weights": (0, 0, 0)}, "not three numbers"),
        ({"proximity": "near"}, "'vote' or 'leaf'"),
        ({"n_estimators": 0}, "at least 1"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        RFOEX(**settings).fit(*load_iris(return_X_y=True))
