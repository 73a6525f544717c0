import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_digits, make_blobs
from sklearn.metrics import average_precision_score
from sklearn.utils.estimator_checks import check_estimator

from outsift.config.table import ColumnOptions
from outsift.data.columns.roles import infer_dataset
from outsift.data.encoding import FeatureMatrix
from outsift.data.labelled_rows import LabelledRows
from outsift.data.sources import load_table
from outsift.detectors import RFOEX, Consensus
from outsift.errors import InputError
from outsift.evaluation.noise import inject_noise


def separable(sizes, gap=6, seed=0, d=8):
    """Gaussian classes of these sizes, whose centres lie `gap` deviations apart."""
    centres = np.eye(len(sizes), max(d, len(sizes))) * gap / np.sqrt(2)
    return make_blobs(list(sizes), centers=centres, random_state=seed)


def flipped(X, truth, kind="uniform", rate=0.05, seed=0):
    return inject_noise(FeatureMatrix.of(pd.DataFrame(X)), truth, kind, rate, np.random.default_rng(seed))


def fit(X, y, groups=None):
    return Consensus(random_state=0).fit(X, y, groups)


def assert_finds(found, wrong, at_least=0.9):
    flagged = found.p_wrong_ > 0.5
    assert flagged[wrong].mean() >= at_least
    assert wrong[flagged].mean() >= at_least


def test_scikit_learns_checks():
    expected = dict.fromkeys(["check_outliers_fit_predict", "check_outliers_train"], "it passes no labels")
    results = check_estimator(Consensus(), expected_failed_checks=expected, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30


@pytest.mark.parametrize("sizes", [(400, 400), (650, 150), (200, 200, 200, 200)], ids=str)
@pytest.mark.parametrize(
    ("kind", "rate"), [("uniform", 0.04), ("uniform", 0.2), ("pair", 0.1), ("one-way", 0.3)]
)
def test_planted_noise_is_found_counted_and_mended(sizes, kind, rate):
    X, truth = separable(sizes)
    labels = flipped(X, truth, kind, rate)
    found, wrong = fit(X, labels), labels != truth
    assert_finds(found, wrong, 0.8)
    assert found.p_wrong_.sum() == pytest.approx(wrong.sum(), rel=0.25)
    given = found.suggested_index_ >= 0
    assert given[wrong].mean() > 0.5
    assert (found.suggested_index_ == truth)[given].mean() > 0.9
    shares = pd.crosstab(truth, labels, normalize="index").to_numpy()
    assert found.flip_matrix_ == pytest.approx(shares, abs=0.07)


@pytest.mark.parametrize("minority", [0.5, 0.2, 0.05])
@pytest.mark.parametrize(("n", "d"), [(600, 10), (600, 2), (200, 30), (100, 1000)])
def test_random_labels_are_not_noise(minority, n, d):
    rng = np.random.default_rng([n, d])
    found = fit(rng.normal(size=(n, d)), rng.random(n) < minority)
    assert found.p_wrong_.max() < 0.5
    assert not found.ambiguous_.any()


def test_a_class_that_the_features_say_nothing_about_is_kept_while_the_rest_is_checked():
    X, truth = separable((300, 300, 300))
    labels = flipped(X, truth)
    wrong, unrelated = labels != truth, np.arange(900) % 12 == 0
    found = fit(X, np.where(unrelated, 3, labels))
    assert found.p_wrong_[unrelated].max() < 0.5
    assert (found.p_wrong_[wrong & ~unrelated] > 0.5).mean() > 0.9


@pytest.mark.parametrize("share", [0.5, 0.15])
def test_overlap_is_ambiguous_and_not_wrong(share):
    X, labels = separable((int(2000 * (1 - share)), int(2000 * share)), gap=1.7)
    found = fit(X, labels)
    assert (found.p_wrong_ > 0.5).mean() < 0.01
    on_the_wrong_side = (X[:, 1] - X[:, 0] > np.log((1 - share) / share) * np.sqrt(2) / 1.7) != labels
    assert 0.02 < found.ambiguous_.mean() < on_the_wrong_side.mean()
    assert on_the_wrong_side[found.ambiguous_].mean() > 0.85
    assert found.p_wrong_[found.ambiguous_].max() <= 0.5


def test_clean_separable_classes_get_no_flags_but_a_full_ranking():
    X, labels = separable((200, 200, 200), gap=12)
    found = Consensus(random_state=0)
    assert (found.fit_predict(X, labels) == 1).all()
    assert found.p_wrong_.sum() < 0.5
    assert not found.ambiguous_.any()
    assert len(set(found.outlier_scores_)) == 600
    assert set(found.suggested_labels_) == {None}


@pytest.mark.parametrize("load", [load_breast_cancer, load_digits])
def test_it_ranks_real_tables_better_than_the_forest_alone(load):
    X, truth = load(return_X_y=True)
    labels = flipped(X, truth, "pair", 0.1)
    ours, forest = (
        average_precision_score(labels != truth, detector.fit(X, labels).outlier_scores_)
        for detector in (Consensus(random_state=0), RFOEX("leaf", random_state=0))
    )
    assert ours > max(forest, 0.92)


@pytest.mark.parametrize("size", [1, 2, 3, 9])
@pytest.mark.parametrize("apart", [True, False])
def test_a_tiny_class_is_kept_and_the_rest_is_checked(size, apart):
    X, truth = separable((50, 50, size), gap=8)
    tiny = truth == 2
    if not apart:
        X[tiny] = separable((size, 1), gap=8, seed=1)[0][:size]
    labels = truth.copy()
    wrong = np.flatnonzero(~tiny)[:5]
    labels[wrong] = 1 - truth[wrong]
    found = fit(X, labels)
    assert found.p_wrong_[tiny].max() < 0.5
    assert (found.p_wrong_[wrong] > 0.5).all()


def test_a_hundred_and_twenty_classes():
    X, truth = make_blobs(2400, 10, centers=120, random_state=0)
    labels = flipped(X, truth)
    assert_finds(fit(X, labels), labels != truth)


def test_a_table_too_large_for_one_kernel():
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, (12_000, 4))
    truth = (np.sin(2 * X[:, 0]) * np.sin(2 * X[:, 1]) > 0).astype(int)
    labels = flipped(X, truth)
    assert_finds(fit(X, labels), labels != truth, 0.85)


def test_a_column_of_a_thousand_categories_can_be_the_only_evidence():
    levels = np.random.default_rng(0).permutation(np.arange(12_000) % 1000)
    X = pd.DataFrame({"shop": levels.astype(str), "noise": np.arange(12_000) * 0.618 % 1})
    labels = flipped(X[["noise"]], levels % 2)
    assert_finds(fit(X, labels), labels != levels % 2)


@pytest.mark.parametrize("how", ["groups", "copies"])
def test_rows_that_are_wrong_together_do_not_vouch_for_each_other(how):
    X, truth = separable((120, 120))
    labels = flipped(X, truth, rate=0.08)
    patients = np.repeat(np.arange(240), 6)
    visits = X[patients] + (how == "groups") * np.random.default_rng(0).normal(0, 0.02, (1440, 8))
    names = np.char.add("P", patients.astype(str)) if how == "groups" else None
    assert_finds(fit(visits, labels[patients], names), (labels != truth)[patients])


def test_labels_drawn_at_random_per_group_are_not_noise():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(60), 15)
    X = rng.normal(size=(60, 5))[patients] + rng.normal(0, 0.1, (900, 5))
    assert fit(X, (rng.random(60) < 0.3)[patients], patients).p_wrong_.max() < 0.5


@pytest.mark.parametrize("n_groups", [1, 2, 3])
def test_few_groups(n_groups):
    X, truth = separable((300, 300))
    labels = flipped(X, truth)
    found = fit(X, labels, np.arange(600) % n_groups)
    if n_groups == 1:
        assert found.p_wrong_.max() < 0.5
    else:
        assert_finds(found, labels != truth)


@pytest.mark.parametrize(("width", "rate"), [(3, 0.05), (7, 0.05), (3, 0), (7, 0)])
def test_few_patterns_with_many_repeats(width, rate):
    X = np.random.default_rng(0).integers(2, size=(2000, width))
    truth = X.sum(axis=1) % 2  # parity: no pattern can be predicted from the others
    labels = flipped(X, truth, rate=rate)
    assert ((fit(X, labels).p_wrong_ > 0.5) == (labels != truth)).mean() > 0.995


def test_equal_rows_with_one_label_are_not_thereby_wrong_and_of_a_conflict_the_wrong_one_is():
    X, truth = separable((200, 200))
    X, labels = np.vstack([X, X[:30]]), np.concatenate([truth, truth[:20], 1 - truth[20:30]])
    assert np.flatnonzero(fit(X, labels).p_wrong_ > 0.5).tolist() == list(range(420, 430))


def test_gaps_text_dates_wild_cells_and_constant_columns():
    points, truth = separable((200, 200))
    rng = np.random.default_rng(0)
    X = pd.DataFrame(np.where(rng.random(points.shape) < 0.03, np.nan, points)).add_prefix("x")
    X.loc[:3, "x0"] = [np.inf, -np.inf, 1e300, -1e300]
    X = X.assign(empty=np.nan, same=7, word="a", note=np.arange(400).astype(str), flag=truth == 1)
    X["day"] = pd.date_range("2020", periods=400)
    labels, whole = flipped(points, truth), X.filter(like="x").notna().all(axis=1).to_numpy()
    found = fit(X.set_axis(rng.permutation(400)), np.array(["no", "yes"])[labels])
    assert_finds(found, labels != truth)
    assert set(found.suggested_labels_[(labels == 0) & (truth == 1) & whole]) == {"yes"}


@given(st.integers(2, 40), st.integers(1, 4), st.integers(2, 6), st.integers(0, 3), st.integers(0, 999))
def test_any_small_table_gets_a_coherent_answer(n, d, n_classes, n_values, seed):
    rng = np.random.default_rng(seed)
    X = rng.choice([np.nan, 0.0, 1.0, 1e9][: n_values + 1], (n, d))
    labels = np.concatenate([[0, 1], rng.integers(n_classes, size=n - 2)])
    found = fit(X, labels, rng.integers(n, size=n) if seed % 2 else None)
    assert np.isfinite(found.outlier_scores_).all()
    assert ((found.p_wrong_ >= 0) & (found.p_wrong_ <= 1)).all()
    assert (found.classes_[found.rival_index_] != labels).all()
    assert found.flip_matrix_.sum(axis=1) == pytest.approx(1)


def test_the_seed_alone_decides_the_result():
    X, truth = separable((1300, 1300), gap=3)
    with ThreadPoolExecutor(3) as pool:
        fits = list(pool.map(lambda jobs: Consensus(random_state=5, n_jobs=jobs).fit(X, truth), [1, 2, 3]))
    for other in (*fits[1:], pickle.loads(pickle.dumps(fits[0]))):
        assert (other.outlier_scores_ == fits[0].outlier_scores_).all()
    assert sum(fits[0].member_weights_.values()) == pytest.approx(1)


def test_fit_predict_cuts_at_one_half_or_at_a_given_rate():
    X, truth = separable((150, 150), gap=9)
    labels = flipped(X, truth)
    found = Consensus(random_state=0)
    assert ((found.fit_predict(X, labels) == -1) == (found.p_wrong_ > 0.5)).all()
    assert_finds(found, labels != truth)
    assert (Consensus(contamination=0.1).fit_predict(X, labels) == -1).sum() == 30


@pytest.mark.parametrize(
    ("labels", "groups", "message"),
    [(["a"] * 4, None, "one class"), ([0, 1, 0, 1], [1, 2], "one group per row")],
)
def test_bad_input_is_named(labels, groups, message):
    with pytest.raises(InputError, match=message):
        fit(np.eye(4), labels, groups)


def test_the_clinic_export(shared):
    table = load_table(str(shared / "cases" / "clinic_export.csv"))
    dataset = infer_dataset(table.frame, ColumnOptions(target="label"))
    rows = dataset.labelled
    found = fit(dataset.features.iloc[rows], dataset.labels[rows], dataset.groups[rows])
    fault = pd.read_csv(shared / "cases" / "clinic_export_truth.csv").fault.fillna("").to_numpy()[rows]
    wrong, flagged = np.isin(fault, ["row_flip", "patient_flip", "dup_conflict"]), found.p_wrong_ > 0.5
    assert wrong.sum() == 64
    assert flagged[wrong].sum() >= 45
    assert flagged[fault == "patient_flip"].sum() >= 12
    assert wrong[flagged].mean() >= 0.75


@pytest.mark.parametrize("name", ["adult", "bank-marketing", "diabetes", "pc1"])
def test_untouched_tables_keep_their_minority_and_their_overlap(shared, name):
    frame = load_table(str(next((shared / "data").rglob(f"{name}.arff")))).frame
    frame = frame.sample(min(len(frame), 8000), random_state=0)
    flagged = pd.Series(fit(frame.iloc[:, :-1], frame.iloc[:, -1]).p_wrong_ > 0.5)
    assert flagged.groupby(frame.iloc[:, -1].to_numpy()).mean().max() < 0.03


def test_a_few_large_sites_with_different_class_shares_are_still_checked():
    X, truth = separable((800, 800))
    sites = np.random.default_rng(0).integers(3, size=1600) + truth * np.arange(1600) % 2 + truth
    labels = flipped(X, truth)
    assert_finds(fit(X, labels, sites), labels != truth)


@pytest.mark.parametrize("n_gaps", [1, 12, 60])
@pytest.mark.parametrize("seed", range(3))
def test_a_gap_in_the_deciding_column_condemns_no_label(n_gaps, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 10, size=(400, 4))
    y = (X[:, 0] < 3.5) ^ (np.arange(400) >= 380)
    X[:n_gaps, 0] = np.nan
    flagged = Consensus(random_state=0).fit(X, y).p_wrong_ > 0.5
    assert not flagged[:n_gaps].any()
    assert flagged[380:].sum() >= 15


def test_a_gap_that_goes_with_a_class_is_evidence():
    truth = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, 3))
    X[truth == 1, 0] = np.nan
    flagged = Consensus(random_state=0).fit(X, truth ^ (np.arange(400) < 16)).p_wrong_ > 0.5
    assert np.flatnonzero(flagged).tolist() == list(range(16))


def test_a_row_that_its_group_outvotes_is_found_where_the_features_alone_fall_short():
    X, truth = separable((600, 600), gap=2)
    order = np.argsort(truth, kind="stable")
    X, truth, wrong = X[order], truth[order], np.arange(1200) % 16 == 0
    alone, grouped = (
        fit(X, truth ^ wrong, groups).outlier_scores_ for groups in (None, np.arange(1200) // 4)
    )
    assert average_precision_score(wrong, grouped) > average_precision_score(wrong, alone) + 0.1


def test_hundreds_of_classes_are_ranked_in_little_memory():
    rng = np.random.default_rng(0)
    truth, wrong = np.arange(3100) % 510, rng.random(3100) < 0.05
    X = 6 * rng.normal(size=(510, 8))[truth] + rng.normal(size=(3100, 8))
    tracemalloc.start()
    found = fit(X, np.where(wrong, rng.integers(510, size=3100), truth))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert average_precision_score(wrong, found.outlier_scores_) > 0.9
    assert peak < 150 * 3100 * 510


def test_the_prior_alone_condemns_no_weakly_predicted_minority():
    """On these true labels, a fit that believed its own flip rates would call many rare ones wrong."""
    lost = []
    for seed in range(12):
        X, labels = separable((240, 60), gap=1, seed=seed, d=3)
        lost.append((fit(X, labels).p_wrong_ > 0.5)[labels == 1].sum())
    assert sum(lost) <= 12


def test_a_rare_outcome_that_is_hardly_ever_the_likeliest_is_not_taken_for_flips(shared):
    frame = pd.read_csv(shared / "data/outcomes/taxi.csv")
    rare = frame["outcome"] == "no"
    assert (fit(frame.drop(columns="outcome"), rare).p_wrong_[rare] > 0.5).mean() < 0.15


def test_new_rows_are_scored_on_the_scale_of_the_fitted_ones():
    X, truth = separable([300, 300, 300], gap=4)
    labels, coded = flipped(X, truth), FeatureMatrix.of(pd.DataFrame(X))
    labels[[-2, -1]] = -1, 3  # a blank, and a class that the fit never sees
    rows, wrong = LabelledRows.build(coded, labels), labels != truth
    detector = Consensus(random_state=0).fit_rows(rows.take(np.arange(500)))
    own, new = detector.own_scores(), detector.score_rows(rows.take(np.arange(500, 900)))
    assert average_precision_score(wrong[500:-2], new.p_wrong[:-2]) > 0.85
    assert np.median(new.score) == pytest.approx(np.median(own.score), abs=1)
    assert np.isnan(new.p_wrong[-2:]).all()
    assert new.suggested[-2:].tolist() == truth[-2:].tolist()
    assert new.score[-2] < np.median(own.score) < new.score[-1]
