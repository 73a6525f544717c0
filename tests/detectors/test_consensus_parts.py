import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_info, threadpool_limits

from outsift.blas import serial_blas
from outsift.data.encoding import FeatureMatrix
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.consensus.additive import ridge_scores
from outsift.detectors.consensus.features import Features
from outsift.detectors.consensus.holdout import Holdout
from outsift.detectors.consensus.kernel_ridge import leave_out, matern
from outsift.detectors.consensus.leaf_votes import forest_members
from outsift.detectors.consensus.lesson import Lesson
from outsift.detectors.consensus.members import fit_members
from outsift.detectors.consensus.outvoted import outvoted_odds
from outsift.detectors.consensus.pooling import Posterior
from outsift.detectors.consensus.sample import Sample
from outsift.learners.forest import RandomForest


def coded(values):
    return FeatureMatrix.of(pd.DataFrame(values))


def units_of(values, labels, groups=None):
    rows = LabelledRows.build(coded(values), np.asarray(labels), groups)
    return Holdout.of(rows.units, rows.labels, np.random.default_rng(0))


def lesson_of(values, labels, groups=None, seed=0):
    X = coded(values)
    return Lesson(X, Features.of(X), labels, units_of(values, labels, groups), np.ones(X.shape[1]), seed, 1)


@settings(max_examples=10)
@given(st.integers(20, 130), st.integers(2, 30), st.integers(0, 99))
def test_leaving_a_unit_out_equals_a_gaussian_process_fitted_without_it(n, n_units, seed):
    rng = np.random.default_rng(seed)
    points, targets, units = rng.normal(size=(n, 3)), rng.normal(size=(n, 2)), rng.integers(n_units, size=n)
    predicted, variance = leave_out(matern(points, points, 0.7) + 0.4 * np.eye(n), targets, units)
    process = GaussianProcessRegressor(Matern(np.sqrt(3) / 0.7) + WhiteKernel(0.4), optimizer=None)
    for unit in set(units):
        held = units == unit
        mean, deviation = process.fit(points[~held], targets[~held]).predict(points[held], return_std=True)
        assert predicted[held] == pytest.approx(mean, abs=1e-6)
        assert variance[held] == pytest.approx(deviation[:, 0] ** 2, abs=1e-6)


def test_ridge_by_subtraction_equals_a_ridge_per_fold():
    rng = np.random.default_rng(0)
    points, labels, folds = rng.normal(size=(200, 5)), rng.integers(3, size=200), rng.integers(10, size=200)
    scores, _ = ridge_scores(lambda rows: points[rows], labels, folds, 4.0, 0, 1)
    prior = np.bincount(labels) / 200
    for held in (folds == fold for fold in range(10)):
        ridge = Ridge(4.0, fit_intercept=False).fit(points[~held], np.eye(3)[labels[~held]] - prior)
        assert scores[held] == pytest.approx(ridge.predict(points[held]) + prior, abs=1e-5)


def test_proximity_votes_equal_those_of_the_dense_out_of_bag_matrix():
    rng = np.random.default_rng(0)
    X, labels, units = coded(rng.normal(size=(90, 4))), rng.integers(3, size=90), np.arange(90) // 2
    forest = RandomForest(100, min_leaf=3, random_state=7).fit(X, labels, units)
    leaves = forest.leaves(X)
    mates = (leaves[:, :, None] == leaves[:, None]) & (units[:, None] != units)
    votes = (mates & ~forest.in_bag_[:, units, None]).sum(axis=0) @ np.eye(3)[labels]
    expected = np.log(votes / votes.sum(axis=1, keepdims=True) + 0.05 / 3)
    assert forest_members(lesson_of(X.values, labels, units, 7))["proximity"].held_out == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize(("n_units", "size", "d"), [(400, 5, 5), (800, 4, 5), (600, 1, 600)])
def test_no_member_can_read_the_label_of_the_unit_that_it_scores(n_units, size, d):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(n_units), size)
    values = rng.normal(size=(n_units, d))[groups] + rng.normal(0, 0.01, (len(groups), d))
    labels = rng.integers(2, size=n_units)[groups]
    for name, member in fit_members(lesson_of(values, labels, groups)).items():
        assert np.corrcoef(member.held_out[:, 1] - member.held_out[:, 0], labels)[0, 1] < 0.15, name


def test_each_member_scores_new_rows_as_it_scores_its_own_held_out():
    """The same rows, once held out among the others, and once new to members that learnt from the others only."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2900, 4))).assign(kind=pd.Categorical(rng.choice([*"abc"], 2900)))
    labels = np.digitize(
        frame[0] + np.abs(frame[1]) + (frame.kind == "b") + rng.normal(0, 0.3, 2900), [0.6, 1.7]
    )
    frame.iloc[::17, 2] = np.nan
    without, among = (fit_members(lesson_of(frame[:n], labels[:n])) for n in (2600, 2900))
    assert len(without) == 8
    for name, member in pickle.loads(pickle.dumps(without)).items():
        new, own = (
            scores - scores.mean(axis=1, keepdims=True)
            for scores in (member.predict(coded(frame[2600:])), among[name].held_out[2600:])
        )
        assert np.corrcoef(new.ravel(), own.ravel())[0, 1] > 0.9, name
        assert new.std() == pytest.approx(own.std(), rel=0.15), name


@pytest.mark.parametrize("sizes", [(30, 20), (25, 20, 15, 2)])
def test_the_gradient_of_the_posterior(sizes):
    rng = np.random.default_rng(0)
    labels, pairs = np.repeat(np.arange(len(sizes)), sizes), ~np.eye(len(sizes), dtype=bool)
    sample = Sample(
        rng.normal(size=(3, len(sizes), len(labels))), labels, rng.uniform(0.3, 1, len(labels)), ~pairs
    )
    posterior = Posterior(sample, pairs, pairs)
    vector = posterior.start(None, None)
    vector += rng.uniform(0, 0.3, len(vector))
    numeric = approx_fprime(vector, lambda at: posterior.cost(at)[0])
    assert posterior.cost(vector)[1] == pytest.approx(numeric, abs=1e-3)


def test_copies_join_groups_and_share_a_fold():
    values = np.arange(100.0)
    values[[10, 50]] = np.nan
    groups = np.arange(100.0) // 2
    groups[-2:] = np.nan
    units = units_of(values, np.arange(100) % 2, groups)
    assert len(set(units.units[[10, 11, 50, 51]])) == len(set(units.folds[[10, 11, 50, 51]])) == 1
    assert len(set(units.units)) == 50


def test_copies_that_would_chain_all_groups_together_do_not():
    units = units_of(np.arange(1, 101) // 2, np.arange(100) % 2, np.arange(100) // 2)
    assert (units.units == np.arange(100) // 2).all()


def test_a_unit_counts_as_one_row_only_if_labels_agree_within_units():
    values, groups = np.arange(80.0), np.arange(80) // 4
    assert units_of(values, groups % 2, groups).weights == pytest.approx(0.25)
    assert units_of(values, np.arange(80) % 2, groups).weights == pytest.approx(1)


def test_the_blas_limit_lasts_until_the_last_caller_leaves_whichever_came_first():
    def elsewhere(work):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(work).result()

    def blas_threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    before = elsewhere(lambda: threadpool_limits(2, "blas"))
    try:
        with ThreadPoolExecutor(1) as worker:
            first = serial_blas()
            worker.submit(first.__enter__).result()
            with serial_blas():
                worker.submit(first.__exit__, None, None, None).result()
                assert blas_threads() == {1}
            assert blas_threads() == {2}
    finally:
        elsewhere(before.restore_original_limits)


def test_a_unit_accuses_its_odd_row_but_never_clears_one():
    units, labels = np.arange(30) // 3, np.zeros(30, dtype=int)
    labels[[0, 3, 6, 7, 8]] = 1  # two odd rows, and a unit that is wrong as a whole
    factors = outvoted_odds(units, labels, 1 - labels, p_wrong=labels.astype(float))
    if_right = 1 / 26
    assert factors[[0, 3]] == pytest.approx(np.sqrt((2 + if_right) / 6 / if_right))
    assert (np.delete(factors, [0, 3]) == 1).all()
    # Where outvoted rows seem no more wrong than others, labels simply vary within units.
    assert (outvoted_odds(units, labels, 1 - labels, np.zeros(30)) == 1).all()
