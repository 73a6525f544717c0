"""The setting `labels`: rows go on evidence or on the user's word, and never for being surprising."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine

from outsift import CleanClassifier, OutlierRemover, audit, evaluate_cleaning, find_outliers
from outsift.errors import TooManyFlaggedError
from tests.tables import blobs, one_way_exceptions, outcomes, random_labels


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", [outcomes, one_way_exceptions])
def test_true_outcomes_all_stay_and_the_user_is_asked(make, seed):
    result = audit(make(seed), "label", evaluate=False, fail_above="5%")
    assert not result.rows["removed"].any() and "wrong_label" not in set(result.rows["kind"])
    assert result.summary.labels == "auto"
    assert "labels='judged'" in result.notes[0] and "labels='observed'" in result.notes[0]


def test_the_users_word_removes_just_the_rows_that_were_offered():
    frame = one_way_exceptions()
    asked, told = (audit(frame, "label", evaluate=False, labels=labels) for labels in ("auto", "judged"))
    assert asked.summary.n_held == told.summary.n_removed > 50
    assert asked.rows["flagged"][told.rows["removed"]].all()
    pd.testing.assert_series_equal(asked.rows["p_wrong"], told.rows["p_wrong"])
    assert not told.summary.question


def test_clear_errors_go_by_default():
    frame = load_breast_cancer(as_frame=True).frame
    flipped = np.random.default_rng(0).choice(len(frame), 46, replace=False)
    frame.loc[flipped, "target"] ^= 1
    removed = find_outliers(frame, "target")["removed"]
    assert removed[flipped].sum() >= 40 and removed.sum() <= 56


def test_a_handful_of_errors_go_where_the_classes_lie_apart():
    wines = load_wine(as_frame=True).frame
    assert not find_outliers(wines, "target")["removed"].any()
    wines.loc[[3, 80, 150], "target"] = [2, 0, 1]
    assert np.flatnonzero(find_outliers(wines, "target")["removed"]).tolist() == [3, 80, 150]


@pytest.mark.parametrize("detector", ["consensus", "rfoex"])
def test_no_observed_label_is_called_wrong_removed_or_counted(detector):
    frame, flipped = blobs(noise=0.1, gap=8)
    frame = pd.concat([frame, frame[:1].assign(label="yes")], ignore_index=True)
    frame.loc[5, "x3"] = -9999
    with pytest.raises(TooManyFlaggedError):
        find_outliers(frame, "label", detector, fail_above="1%")
    rows = find_outliers(frame, "label", detector, labels="observed", fail_above="1%")
    assert rows["kind"].dropna().to_dict() == {5: "odd_value"} and not rows["removed"].any()
    assert rows[["p_wrong", "suggested_label"]].isna().all(axis=None)
    assert len(np.intersect1d(rows["score"].nlargest(35).index, flipped)) >= 27


@pytest.mark.parametrize(
    ("settings", "n_removed"),
    [
        ({"detector": "rfoex"}, 0),
        ({"detector": "lof", "per_class": True}, 0),
        ({"detector": "rfoex", "labels": "judged"}, 24),
        ({"detector": "lof"}, 24),  # it never looks at a label
        ({"remove": "5%"}, 40),
        ({"remove": "5%", "labels": "observed"}, 40),
    ],
)
def test_only_a_typed_rate_or_a_detector_blind_to_labels_needs_no_evidence(settings, n_removed):
    rows = find_outliers(outcomes(), "label", **settings)
    assert rows["removed"].sum() == n_removed
    assert "wrong_label" not in set(rows["kind"])


def test_the_estimators_and_the_verdict_keep_true_outcomes_too():
    frame = one_way_exceptions()
    X, y = frame.drop(columns="label"), frame["label"]
    assert not CleanClassifier().fit(X, y).remover_.removed_.any()
    assert OutlierRemover(labels="judged").fit(X, y).removed_.sum() > 50
    evaluation = evaluate_cleaning(frame, "label", classifiers="j48", repeats=1)
    assert evaluation.verdict == "no_evidence" and {gain.gain for gain in evaluation.gains} == {0}


def test_a_table_that_predicts_nothing_says_so_and_quotes_no_base_rate():
    rows = find_outliers(random_labels(minority=0.2), "label")
    assert not rows["flagged"].any()
    assert rows.attrs["notes"] == [
        "The other columns barely predict label, so they cannot show which labels are wrong."
    ]
    reasons = find_outliers(random_labels(minority=0.2), "label", remove="2%")["reason"].dropna()
    assert len(reasons) == 12 and not reasons.str.contains("other such rows").any()


@pytest.mark.parametrize("name", ["titanic", "attrition", "nwtco", "swisslabor", "../classification/churn"])
def test_real_outcomes_lose_no_row(shared, name):
    frame = pd.read_csv(shared / f"data/outcomes/{name}.csv")
    assert not find_outliers(frame, frame.columns[-1], fail_above="5%")["removed"].any()


def test_real_wrong_grades_go_and_small_batches_of_them_lose_no_right_row(shared):
    frame = pd.read_csv(shared / "data/crowd_labels/student_grades.csv").drop(columns="id")
    wrong = frame.pop("true_label") != frame["noisy_label"]
    assert (find_outliers(frame, "noisy_label")["removed"] & wrong).sum() >= 180
    batches = pd.concat(
        find_outliers(frame[start : start + 60], "noisy_label") for start in range(0, 900, 60)
    )
    assert (batches["removed"] & ~wrong).sum() <= batches["removed"].sum() / 10
