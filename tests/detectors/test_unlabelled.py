import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import ensemble
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor

import outsift
from outsift.data.encoding import Schema
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors import LOF, IsolationForest
from outsift.detectors.neighbours import nearest
from outsift.errors import InputError
from tests.reference.lof import dense_lof
from tests.tables import blobs


@pytest.fixture
def two_clusters():
    random = np.random.RandomState(42)
    cluster = 0.3 * random.randn(100, 2)
    return np.vstack([cluster + 2, cluster - 2, random.uniform(-4, 4, (20, 2))])


def test_lof_flags_what_scikit_learn_flags(two_clusters):
    ours = LOF(20, contamination=0.15).fit_predict(two_clusters)
    assert_array_equal(ours, LocalOutlierFactor(20, contamination=0.15).fit_predict(two_clusters))
    assert ((ours == -1).sum(), (ours[-20:] == -1).sum()) == (33, 18)


def test_isolation_forest_flags_what_scikit_learn_flags(two_clusters):
    ours = IsolationForest(contamination=0.15, random_state=42)
    theirs = ensemble.IsolationForest(contamination=0.15, random_state=42)
    assert_array_equal(ours.fit_predict(two_clusters), theirs.fit_predict(two_clusters))
    assert_array_equal(ours.predict(two_clusters), theirs.predict(two_clusters))
    assert_allclose(ours.score_samples([[0, 0]]), theirs.score_samples([[0, 0]]))


@given(st.integers(0, 2**32), st.integers(8, 60), st.sampled_from([2, 3, 20]), st.integers(1, 7))
def test_lof_keeps_every_tied_neighbour(seed, n, width, k):
    points = np.random.default_rng(seed).integers(2 if width > 3 else 7, size=(n, width)).astype(float)
    assume(np.unique(points, axis=0, return_counts=True)[1].max() <= k)
    assert_allclose(LOF(k).fit(points).outlier_scores_, dense_lof(points, k), rtol=1e-7)


@pytest.mark.parametrize("pile", [0.0, 0.5, 0.5 + 1e-9])
def test_a_pile_of_equal_rows_does_not_blow_lof_up(pile):
    scores = LOF().fit(np.r_[[pile] * 25, np.linspace(0, 1, 51), 5][:, None]).outlier_scores_
    assert np.isfinite(scores).all()
    assert scores.argmax() == len(scores) - 1


def test_tied_scores_give_an_exact_count_with_the_earlier_rows_first():
    predicted = IsolationForest(contamination=0.1, random_state=0).fit_predict(
        np.r_[[1.0] * 37, [-1.0] * 13][:, None]
    )
    assert np.flatnonzero(predicted == -1).tolist() == [37, 38, 39, 40, 41]


@pytest.mark.parametrize("make", [LOF, lambda **settings: IsolationForest(random_state=0, **settings)])
def test_only_the_per_class_form_sees_wrong_labels(make):
    frame, flipped = blobs(noise=0.02, gap=12)
    X, wrong = frame.drop(columns="label"), np.isin(frame.index, flipped)
    assert roc_auc_score(wrong, make(per_class=True).fit(X, frame["label"]).outlier_scores_) > 0.98
    assert roc_auc_score(wrong, make(per_class=False).fit(X, frame["label"]).outlier_scores_) < 0.8


@pytest.mark.filterwarnings("ignore:Duplicate values")
def test_lof_is_as_good_as_scikit_learns_on_real_anomalies(shared):
    ours, theirs = [], []
    for path in sorted((shared / "data" / "anomalies").glob("*.npz")):
        with np.load(path) as data:
            X, y = data["X"], data["y"]
        ours.append(roc_auc_score(y, LOF().fit(X).outlier_scores_))
        theirs.append(roc_auc_score(y, -LocalOutlierFactor().fit(X).negative_outlier_factor_))
    assert len(ours) == 12
    assert np.mean(ours) >= np.mean(theirs)


@given(
    st.integers(0, 2**32),
    st.integers(2, 700),
    st.sampled_from([2, 9, 40]),
    st.sampled_from([1, 22, 300]),
    st.sampled_from([1e-9, 1.0, 1e7, 1e25]),
)
def test_the_nearest_points_are_exact_however_far_a_cluster_lies(seed, n, width, k, far):
    rng, k = np.random.default_rng(seed), min(k, n)
    points, queries = (rng.normal(size=(m, width)) + far * (rng.random((m, 1)) < 0.3) for m in (n, 70))
    distances, found = nearest(points, queries, k)
    exact = cdist(queries, points)
    assert_allclose(distances, np.sort(exact)[:, :k], rtol=1e-12)
    assert_allclose(np.take_along_axis(exact, found, axis=1), distances, rtol=1e-12)


def test_the_nearest_points_are_exact_in_a_long_table():
    points = np.random.default_rng(0).normal(size=(70_000, 8))
    assert_allclose(nearest(points, points[-9:], 5)[0], np.sort(cdist(points[-9:], points))[:, :5])


@pytest.mark.parametrize("width", [2, 20])
def test_lof_scores_new_rows_as_scikit_learn_does(width):
    old, new = np.split(np.random.default_rng(0).standard_t(3, size=(300, width)), [250])
    assert_allclose(
        LOF().fit(old).score_samples(new), LocalOutlierFactor(novelty=True).fit(old).score_samples(new)
    )


@pytest.mark.parametrize("make", [LOF, lambda **settings: IsolationForest(20, random_state=0, **settings)])
def test_a_new_row_is_scored_in_its_class_or_else_in_the_one_that_it_fits(make):
    labels = np.repeat([0, 2], 100)
    X = np.random.default_rng(0).normal(size=(200, 2)) + 10 * labels[:, None]
    detector = make(per_class=True).fit_rows(LabelledRows.build(Schema.numeric(2).wrap(X), labels))
    new = LabelledRows.build(Schema.numeric(2).wrap(np.full((4, 2), 20.0)), np.array([0, 2, 1, -1]))
    inside = [-make().fit(X[labels == label]).score_samples([[20, 20]])[0] for label in (0, 2)]
    scores = detector.score_rows(new)
    assert inside[0] > inside[1]
    assert_allclose(scores.score, [inside[0], inside[1], inside[1], inside[1]])
    assert scores.rival.tolist() == [-1, -1, 2, 2]


@pytest.mark.parametrize("detector", ["lof", "iforest"])
@pytest.mark.parametrize("target", ["size", None])
def test_a_table_without_classes_is_scored_whole_and_refuses_per_class(detector, target):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)), columns=["a", "b", "size"])
    frame.loc[7, ["a", "b"]] = 6
    rows = outsift.find_outliers(frame, target, detector=detector)
    assert rows["score"].argmax() == 7
    assert rows["suggested_label"].isna().all()
    with pytest.raises(InputError, match=r"per_class.*classes"):
        outsift.find_outliers(frame, target, detector=detector, per_class=True)
