import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer, load_digits, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from outsift.data.encoding import FeatureMatrix, Schema
from outsift.learners.binning import GAP, Bins
from outsift.learners.forest import RandomForest, RegressionForest
from outsift.learners.forest_growth import CHILD, FEATURE, HIGH, LOW


@pytest.mark.parametrize("load", [load_breast_cancer, load_digits])
def test_as_accurate_as_scikit_learns_forest(load):
    X, y = load(return_X_y=True)
    ours = [RandomForest(random_state=seed).fit(X, y).oob_proba(X).argmax(axis=1) == y for seed in range(3)]
    theirs = [
        RandomForestClassifier(oob_score=True, random_state=seed).fit(X, y).oob_score_ for seed in range(3)
    ]
    assert np.mean(ours) == pytest.approx(np.mean(theirs), abs=0.01)


@given(st.integers(0, 2**32), st.integers(2, 80), st.booleans())
def test_descent_equals_a_plain_walk_and_trees_fit_their_own_rows(seed, n, random_cuts):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"a": rng.permutation(n), "b": rng.choice([0, 1, np.nan], n), "c": rng.choice(list("xyz"), n)}
    )
    labels = rng.integers(3, size=n)
    forest = RandomForest(3, random_cuts=random_cuts, random_state=0).fit(frame, labels)
    binned, leaves = forest.bins_.transform(FeatureMatrix.of(frame)), forest.leaves(frame)
    for tree, row in np.ndindex(leaves.shape):
        nodes, at = forest.trees_.nodes[forest.trees_.starts[tree, 0] :], 0
        while (node := nodes[at])[FEATURE] >= 0:
            at = node[CHILD] + (not node[LOW] <= binned[row, node[FEATURE]] <= node[HIGH])
        assert leaves[tree, row] == at
    assert (forest.classes_[forest.votes(frame)] == labels)[forest.in_bag_].all()


@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=200))
def test_few_values_keep_their_order_and_stay_apart(values):
    X = Schema.numeric(1).wrap(np.array(values)[:, None])
    ranks = pd.Series(values).rank(method="dense").fillna(GAP)
    assert Bins.fit(X).transform(X)[:, 0].tolist() == ranks.tolist()


def test_a_group_never_vouches_for_itself():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 4)
    X, y = rng.normal(size=(100, 3))[groups], rng.integers(2, size=100)[groups]
    alone, together = (
        (RandomForest(random_state=0).fit(X, y, given).oob_proba(X).argmax(axis=1) == y).mean()
        for given in (None, groups)
    )
    assert alone > 0.95
    assert together < 0.65


def test_the_thread_count_changes_nothing():
    X, y = load_digits(return_X_y=True)
    one, two = (RandomForest(25, random_state=3, n_jobs=n).fit(X, y).predict_proba(X) for n in (1, 2))
    assert_array_equal(one, two)
    assert_allclose(one.sum(axis=1), 1)


def test_a_regression_forest_is_as_accurate_as_scikit_learns_even_far_from_zero():
    X, y = make_friedman1(900, noise=1, random_state=0)
    ours = RegressionForest(40, random_state=0).fit(X[:600], y[:600] + 1e9).score(X[600:], y[600:] + 1e9)
    theirs = RandomForestRegressor(40, max_features="sqrt", random_state=0).fit(X[:600], y[:600])
    assert ours == pytest.approx(theirs.score(X[600:], y[600:]), abs=0.03)
