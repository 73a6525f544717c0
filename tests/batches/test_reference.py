"""New rows, judged against an earlier run."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outsift import audit
from outsift.api import open_review
from outsift.batches.calibration import at_own_rate
from outsift.detectors.base import Scores
from outsift.errors import DriftError, InputError
from outsift.targets import Classes
from tests.tables import blobs, outcomes, prices


def shop(n, noise, seed):
    frame, flipped = blobs(n, noise, seed, gap=9)
    towns = np.random.default_rng(seed).choice(["Ayr", "Bath", "Cork"], n)
    return frame.assign(x2=frame.x2 + 20, town=towns), flipped


@pytest.fixture(scope="module")
def history():
    return audit(shop(600, 0.04, 0)[0], "label", evaluate=False)


@pytest.fixture(scope="module")
def saved(history, tmp_path_factory):
    return history.save(tmp_path_factory.mktemp("history") / "results")


def test_a_small_batch_gives_up_its_errors_and_says_that_there_are_more_than_usual(history):
    batch, flipped = shop(61, 13 / 61, 1)
    result = history.check(batch.set_axis(batch.index + 1000))
    assert result.removed.index.tolist() == (flipped + 1000).tolist()
    found = result.rows.iloc[flipped]
    assert (found.suggested_label != found.label).all()
    assert found.reason.str.contains(r"Nearest: .*row \d+ of the reference").all()
    assert [(own.kind, own.column) for own in result.summary.drifts] == [("wrong_labels", "label")]


def test_a_clean_batch_loses_nothing_and_gets_no_note(history):
    result = history.check(shop(200, 0, 2)[0], fail_on_drift=True)
    assert (result.summary.n_removed, result.summary.drifts) == (0, ())


def test_true_outcomes_stay():
    result = audit(outcomes(0), "label", evaluate=False).check(outcomes(1, 300))
    assert result.summary.n_removed == 0 < result.summary.n_flagged


def test_a_folder_a_table_and_a_result_are_the_same_reference(history, saved, tmp_path):
    batch, _ = shop(80, 0.1, 3)
    batch.to_csv(tmp_path / "batch.csv", index=False)
    expected = history.check(batch).rows
    for reference, target in ((saved, None), (history, None), (shop(600, 0.04, 0)[0], "label")):
        rows = audit(tmp_path / "batch.csv", target, reference=reference).rows
        pd.testing.assert_frame_equal(rows[["score", "removed"]], expected[["score", "removed"]])
    assert json.loads((saved / "reference.json").read_bytes())["format_version"] == 1


def test_broken_columns_are_named_and_set_aside_so_that_right_rows_stay(history):
    batch, flipped = shop(120, 0.05, 4)
    broken = batch.assign(x2=batch.x2 * 100, x3=np.nan, town=batch.town.replace("Bath", "Bath Spa"))
    result = history.check(broken.rename(columns={"x0": "X0 "}))
    changes = {own.column: own.kind for own in result.summary.drifts}
    assert changes == {"x2": "unit", "x3": "column_empty", "town": "renamed_levels"}
    assert np.flatnonzero(result.rows.removed).tolist() == flipped.tolist()
    assert result.cells.empty
    assert len(result.outcome.baseline.frame) == 600  # the next batch is not judged against these rows
    with pytest.raises(DriftError, match=r"x2 \(unit\)"):
        history.check(broken, fail_on_drift=True)


def test_a_batch_that_has_moved_as_a_whole_loses_no_row(history):
    batch, _ = shop(120, 0, 5)
    result = history.check(batch.assign(x0=batch.x0 + 6, x1=batch.x1 + 6))
    assert result.summary.n_removed == 0 < result.summary.n_flagged
    assert any("moved away from the reference" in note for note in result.notes)
    assert len(result.outcome.baseline.frame) == 600


def test_labels_that_have_changed_their_meaning_cost_no_row(history):
    batch, _ = shop(60, 0, 5)
    for meanings in ({"yes": "no", "no": "yes"}, {"yes": "Y", "no": "N"}):
        result = history.check(batch.assign(label=batch.label.map(meanings)))
        assert (result.summary.n_removed, result.summary.n_flagged) == (0, 60)


@pytest.mark.parametrize("labels", ["auto", "judged"])
def test_a_batch_with_swapped_labels_does_not_join_the_reference(history, labels):
    batch, _ = shop(900, 0, 5)
    swapped = history.check(batch.assign(label=batch.label.map({"yes": "no", "no": "yes"})), labels=labels)
    assert any("does not join" in note for note in swapped.notes)
    week, flipped = shop(60, 0.1, 6)
    assert np.flatnonzero(swapped.check(week).rows.removed).tolist() == flipped.tolist()


def test_an_unusual_new_value_is_counted_among_the_references_rows():
    (old, _), (new, _) = shop(300, 0, 0), shop(40, 0, 1)
    new.loc[6, "x3"] = 2.0
    new.loc[6, "x2"] = 23.5
    result = audit(old, "label", "lof", evaluate=False, remove="none").check(new)
    peers = old[old.label == new.label[6]]
    assert (
        f"x2 is 23.5 ({(peers.x2 >= 23.5).sum()} of the {len(peers)} other no rows" in result.rows.reason[6]
    )


@pytest.mark.parametrize("blank", [slice(None), slice(0, 20)])
def test_rows_without_a_label_get_their_oddness_and_a_suggestion(history, blank, tmp_path):
    batch, _ = shop(60, 0, 6)
    truth = batch.label.copy()
    batch.loc[3, ["x0", "x1", "x3"]] = 40, -30, 25
    batch.loc[blank, "label"] = None
    result = history.check(batch.dropna(axis=1, how="all"), out=tmp_path)
    rows = result.rows.loc[blank]
    assert rows.score.idxmax() == 3 and rows.flagged[3]
    assert rows.suggested_label.drop(3).tolist() == truth.loc[blank].drop(3).tolist()
    assert len(result.cleaned) == 60


def test_numbers_and_tables_without_a_target_have_references_too():
    (old, _), (new, slipped) = prices(600, 0.03, 0), prices(60, 0.1, 1)
    rows = audit(old, "price", evaluate=False).check(new).rows
    assert sorted(rows.score.nlargest(len(slipped)).index) == slipped.tolist()
    assert np.flatnonzero(rows.removed).tolist() == slipped.tolist()

    plain = prices(60, 0, 1)[0]
    plain.loc[7, ["area", "price"]] = 9000, 3
    result = audit(prices(600, 0, 0)[0]).check(plain)
    assert result.rows.query("kind == 'outlier'").index.tolist() == [7]
    assert set(result.cells.row) == {7}


def test_new_rows_are_read_by_the_references_conventions(tmp_path):
    def write(name, frame):
        frame.to_csv(tmp_path / name, sep=";", decimal=",", index=False)
        return tmp_path / name

    old, new = shop(300, 0, 0)[0], shop(40, 0, 1)[0]
    whole = [f"1.{n:03}" for n in range(40)]  # 1,000 to 1,039 where the comma is the decimal mark
    result = audit(
        write("old.csv", old.assign(cost=np.linspace(990.5, 1050.5, 300))), "label", evaluate=False
    )
    only_points = new.assign(cost=whole).round(0).convert_dtypes()
    checked = result.check(write("new.csv", only_points))
    assert checked.outcome.given.dataset.features.cost.tolist() == list(range(1000, 1040))


def test_a_numeric_target_is_read_as_its_cells_demand_or_refused(tmp_path):
    history, new = audit(prices(300)[0], "price", evaluate=False), prices(40, 0, 1)[0]
    new = new.assign(price=new.price + 0.5)
    new.assign(**{"": None}).to_csv(tmp_path / "new.csv", sep=";", decimal=",", index=False)
    result = history.check(tmp_path / "new.csv", fail_on_drift=True)
    assert result.rows.label.tolist() == new.price.tolist()
    assert history.check(new[:1].astype({"price": "str"})).rows.label.tolist() == [new.price[0]]
    with pytest.raises(InputError, match="holds numbers in the reference, but here it has 'high'"):
        history.check(new.assign(price="high"))


def test_decisions_count_also_when_they_were_made_after_the_run(tmp_path):
    frame, flipped = shop(300, 0.05, 0)
    frame.to_csv(tmp_path / "old.csv", index=False)
    folder = audit(tmp_path / "old.csv", "label", evaluate=False).save(tmp_path / "old")
    again = frame.iloc[[flipped[0], flipped[1], *range(200, 230)]]
    assert audit(again, reference=folder).rows.removed[:2].tolist() == [True, True]
    open_review(folder).decide(int(flipped[0]), "keep")
    assert audit(again, reference=folder).rows.removed[:2].tolist() == [False, True]


def test_a_checked_batch_can_be_reviewed_without_its_reference(saved, tmp_path):
    batch, flipped = shop(50, 0.1, 7)
    batch.to_csv(tmp_path / "batch.csv", index=False)
    copy = shutil.copytree(saved, tmp_path / "history")
    audit(tmp_path / "batch.csv", reference=copy, out=tmp_path / "week")
    shutil.rmtree(copy)
    review = open_review(tmp_path / "week")
    view = review.show(review.next(1)[0])
    assert view.row in flipped and all(near.cells["town"] for near in view.nearest)
    review.decide(view.row, "relabel", view.suggestion)
    assert review.applied().findings.rows.removed.sum() == len(flipped) - 1


def test_a_series_grows_its_reference_and_skips_a_run_that_failed(tmp_path):
    def week(number, frame):
        frame.to_csv(tmp_path / "export.csv", index=False)
        own = {"reference": "last", "fail_on_drift": True, "evaluate": False, "out": tmp_path / f"{number}"}
        return audit(tmp_path / "export.csv", "label", **own)

    first = week(1, shop(300, 0, 0)[0])
    assert first.summary.reference == "" and "judged alone" in " ".join(first.notes)
    first.review().decide(5, "keep")
    assert "against 300 cleaned rows" in " ".join(week(2, shop(50, 0, 1)[0]).notes)
    with pytest.raises(DriftError, match="To accept the change, rename"):
        week(3, shop(50, 0, 2)[0].drop(columns="x3"))
    last = week(4, shop(50, 0, 3)[0])
    assert "against 350 cleaned rows" in " ".join(last.notes)
    assert last.summary.n_lapsed == 0
    assert last.summary.reference_path == str(tmp_path / "2")


def test_results_without_a_stored_reference_serve_as_one(saved, tmp_path):
    shop(300, 0.04, 0)[0].to_csv(tmp_path / "old.csv", index=False)
    folder = audit(tmp_path / "old.csv", "label", evaluate=False).save(tmp_path / "old")
    for file in (tmp_path / "old.csv", *folder.glob("reference.*")):
        file.unlink()
    batch, flipped = shop(50, 0.1, 8)
    assert np.flatnonzero(audit(batch, reference=folder).rows.p_wrong > 0.5).tolist() == flipped.tolist()


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda f: f.add_prefix("other_"), {}, "none of the columns of the reference"),
        (lambda f: f, {"target": "town"}, "take their roles from the reference"),
        (lambda f: f, {"test": "test.csv"}, "not both"),
        (lambda f: f[:0], {}, "no rows"),
    ],
)
def test_what_cannot_be_checked_is_refused(saved, change, settings, message):
    with pytest.raises(InputError, match=message):
        audit(change(shop(50, 0, 1)[0]), reference=saved, **settings)


def test_a_single_row_and_a_new_class_are_taken(history):
    batch, _ = shop(30, 0, 9)
    assert history.check(batch[:1].assign(label="yes")).rows.flagged.tolist() == [True]
    result = history.check(batch.assign(label=batch.label.mask(batch.index < 3, "maybe")))
    assert result.summary.classes["maybe"].rows == 3
    assert result.rows.flagged[:3].all() and not result.rows.removed.any()


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(1, 30))
def test_a_batch_s_own_rate_finds_scores_that_right_rows_never_reach(seed, n_wrong):
    rng = np.random.default_rng(seed)
    usual, right = rng.normal(-6, 1.5, 1000), rng.normal(-6, 1.5, 100)
    score = np.concatenate([rng.normal(5, 1, n_wrong), right])
    n = len(score)
    scores = Scores(score, np.zeros(n), np.full(n, -1), np.ones(n, int), np.zeros(n, bool))
    found = at_own_rate(scores, np.zeros(n, int), usual, np.zeros(1000, int), Classes(("a", "b")))
    assert (found.p_wrong[:n_wrong] > 0.5).all() and (found.p_wrong[n_wrong:] > 0.5).sum() <= 2
