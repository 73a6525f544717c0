from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import average_precision_score

import outsift
from outsift.data.encoding import FeatureMatrix
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors import NumberConsensus
from outsift.detectors.residuals.noise import Belief
from outsift.targets import Numbers


def flats(n=600, seed=0):
    """Skewed prices, which scatter more in one district."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "area": rng.lognormal(4.2, 0.4, n).round(1),
            "age": rng.integers(0, 80, n),
            "district": rng.choice(["port", "hill", "centre"], n),
        }
    )
    rate = frame["district"].map({"port": 20, "hill": 30, "centre": 45}) * (1.3 - frame["age"] / 200)
    scatter = np.where(frame["district"] == "centre", 0.2, 0.05)
    return frame, np.array((frame["area"] * rate * rng.lognormal(0, scatter)).round())


def fitted(X, y, groups=None):
    return NumberConsensus(random_state=0).fit(X, y, groups)


def test_slips_are_found_and_undone():
    X, true = flats()
    y = true.copy()
    y[:21] *= np.tile([10, 0.1, 100, 0.01, 1000, 0.001, -1], 3)
    y[21:25] = -999
    found = fitted(X, y)
    assert found.shows_errors_
    assert (found.p_wrong_[:25] > 0.5).all()
    assert (found.p_wrong_[25:] > 0.5).sum() <= 2
    np.testing.assert_array_equal(found.suggested_[:21], true[:21])
    np.testing.assert_allclose(found.suggested_[21:25], true[21:25], rtol=0.5)


def test_the_usual_range_follows_each_rows_own_spread():
    X, y = flats(1000)
    low, high = fitted(X, y).usual_.T
    centre = (X["district"] == "centre").to_numpy()
    for some in (centre, ~centre):
        assert 0.9 < ((low <= y) & (y <= high))[some].mean() < 0.99
    assert np.median((high / low - 1)[centre]) > 2 * np.median((high / low - 1)[~centre])


def test_other_rows_values_are_evidence_but_exceptions_to_one_side_are_not():
    X, true = flats(1200)
    drawn, wrong = np.random.default_rng(1).permutation(true), np.arange(1200) < 120
    found = fitted(X, np.where(wrong, drawn, true))
    assert found.shows_errors_
    assert average_precision_score(wrong, found.outlier_scores_) > 0.7
    assert not fitted(X, np.where(wrong, np.maximum(drawn, true), true)).shows_errors_


TRUE_TARGETS = {
    "long tail": lambda y, rng: y * (1 + rng.pareto(1.5, len(y))),
    "capped": lambda y, rng: np.minimum(y, np.quantile(y, 0.85)),
    "capped at nines": lambda y, rng: np.where(y > np.quantile(y, 0.96), 99_999, y),
    "counts": lambda y, rng: rng.poisson(y / 800),
    "mostly zero": lambda y, rng: y * (rng.random(len(y)) < 0.1),
    "round amounts": lambda y, rng: np.where(
        rng.random(len(y)) < 0.1, rng.choice([10, 1000], len(y)), rng.lognormal(4.6, 0.5, len(y)).round(-1)
    ),
    "both signs": lambda y, rng: y - np.median(y),
}


@pytest.mark.parametrize("name", TRUE_TARGETS)
def test_true_values_show_no_errors(name):
    X, y = flats()
    found = fitted(X, TRUE_TARGETS[name](y, np.random.default_rng(1)))
    assert not found.shows_errors_
    assert (found.p_wrong_ > 0.5).mean() <= (0.03 if name == "long tail" else 0.01)


def test_a_small_kind_of_row_with_tenfold_values_is_learnt():
    X, y = flats()
    X.loc[:14, "district"], y[:15] = "castle", X["area"][:15] * 330
    found = fitted(X, y)
    assert not found.shows_errors_
    assert (found.p_wrong_[:15] < 0.5).all()


def test_a_random_target_is_weak():
    X, y = flats()
    found = fitted(X, np.random.default_rng(1).permutation(y))
    assert found.weak_ and not found.shows_errors_
    assert not fitted(X, y).weak_


def test_the_rows_of_a_group_do_not_vouch_for_each_other():
    X, y = flats()
    building = np.maximum(np.arange(len(y)), 19)
    X["lift"], y[:20] = 1.0 * (building == 19), 3 * y[:20]
    assert (fitted(X, y).p_wrong_[:20] > 0.5).mean() < 0.2
    assert (fitted(X, y, building).p_wrong_[:20] > 0.5).mean() > 0.6


def test_a_column_that_repeats_early_errors_hides_none_and_exposes_later_ones():
    X, y = flats()
    y[:12] *= 10
    X["with_tax"] = (1.2 * y).round()
    y[12:24] *= 1.5
    found = fitted(X, y)
    assert found.shows_errors_
    assert (found.p_wrong_[:24] > 0.5).all()


def test_new_rows_are_judged_as_the_fitted_ones_are():
    X, y = flats(900)
    rows = LabelledRows.build(FeatureMatrix.of(X), y, target=Numbers())
    found, values = NumberConsensus(random_state=0).fit_rows(rows.take(np.arange(600))), y[600:].copy()
    values[:3] = 100 * values[0], -9999, np.nan
    new = found.score_rows(replace(rows.take(np.arange(600, 900)), labels=values))
    assert (new.p_wrong[:2] > 0.9).all() and np.isnan(new.p_wrong[2])
    assert new.suggested[0] == y[600]
    assert new.suggested[2] == pytest.approx(y[602], rel=0.4)
    assert np.median(new.score[3:]) == pytest.approx(np.median(found.outlier_scores_), abs=0.4)


def test_honest_predictions_help_and_those_made_on_training_rows_are_left_out():
    X, true = flats()
    y, wrong = true.copy(), np.arange(len(true)) < 30
    y[:8] *= 10
    y[8:30] *= 1.25

    def audited(predicted):
        table = X.assign(y=y, model=predicted)
        result = outsift.audit(table, "y", predictions=["model"], evaluate=False)
        return average_precision_score(wrong, result.rows["score"]), " ".join(result.notes)

    precision, notes = audited(
        np.where(np.arange(600) == 50, np.nan, true * np.random.default_rng(1).normal(1, 0.02, 600))
    )
    assert precision > 0.95 and "left out" not in notes
    numbers = pd.get_dummies(X)
    precision, notes = audited(ExtraTreesRegressor(5, random_state=0).fit(numbers, y).predict(numbers))
    assert precision > 0.4 and "left out" in notes


def test_the_density_of_a_multiple_is_that_of_the_multiplied_value():
    X, y = flats(200)
    noise = fitted(X, y)._views.whole.noise
    belief = Belief(np.array([0.3]), np.array([0.2]), np.zeros((1, 0)))

    def density(value):
        at = np.array([value])
        return (noise.if_multiplied(belief, at, np.array([10.0]))[0] * noise.scale.slope(at))[0]

    ends = 10 * noise.scale.back(np.array([0.1, 0.7]))
    expected = stats.t.cdf(2, noise.freedom) - stats.t.cdf(-1, noise.freedom)
    assert integrate.quad(density, *ends)[0] == pytest.approx(expected)


@settings(max_examples=25)
@given(st.lists(st.floats(-1e100, 1e100) | st.sampled_from([0, 1, 99, -999]), min_size=1, max_size=40))
def test_any_numbers_get_finite_scores_and_an_ordered_range(values):
    found = fitted(np.random.default_rng(0).normal(size=(len(values), 2)), values)
    low, high = found.usual_.T
    assert np.isfinite(found.outlier_scores_).all()
    assert ((found.p_wrong_ >= 0) & (found.p_wrong_ <= 1)).all()
    assert ((low <= found.expected_) & (found.expected_ <= high)).all()


def test_neither_the_unit_nor_the_threads_change_the_chances():
    X, y = flats(300)
    y[:6] *= 10
    threaded = NumberConsensus(random_state=0, n_jobs=2).fit(X, y)
    serial = NumberConsensus(random_state=0, n_jobs=1).fit(X, y * 1024)
    np.testing.assert_allclose(threaded.p_wrong_, serial.p_wrong_, atol=0.01)


def pay(n, hourly_share, seed):
    """Yearly pay, but for some rows that say that theirs is by the hour. One value in thirty has slipped tenfold."""
    rng = np.random.default_rng(seed)
    level, hourly, slipped = rng.integers(1, 6, n), rng.random(n) < hourly_share, rng.random(n) < 0.03
    yearly = np.exp(10.3 + 0.25 * level + rng.normal(0, 0.18, n)).round(-2)
    given = np.where(hourly, (yearly / 2080).round(2), yearly) * np.where(
        slipped, rng.choice([0.1, 10], n), 1
    )
    columns = {"level": level, "years": rng.gamma(3, 2, n).round(1), "per": np.where(hourly, "hour", "year")}
    return pd.DataFrame(columns | {"pay": given}), slipped


@pytest.mark.parametrize(("n", "hourly_share"), [(400, 0.03), (400, 0.15), (3000, 0.005), (3000, 0.15)])
def test_values_in_a_unit_that_a_column_states_stay_while_slips_go(n, hourly_share):
    frame, slipped = pay(n, hourly_share, seed=0)
    removed = outsift.find_outliers(frame, "pay")["removed"]
    assert not removed[~slipped].any()
    assert removed[slipped & (frame["per"] == "year")].mean() > 0.9


def test_a_few_rows_of_another_kind_get_a_note_and_stay_in_a_batch_too():
    result = outsift.audit(pay(3000, 0.004, seed=1)[0], "pay", evaluate=False, labels="judged")
    assert any("share one value of 'per'" in note for note in result.notes)
    batch, slipped = pay(300, 0.08, seed=2)
    removed = result.check(batch).rows["removed"]
    assert removed[slipped].any() and not removed[~slipped].any()
