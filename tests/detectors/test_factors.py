import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification

from outsift.config.values import Weighting
from outsift.detectors import RFOEX
from outsift.detectors.base import ranking
from outsift.detectors.rfoex.factors import Factors, outlier_factors
from outsift.detectors.rfoex.proximity import Proximities
from tests.reference.rfoex import dense_factors, dense_proximity


@st.composite
def forests(draw):
    """Signatures and labels with many ties, equal rows, one-row classes and unused class numbers."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = draw(st.integers(1, 90))
    n_trees = draw(st.sampled_from([1, 2, 7, 63, 64, 65, 100, 255, 256, 300]))
    distinct = rng.integers(draw(st.sampled_from([1, 2, 3, 9, 70])), size=(n_trees, draw(st.integers(1, n))))
    signatures = distinct.take(rng.integers(distinct.shape[1], size=n), axis=1).astype(np.int32)
    labels = rng.integers(draw(st.sampled_from([1, 2, 3, 40])), size=n)
    return Proximities(signatures, draw(st.sampled_from(["vote", "leaf"]))), labels


@settings(max_examples=300)
@given(forests())
def test_the_kernels_equal_the_dense_formulas(forest):
    proximities, labels = forest
    expected = dense_factors(proximities.signatures, labels)
    assert_allclose(outlier_factors(proximities, labels).values, expected, rtol=0, atol=1e-9)
    assert_array_equal(proximities.matrix(), dense_proximity(proximities.signatures))


@given(forests(), st.randoms(use_true_random=False))
def test_row_order_changes_no_factor(forest, random):
    proximities, labels = forest
    order = np.array(random.sample(range(len(labels)), len(labels)))
    shuffled = Proximities(proximities.signatures.take(order, axis=1), proximities.kind)
    assert_array_equal(
        outlier_factors(shuffled, labels[order]).values, outlier_factors(proximities, labels).values[order]
    )


@pytest.mark.parametrize("kind", ["vote", "leaf"])
def test_a_case_worked_by_hand(kind):
    # Row 2 has the label of rows 0 and 1, but one of the two trees puts it with row 3.
    # Σ Prox in class: 2.5, 2.5, 2, 1. raw: 1.6, 1.6, 2, 4. So c = 1.
    # Top(2) is itself, and two places shared by rows 0, 1 and 3 at proximity 1/2.
    signatures = np.array([[0, 0, 0, 1], [0, 0, 1, 1]], dtype=np.int32)
    factors = outlier_factors(Proximities(signatures, kind), np.array([0, 0, 0, 1]))
    assert_allclose(factors.values, [[-0.75, 0, 1 / 6], [-0.75, 0, 1 / 6], [1.5, 2 / 9, 1 / 3], [0, 0, 0]])


def test_weights_and_shares():
    factors = Factors(np.array([[-1.0, 2.0, 5.0], [0.0, 0.0, 0.0]]))
    assert factors.scores(Weighting.parse("103")).tolist() == [14, 0]
    assert factors.scores(Weighting.parse("101-multi")).tolist() == [-5, 0]
    assert factors.shares().tolist() == [[1 / 8, 2 / 8, 5 / 8], [0, 0, 0]]


@pytest.mark.parametrize("kind", ["vote", "leaf"])
def test_estimates_say_so_and_find_the_same_top_rows(kind):
    X, y = make_classification(6000, 8, n_informative=5, n_classes=3, flip_y=0.05, random_state=0)
    exact = RFOEX(kind, n_estimators=40, random_state=0).fit(X, y)
    rough = RFOEX(kind, n_estimators=40, random_state=0, max_exact_rows=1000).fit(X, y)
    assert rough.estimated_ and not exact.estimated_
    assert_array_equal(rough.factors_[:, 0], exact.factors_[:, 0])
    assert len(np.intersect1d(ranking(rough.outlier_scores_)[:60], ranking(exact.outlier_scores_)[:60])) >= 57
