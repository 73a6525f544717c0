import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.no_label_cases import CLEAN, PLANTED, clean, planted
from outsift.data.encoding import Schema
from outsift.detectors.oddness import Oddness
from outsift.detectors.oddness.fence import fence
from outsift.detectors.oddness.relations import Relations
from outsift.detectors.oddness.rows import Rows


def fitted(table):
    return Oddness(random_state=0).fit(table)


@pytest.mark.parametrize("name", CLEAN)
def test_a_clean_table_is_left_alone(name):
    assert fitted(clean(name, 1500, 6, seed=0)).own_scores().odd.mean() < 0.005


@pytest.mark.parametrize("name", PLANTED)
def test_plainly_wrong_rows_stand_out(name):
    frame, wrong = planted(name, 1500, 6, seed=0)
    scores = fitted(frame).own_scores()
    assert scores.odd[wrong].mean() >= 0.9
    assert scores.odd[~wrong].mean() < 0.005
    assert scores.score[scores.odd].min() > scores.score[~scores.odd].max()


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("wild cell", {0}),
        ("slip of unit", {0}),
        ("broken relation", {0, 1}),
        ("impossible pair of levels", {0, 1}),
    ],
)
def test_the_wrong_cell_scores_highest(name, columns):
    frame, wrong = planted(name, 1000, 6, seed=1)
    assert set(fitted(frame).cell_scores(frame[wrong]).argmax(axis=1)) <= columns


def test_a_share_overrides_the_choice():
    frame = clean("Gaussian", 200, 3, seed=0)
    assert (Oddness().fit_predict(frame) < 0).sum() == 0
    assert (Oddness(contamination=0.1).fit_predict(frame) < 0).sum() == 20


@pytest.mark.parametrize(("n", "d"), [(600, 5), (150, 100), (150, 500)])
def test_new_rows_are_on_the_scale_of_the_fitted_ones(n, d):
    frame = clean("correlated", 2 * n, d, seed=0)
    detector, new = fitted(frame[:n]), frame[n:].copy()
    assert -np.median(detector.score_samples(new)) == pytest.approx(0.5, abs=0.02)
    new.iloc[0, 1] = 1000
    odd = detector.predict(new) < 0
    assert odd[0]
    assert odd[1:].mean() < 0.01


def test_a_gap_neither_makes_a_row_odd_nor_hides_a_wrong_cell():
    frame, wrong = planted("broken relation", 1000, 4, seed=0)
    frame.loc[frame["x0"].abs() > 2, "x1"] = np.nan
    frame.loc[::2, "x2"] = frame.loc[500] = np.nan
    assert_array_equal(fitted(frame).own_scores().odd, wrong)


def test_the_unit_of_a_column_does_not_matter():
    frame = clean("skewed", 300, 3, seed=0)
    assert_allclose(
        fitted(frame * [1e-6, -1, 1e9] + [0, 50, 0]).outlier_scores_, fitted(frame).outlier_scores_
    )


def test_a_long_table_is_judged_beyond_its_sample():
    frame = clean("Gaussian", 30_000, 2, seed=0)
    frame.loc[::3000, "x0"] = 12
    odd = fitted(frame).own_scores().odd
    assert odd[::3000].all()
    assert odd.sum() < 20


CELLS = st.sampled_from([0.0, 1.0, 2.5, -1e300, 1e-300, np.inf, np.nan])


@settings(max_examples=15)
@given(st.lists(st.tuples(CELLS, CELLS, st.sampled_from(["a", "b", None])), min_size=2, max_size=30))
def test_any_table_gets_finite_scores_that_equal_rows_share(rows):
    frame = pd.DataFrame(rows, columns=["p", "q", "r"])
    detector = fitted(frame)
    scores = pd.Series(detector.outlier_scores_)
    assert scores.between(0, 2).all()
    assert np.isfinite(detector.cell_scores(frame)).all()
    assert_allclose(scores.groupby(list(map(str, rows))).transform("first"), scores, atol=1e-6)


def test_misses_and_fillings_are_those_of_least_squares():
    points = clean("correlated", 20_000, 4, seed=0).to_numpy()
    rows, everything = Rows.of(Schema.numeric(4).wrap(points)), np.ones(len(points), dtype=bool)
    relations = Relations.unrelated(points, np.ones(4, dtype=bool)).refit(points, points, rows, everything)

    def predicted(columns):
        design = np.column_stack([points[:, columns], everything])
        return design @ np.linalg.lstsq(design, points[:, 0])[0]

    assert_allclose(
        relations.misfit(points, rows).misses[:, 0], points[:, 0] - predicted([1, 2, 3]), atol=0.03
    )
    holed = points * [np.nan, np.nan, 1, 1]
    assert_allclose(relations.misfit(holed, rows).filled[:, 0], predicted([2, 3]), atol=0.03)


def test_a_fence_stands_in_the_gap_or_else_past_the_end():
    smooth = -np.log(np.linspace(0.001, 1, 1000))
    assert fence(smooth, 0.03, 0) > smooth.max()
    assert smooth.max() < fence(np.r_[smooth, [15] * 10], 0.03, 0) < 15
    assert fence(np.r_[smooth, [15] * 100], 0.03, 0) > 15


def test_scikit_learns_checks():
    results = check_estimator(Oddness(contamination=0.1), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30


def test_real_anomalies_rank_high(shared):
    figures = []
    for path in sorted((shared / "data" / "anomalies").rglob("*.npz")):
        with np.load(path) as data:
            rows = np.random.default_rng(0).permutation(len(data["y"]))[:3000]
            y, scores = data["y"][rows], fitted(data["X"][rows]).outlier_scores_
        figures.append([roc_auc_score(y, scores), average_precision_score(y, scores)])
    assert len(figures) == 24
    assert (np.mean(figures, axis=0) >= [0.80, 0.52]).all()
