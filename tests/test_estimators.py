import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline
from scipy.sparse import csr_array
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline as make_sklearn_pipeline
from sklearn.preprocessing import StandardScaler

from outsift import CleanClassifier, OutlierRemover
from outsift.detectors import RFOEX
from outsift.errors import InputError
from tests.tables import blobs, random_labels


def test_the_remover_drops_planted_errors_and_keeps_the_index():
    frame, flipped = blobs(noise=0.05, gap=8)
    frame.index = frame.index[::-1]
    X, y = OutlierRemover().fit_resample(frame.drop(columns="label"), frame["label"])
    assert X.index.equals(y.index)
    assert sorted(frame.index.difference(X.index)) == sorted(frame.index[flipped])


def test_both_forms_mend_a_nearest_neighbour_alike():
    (train, _), (test, _) = blobs(400, noise=0.15), blobs(seed=1)
    nearest = KNeighborsClassifier(1)
    plain, piped, wrapped = (
        model.fit(train.iloc[:, :-1], train["label"]).score(test.iloc[:, :-1], test["label"])
        for model in (nearest, make_pipeline(OutlierRemover(), nearest), CleanClassifier(nearest))
    )
    assert piped == wrapped > 0.97
    assert plain < 0.92


def test_cross_validating_a_clean_classifier_cannot_leak():
    frame = random_labels()
    scores = cross_val_score(
        CleanClassifier(detector="rfoex-leaf", remove="30%"), frame.iloc[:, :-1], frame["label"]
    )
    assert abs(np.mean(scores) - 0.5) < 0.06


@pytest.mark.parametrize(
    "estimator", [None, LogisticRegression(), make_sklearn_pipeline(LogisticRegression())]
)
def test_weights_reach_the_classifier_for_the_rows_that_stay(estimator):
    frame, _ = blobs(600, gap=1)
    X, y = frame.iloc[:, :-1], frame["label"]
    model = CleanClassifier(estimator, remove="5%").fit(X, y, sample_weight=np.where(y == "yes", 20, 1))
    assert (model.predict(blobs(seed=1, gap=1)[0].iloc[:, :-1]) == "yes").mean() > 0.85


def test_a_row_without_weight_is_no_evidence_and_a_classifier_without_weights_is_named():
    frame, flipped = blobs(noise=0.1, gap=8)
    X, y, weights = frame.iloc[:, :-1], frame["label"], np.arange(300) < 200
    remover = OutlierRemover().fit(X, y, sample_weight=weights)
    assert np.array_equal(remover.p_wrong_[:200], OutlierRemover().fit(X[:200], y[:200]).p_wrong_)
    assert set(np.flatnonzero(remover.removed_)) <= set(flipped[flipped < 200]) and remover.removed_.any()
    with pytest.raises(InputError, match="KNeighborsClassifier takes no sample_weight"):
        CleanClassifier(KNeighborsClassifier()).fit(X, y, sample_weight=weights)


def test_a_wide_sparse_matrix_stays_sparse_and_loses_its_errors():
    rng, truth = np.random.default_rng(0), np.arange(600) % 2
    words = np.c_[
        rng.integers(20, size=(600, 8)) + 20 * truth[:, None], rng.integers(2_000_000, size=(600, 4))
    ]
    X = csr_array((np.ones(words.size), (np.repeat(np.arange(600), 12), words.ravel() % 50_000)))
    kept, _ = (remover := OutlierRemover()).fit_resample(X, truth ^ (np.arange(600) % 15 == 0))
    assert isinstance(kept, csr_array) and kept.shape[0] == 600 - remover.removed_.sum()
    assert remover.removed_[::15].sum() >= 36 and remover.removed_.sum() <= 42


@pytest.mark.parametrize("detector", ["consensus", "rfoex-leaf"])
def test_a_blank_group_is_a_group_of_its_own(detector):
    frame, _ = blobs(noise=0.05)
    X, y = frame.iloc[:, :-1], frame["label"]
    named = [f"p{i // 3:03}" if i < 150 else f"z{i}" for i in range(300)]
    blank = [*named[:150], *[None, np.nan, ""] * 50]
    fits = [OutlierRemover(detector).fit(X, y, pd.Series(groups, dtype=object)) for groups in (named, blank)]
    assert np.array_equal(fits[0].outlier_scores_, fits[1].outlier_scores_)


def test_rfoex_draws_whole_groups():
    frame, _ = blobs()
    fitted = RFOEX(random_state=0).fit(frame.iloc[:, :-1], frame["label"], groups=np.arange(300) // 10)
    assert fitted.forest_.in_bag_.shape == (100, 30)


@pytest.mark.parametrize("searched", [False, True])
def test_weights_reach_the_last_step_of_a_nested_pipeline_or_a_search(searched):
    X, y = load_iris(return_X_y=True)
    model = make_sklearn_pipeline(StandardScaler(), make_sklearn_pipeline(LogisticRegression()))
    model = GridSearchCV(model, {}, cv=2) if searched else model
    fitted = CleanClassifier(model, remove="none").fit(X, y, sample_weight=np.where(y == 2, 1e-6, 1))
    assert set(fitted.predict(X)) == {0, 1}


def test_a_polars_frame_stays_one():
    X, y = load_iris(return_X_y=True, as_frame=True)
    remover = OutlierRemover(remove="2%")
    kept, _ = remover.fit_resample(pl.from_pandas(X), y)
    assert kept.to_pandas().equals(X[~remover.removed_].reset_index(drop=True))
