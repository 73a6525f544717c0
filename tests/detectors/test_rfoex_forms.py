"""RF-OEX for numbers and without a label, and its factors for new rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm, rankdata
from sklearn.datasets import make_friedman1

from outsift.detectors import RFOEX
from outsift.detectors.base import ranking
from outsift.detectors.rfoex.factors import joining_factors
from outsift.detectors.rfoex.leaf_sums import alike_sums
from outsift.detectors.rfoex.proximity import Proximities
from outsift.errors import InputError
from tests.reference.rfoex import dense_factors, dense_proximity, dense_soft_factors


@given(st.integers(0, 2**32), st.integers(1, 30), st.integers(1, 30), st.sampled_from([1, 30]))
def test_the_sweeps_equal_the_dense_sums(seed, m, k, n_trees):
    rng = np.random.default_rng(seed)
    signatures = rng.integers(4, size=(n_trees, m + k), dtype=np.int32)
    at = rng.choice([-300, -1, 0, 0.5, 2, 300], m + k)
    dense = n_trees * dense_proximity(signatures) * np.exp(-np.abs(at[:, None] - at))
    sums = alike_sums(signatures[:, :m].copy(), at[:m], signatures[:, m:].copy(), at[m:], 1)
    assert_allclose(sums, dense[m:, :m].sum(axis=1))


def test_the_factors_of_numbers_equal_the_oracle():
    X, y = make_friedman1(150, noise=1, random_state=0)
    y = np.maximum(y.round(), 10) + 0.5  # with ties, and a floor
    detector = RFOEX(n_estimators=40, random_state=0).fit(X, y)
    forest, z = detector.forest_, norm.ppf(rankdata(y) / 151)
    leaves, drawn = forest.leaves(X), forest.in_bag_
    means = np.array([forest.first(t + 1).predict(X) * (t + 1) for t in range(40)])
    out_of_bag = np.ma.array(np.diff(means, axis=0, prepend=0), mask=drawn).mean(axis=0)
    alike = np.exp(-np.abs(z[:, None] - z) / np.abs(z - out_of_bag).mean())
    assert_allclose(detector.factors_, dense_soft_factors(leaves, alike, slice(None)), atol=1e-6)


def test_the_factors_without_a_label_equal_the_oracle():
    X = make_friedman1(100, random_state=0)[0]
    detector = RFOEX(n_estimators=20, random_state=0).fit(X)
    leaves = np.hstack([detector.proximities_.signatures, detector._form.synthetic])
    real = np.arange(200) < 100
    assert_allclose(
        detector.factors_, dense_soft_factors(leaves, 1.0 * np.outer(real, real), real), atol=1e-9
    )


@given(st.integers(0, 2**32), st.sampled_from(["vote", "leaf"]), st.sampled_from([2, 40]))
def test_a_new_row_has_the_factors_that_it_would_have_in_the_table(seed, kind, n_leaves):
    rng = np.random.default_rng(seed)
    signatures, labels = rng.integers(n_leaves, size=(7, 43), dtype=np.int32), np.arange(43) % 3
    known, new = signatures[:, :40].copy(), signatures[:, 40:].copy()
    found = joining_factors(Proximities(known, kind), labels[:40], new, labels[40:], 100, 1).values

    def raw(some):
        same = labels[some, None] == labels[some]
        return len(some) / (dense_proximity(signatures[:, some]) * same).sum(axis=1)

    before = raw(np.arange(40))
    for factors, row in zip(found, range(40, 43), strict=True):
        joined = np.append(np.arange(40), row)
        after, own = raw(joined), before[labels[:40] == labels[row]]
        shares = dense_factors(signatures[:, joined], labels[joined])[-1, 1:] / after.max()
        assert_allclose(factors[1:], shares * before.max(), atol=1e-9)
        assert factors[0] == pytest.approx(
            (after[-1] * 40 / 41 - own.mean()) / np.abs(own - own.mean()).mean()
        )


def test_slips_rank_first_in_a_skewed_target_whatever_its_scale():
    X, y = make_friedman1(600, 5, noise=0.5, random_state=0)
    y, slips = np.exp(y / 5), np.flatnonzero((y > 12) & (y < 17))[:10]
    y[slips] *= np.resize([100, 0.01], 10)
    scores = RFOEX("leaf", random_state=0).fit(X, y).outlier_scores_
    assert sorted(ranking(scores)[:10]) == slips.tolist()
    assert_array_equal(RFOEX("vote", random_state=0).fit(X, np.log(y)).outlier_scores_, scores)


def test_without_a_label_a_wild_value_and_a_broken_relation_rank_high():
    rng = np.random.default_rng(0)
    size = rng.normal(size=500)
    frame = pd.DataFrame(
        {"a": size, "b": size + rng.normal(0, 0.1, 500), "shop": rng.choice(["x", "y", None], 500)}
    )
    frame.loc[3, ["a", "b"]], frame.loc[7, "b"] = (1.5, -1.5), 9
    top = ranking(RFOEX(random_state=0).fit(frame).outlier_scores_)[:5]
    assert top[0] == 7 and 3 in top


def test_whole_numbers_are_classes_unless_the_task_says_otherwise():
    X, y = make_friedman1(60, random_state=0)
    y = y.round(-1)
    assert RFOEX(n_estimators=5).fit(X, y).classes_.tolist() == np.unique(y).tolist()
    assert np.isfinite(RFOEX(n_estimators=5, task="numbers").fit(X, y).own_scores().rival).all()
    with pytest.raises(InputError, match="task is 'regression'"):
        RFOEX(task="regression").fit(X, y)
