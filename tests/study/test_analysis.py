"""The tables, from made-up accuracies whose answers are known."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from outsift.config import StudyConfig
from outsift.detectors.rfoex.factors import Factors
from outsift.study.analysis import analyse
from outsift.study.grid import DETECTION
from outsift.study.influence import influence
from outsift.study.ranking import inseparable, rank_methods
from outsift.study.regression import best_gains, regressed_weightings, weight_regression

ELEVEN = ["101", "100", "001", "102", "201", "103", "301", "104", "401", "203", "302"]
CONFIG = StudyConfig(detectors=["rfoex"], rates=["1%", "5%"], classifiers=["j48", "smo"], folds=3)


def made_up(accuracy, datasets="abcd", config=CONFIG):
    """The folds' rows, where `accuracy(dataset, fold, method, rate, classifier)` gives each."""
    arms = [("none", "", "0%"), *(("random", "", rate) for rate in config.rates)]
    arms += itertools.product(["rfoex"], config.weightings, config.rates)
    rows = [
        (dataset, fold, f"{detector} {weighting}".strip(), rate, classifier, detector, weighting)
        for dataset, fold, (detector, weighting, rate), classifier in itertools.product(
            datasets, range(config.folds), arms, config.classifiers
        )
    ]
    values = [accuracy(*row[:5]) for row in rows]
    frame = pd.DataFrame(
        rows, columns=["dataset", "fold", "method", "rate", "classifier", "detector", "weighting"]
    )
    sizes = {"n_train": 200, "n_test": 100, "n_removed": 2, **dict.fromkeys(DETECTION, np.nan)}
    return frame.assign(noise="none", accuracy=values, balanced_accuracy=values, **sizes)


def tables_of(folds, config=CONFIG):
    return analyse(folds, pd.DataFrame(), config, like_slides=False)


def plane(A, B, C, weighting):
    return A * int(weighting[0]) + B * int(weighting[2]) + C


def test_the_regression_recovers_coefficients_planted_in_the_folds():
    def accuracy(dataset, fold, method, rate, classifier):
        untouched = 0.5 + 0.1 * "abcd".index(dataset) + 0.01 * fold - 0.2 * (classifier == "j48")
        gain = {"none": 0, "random": 0.004}.get(method)
        gain = plane(-0.002, 0.001, 0.02, method[6:]) if gain is None else gain
        return untouched + gain - 0.01 * (rate == "5%")

    tables = tables_of(made_up(accuracy))
    for table, chance in [(tables.regression_all, 0.2), (tables.regression_best_six, 0.4)]:
        assert table["without"].tolist() == list("abcd") and set(table["chosen"]) == {"104"}
        columns = ["A", "B", "C", "r2", "chance_r2", "held_out_r2", "held_out_gain", "random_gain"]
        np.testing.assert_allclose(table[columns], [[-0.002, 0.001, 0.02, 1, chance, 1, 0.022, 0.004]] * 4)


@given(*[st.integers(-50, 50).map(lambda k: k / 1000)] * 3)
def test_the_left_out_dataset_has_no_part_in_its_fit(A, B, C):
    gains = pd.DataFrame({each: [plane(A, B, C, each)] * 3 for each in ELEVEN}).assign(random=0.0)
    gains.loc[0] = np.arange(12.0)
    first = weight_regression(gains).iloc[0]
    np.testing.assert_allclose(first[["A", "B", "C"]].tolist(), [A, B, C], atol=1e-12)
    planes = gains.loc[1, ELEVEN].round(9).to_numpy()
    best = np.flatnonzero(planes == planes.max())
    assert first["chosen"] == (ELEVEN[best[0]] if len(best) == 1 else f"tie of {len(best)}")
    assert (first["held_out_gain"], first["held_out_random_gain"]) == (best.mean(), 11)


def test_a_tie_is_no_choice():
    # Only 001 differs, so the fit slopes towards 401, which gains exactly what nine others do.
    gains = pd.DataFrame([dict.fromkeys([*ELEVEN, "random"], 0.01) | {"001": 0.0}] * 3)
    for best in (None, 6):
        assert set(weight_regression(gains, best)["chosen"]) == {"tie of 10"}


def test_pure_noise_gives_the_chance_r2():
    rng = np.random.default_rng(0)
    fits = pd.concat(
        weight_regression(pd.DataFrame(rng.normal(size=(2, 12)), columns=[*ELEVEN, "random"]))
        for _ in range(100)
    )
    assert fits["r2"].mean() == pytest.approx(fits["chance_r2"].mean(), abs=0.03)


def test_the_control_goes_through_the_same_maximum():
    special = {("none", "0%", "smo"): 0.72, ("random", "5%", "j48"): 0.75, ("rfoex 111", "1%", "smo"): 0.74}
    # A lucky fold is averaged away before the maximum is taken.
    gains = best_gains(made_up(lambda _, fold, *arm: special.get(arm, 0.6 + 0.1 * fold)))
    np.testing.assert_allclose(gains.loc["a", ["random", "rfoex 111", "rfoex 001"]], [0.03, 0.02, -0.02])


def test_which_weightings_are_regressed():
    assert sorted(regressed_weightings(CONFIG.weightings)) == sorted(ELEVEN)
    assert regressed_weightings(["101", "102", "103", "104"]) == []


def test_the_comparison_row_is_that_of_the_slides():
    first = {
        "rfoex 111": [19.16, 82.11, 77.47, 51.2, 57.9, 55.47, 68.98, 75.49, 83.7, 70.69],
        "rfoex 001": [19.2, 82.93, 77.64, 51.58, 59.33, 55.92, 69.8, 75.04, 83.93, 71.1],
    }
    folds = made_up(lambda name, _, method, *__: first.get(method, [50] * 10)[int(name)] / 100, "0123456789")
    tables = tables_of(folds)
    table = tables.weights_1.set_index("dataset")
    assert list(table)[2:] == ["111", "110", "001", "101-multi", "random", "none"]
    assert list(tables.weights_2)[3:-2] == ["111", "001", "102", "103", "104", "112"]
    assert table.loc["comparison with 111", ["111", "001"]].tolist() == pytest.approx([0, 0.4304], abs=0.001)


def test_intervals_are_paired_within_folds_and_then_over_datasets():
    planted = {"a": [0.01, 0.02, 0.06], "b": [0.0, 0.0, 0.03], "c": [0.05, 0.05, 0.05]}

    def accuracy(dataset, fold, method, *_):
        return 0.3 + 0.2 * fold + {"none": 0, "random": -0.01}.get(method, planted[dataset][fold])

    gains = tables_of(made_up(accuracy, "abc")).gains.set_index(["method", "rate", "classifier", "dataset"])
    gains = gains.sort_index().loc["rfoex 111", "all", "all"]
    interval = gains[["accuracy_gain", "accuracy_gain_low", "accuracy_gain_high"]]
    margin = 4.302653 * np.sqrt((1 / 3 + 100 / 200) * 0.0007)
    np.testing.assert_allclose(interval.loc["a"], [0.03, 0.03 - margin, 0.03 + margin], rtol=1e-5)
    over_datasets = stats.ttest_1samp([0.03, 0.01, 0.05], 0).confidence_interval()
    np.testing.assert_allclose(interval.loc["all"], [0.03, *over_datasets])
    assert gains.loc["all", "gain_over_random"] == pytest.approx(0.04)


def test_the_ranking_agrees_with_scipy_and_the_published_critical_value():
    scores = pd.DataFrame(
        np.random.default_rng(0).integers(4, size=(14, 4)) + np.arange(4), columns=list("abcd")
    )
    ranked = rank_methods(scores)
    assert ranked["method"].tolist() == list("dcba") and ranked["mean_rank"].sum() == pytest.approx(10)
    assert ranked["friedman_p"][0] == pytest.approx(stats.friedmanchisquare(*scores.T.to_numpy()).pvalue)
    assert ranked["critical_difference"][0] == pytest.approx(2.569 * np.sqrt(20 / 84), abs=0.001)


def test_bars_join_what_cannot_be_told_apart():
    ranked = pd.DataFrame(
        {"mean_rank": [1, 1.5, 2.4, 2.45, 5], "critical_difference": 1.0, "friedman_p": 0.01}
    )
    assert inseparable(ranked) == [(0, 1), (1, 3)]
    assert inseparable(ranked.assign(friedman_p=0.2)) == [(0, 4)]


def test_equal_accuracies_give_no_winner_and_no_r2():
    tables = tables_of(made_up(lambda *_: 0.7))
    assert set(tables.ranking["mean_rank"]) == {2} and set(tables.ranking["friedman_p"]) == {1}
    assert tables.regression_all["r2"].isna().all()


def test_influence_by_hand():
    found = influence(Factors(np.array([[6.0, 1, 3], *[[-1, 0, 1]] * 19])))
    np.testing.assert_allclose(found["top"], [60, 10, 30])
    np.testing.assert_allclose(found["all"], [50.5, 0.5, 49])
