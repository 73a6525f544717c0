"""What answers teach: in the queue, in the estimate and in later runs."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import outsift
from benchmarks.reviewing import answer, real, run
from outsift.data.encoding import FeatureMatrix
from outsift.data.labelled_rows import LabelledRows
from outsift.review.learning.answers import Answers
from outsift.review.learning.error_prior import HABITS, ErrorPrior
from outsift.review.learning.likeness import coordinates
from outsift.review.learning.opinions import Opinion
from outsift.review.learning.propagation import propagate
from outsift.review.learning.refit import Refit


def table(n=400, gap=2.0, flipped=0.0, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=n)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=list("abc"))
    frame["a"] += gap * truth
    return frame.assign(label=truth ^ (rng.random(n) < flipped)), truth


def audit(frame, **settings):
    return outsift.audit(frame, "label", **{"evaluate": False} | settings)


def test_a_habit_that_no_score_reveals_is_learnt_from_the_answers():
    frame, truth = table(600, gap=4)
    frame.loc[frame["b"] > 0.8, "label"] = 0
    result, wrong = audit(frame), frame["label"].to_numpy() != truth
    before, review, read = result.rows["score"].to_numpy(), result.review(), []
    for _ in range(4):
        answer(review, rows := review.next(15), truth)
        read += rows
    left = np.setdiff1d(np.arange(600), read)
    found = [
        wrong[left[np.argsort(-score[left])[:30]]].sum()
        for score in (before, result.rows["score"].to_numpy())
    ]
    assert found[1] >= found[0] + 5
    assert wrong[read].sum() + wrong[review.next(30)].sum() >= 0.8 * wrong.sum()


@pytest.mark.parametrize("flipped", [0, 0.15])
def test_the_interval_covers_the_truth_and_ends_at_nothing(flipped):
    frame, truth = table(gap=3, flipped=flipped)
    review, wrong = audit(frame).review(), frame["label"].to_numpy() != truth
    for _ in range(3):
        answer(review, rows := review.next(), truth)
        wrong[rows] = False
    left = review.remaining()
    assert left.low <= wrong.sum() <= left.high < 50
    answer(review, review.next(400), truth)
    assert (review.next(), review.remaining().high, review.remaining().next_20) == ([], 0, 0)


def test_the_crowds_errors_are_found_sooner_than_by_the_score(shared):
    found = run("", *real("music_genre_majority", shared), seed=0)
    assert found.in_vain < 0.75 * found.unaided


def test_one_answer_changes_little():
    result = audit(table(gap=4, flipped=0.08)[0], labels="judged")
    before = result.rows
    result.review().decide(top := int(before["score"].idxmax()), "remove")
    assert (result.rows["removed"] != before["removed"]).sum() <= 1
    assert result.rows.loc[top, ["p_wrong", "kind"]].tolist() == [1, "wrong_label"]
    result.review().undo()
    pd.testing.assert_frame_equal(result.rows, before)


def test_right_flags_unlock_removal_and_wrong_ones_stop_it():
    frame, truth = table(gap=4)
    frame.loc[np.flatnonzero(truth)[:30], "label"] = 0  # one way only, as an outcome might be
    result = audit(frame)
    assert (result.summary.labels, len(result.removed)) == ("auto", 0)
    answer(result.review(), result.rows["score"].nlargest(8).index.tolist(), truth)
    assert (result.summary.labels, result.summary.question) == ("judged", "")
    assert len(result.removed) >= 15
    assert (result.removed["label"] != truth[result.removed.index]).mean() > 0.8

    frame, _ = table(gap=6, flipped=0.1)
    result = audit(frame)
    going = result.removed.index
    assert len(going) > 20
    result.review().decide(going[:6], "keep")
    assert len(result.removed) == 0
    assert any("has kept 6 of 6" in note for note in result.notes)
    assert not result.rows["flagged"][going[:6]].any()


def test_kept_rows_send_no_others_in_their_place():
    result = audit(table(flipped=0.1)[0], remove="5%")
    result.review().decide(result.removed.index[:12], "keep")
    assert len(result.removed) == 8


@pytest.mark.parametrize("settle", [[(0, "remove")], [(400, "relabel", 1)], [(0, "keep"), (400, "keep")]])
def test_a_settled_conflict_is_no_longer_flagged(settle):
    frame, _ = table(gap=0)
    frame = pd.concat([frame, frame[:1].assign(label=0)], ignore_index=True)
    result = audit(frame)
    assert result.rows["kind"][[0, 400]].tolist() == ["conflict"] * 2
    for decision in settle:
        result.review().decide(*decision)
    assert not (result.rows["kind"] == "conflict").any()
    assert set(np.flatnonzero(result.rows["flagged"])) <= {
        row for row, action, *_ in settle if action != "keep"
    }


def test_decisions_do_not_reach_the_verdict(tmp_path):
    """Answers that make every label easy to predict would raise the scores if any fold saw them."""
    frame, _ = table(200, flipped=0.1)
    frame.to_csv(source := tmp_path / "t.csv", index=False)
    settings = {"evaluate": True, "labels": "judged", "classifiers": ["logistic"], "repeats": 1, "folds": 3}
    before = audit(source, **settings)
    verdict, scores = before.evaluation, before.rows["score"]
    answer(before.review(), list(range(150)), (frame["a"] > 1).to_numpy(int))
    after = audit(source, **settings)
    assert after.summary.n_relabelled > 20
    assert (after.rows["score"] != scores)[150:].all()
    assert verdict.gains
    assert after.evaluation == verdict


def test_the_refit_leaves_each_row_out():
    frame, truth = table(60, flipped=0.2)
    rows = LabelledRows.build(FeatureMatrix.of(frame[["a", "b"]]), frame["label"].to_numpy())
    points, places = coordinates(rows, np.random.default_rng(0)), np.arange(20)
    votes = Refit(points, rows.labels).votes(Answers(places, (truth != rows.labels)[:20], truth[:20]))
    targets = np.r_[truth[:20], rows.labels[20:]] - rows.labels.mean()
    kernel = points @ points.T + np.diag([0.25] * 20 + [0.7] * 40)
    for row in (3, 50):
        rest = np.arange(60) != row
        expected = (
            kernel[row, rest] @ np.linalg.solve(kernel[rest][:, rest], targets[rest]) + rows.labels.mean()
        )
        assert votes[row, 1] == pytest.approx(4 * expected, abs=2e-3)


def test_the_posterior_is_that_of_weighted_draws_from_the_prior():
    rng = np.random.default_rng(0)
    labels = np.arange(8) % 3
    rivals, points = (labels + rng.integers(1, 3, 8)) % 3, rng.normal(size=(8, 4)).astype(np.float32) / 2
    prior = ErrorPrior.of(
        HABITS, Opinion(*rng.normal(size=(3, 8)), labels, rivals, rivals, np.ones(8)), points
    )
    seen, yes, every = np.arange(6), np.array([1, 1, 0, 1, 0, 1]) > 0, np.arange(8)
    draws = rng.multivariate_normal(prior.mean, prior.covariance(every, every), 400_000)
    weights = expit(np.where(yes, 1, -1) * draws[:, seen]).prod(axis=1)
    posterior = propagate(prior.mean[seen], prior.covariance(seen, seen), yes)
    assert posterior.log_evidence == pytest.approx(np.log(weights.mean()), abs=0.05)
    explained = posterior.root @ prior.covariance(seen, every)
    assert prior.pulled(seen, posterior.pulls) == pytest.approx(np.average(draws, 0, weights), abs=0.06)
    covariance = prior.covariance(every, every) - explained.T @ explained
    assert covariance == pytest.approx(np.cov(draws.T, aweights=weights), abs=0.15)


@pytest.mark.parametrize("n", [60, 300])
def test_answers_that_contradict_a_sure_prior_overrule_it(n):
    scores = np.linspace(20, 29, n)
    covariance = np.outer(scores, scores) / 16 + 1 + 0.02 * np.eye(n)
    posterior = propagate(scores, covariance, np.arange(n) % 2 == 0)
    assert np.abs(scores + covariance @ posterior.pulls).max() < 1
    assert posterior.log_evidence < n * np.log(0.5)
