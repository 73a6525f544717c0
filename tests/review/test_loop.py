"""The review loop, through `result.review()` and `open_review`."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from subprocess import PIPE

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.datasets import load_breast_cancer

import outsift
from outsift.api import apply_review, open_review
from outsift.errors import InputError, OutsiftError


def cells():
    frame = load_breast_cancer(as_frame=True).frame.iloc[:300, [0, 1, 4, 7, 21, 27, 30]]
    frame.loc[::15, "target"] ^= 1
    return frame


def stored(file):
    return [each for batch in json.loads(file.read_bytes())["reviews"] for each in batch["decisions"]]


@pytest.fixture
def source(tmp_path):
    cells().to_csv(tmp_path / "cells.csv", index=False)
    return tmp_path / "cells.csv"


def audit(table, **settings):
    return outsift.audit(table, "target", **{"evaluate": False} | settings)


def test_two_reviews_share_the_file(source, tmp_path):
    result = audit(source)
    one, other = result.review(), open_review(result.save(tmp_path / "out"), background=True)
    a, b, c = one.next(3)
    one.decide(a, "keep")
    other.decide(b, "relabel", 1 - int(other.show(b).label))
    one.decide(c, "remove")
    assert other.decisions.actions == one.decisions.actions == {a: "keep", b: "relabel", c: "remove"}
    assert not {a, b, c} & set(other.next(300))
    assert one.undo() == [c]
    assert audit(source).outcome.findings.decided == {a: "keep", b: "relabel"}
    assert apply_review(other).summary.n_decided == 2
    assert other.overview()["decision"].iloc[[a, b, c]].tolist() == ["keep", "relabel", ""]
    assert other.cells([b, a]).iloc[0].to_dict() == other.show(b).cells
    assert 0 < other.remaining().estimate < other.remaining().high
    assert np.isfinite(other.show(b).p_wrong)
    other.close()


def test_undo_restores_what_an_answer_replaced_and_reaches_stored_decisions(source):
    first = audit(source).review()
    first.decide([3, 4], "remove")
    review = audit(source).review()
    review.decide([4, 5], "keep")
    assert sorted(review.undo()) == [4, 5]
    assert first.decisions.actions == {3: "remove", 4: "remove"}
    review.undo(3)
    assert [each["decision"] for each in stored(review.file)] == ["remove"]
    assert review.undo() == []
    assert 3 in first.next(300)


def test_a_skipped_row_comes_last_and_is_not_stored(source):
    review = audit(source).review()
    review.skip(top := review.next(1)[0])
    assert review.next(300)[-1] == top
    assert sorted(review.next(1000)) == list(range(300))
    assert not review.file.exists()


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((300, "keep"), "no row 300"),
        (([0, -1], "keep"), "no row -1"),
        ((True, "keep"), "no row True"),
        ((0, "accept"), "keep, remove or relabel"),
        ((0, "relabel"), "not a class"),
        ((0, "relabel", 7), "not a class"),
        ((0, "keep", 1), "Choose relabel"),
    ],
)
def test_a_bad_answer_is_refused_whole(answer, message):
    review = audit(cells()).review()
    with pytest.raises(InputError, match=message):
        review.decide(*answer)
    assert not review.decisions.actions


def test_an_answer_that_cannot_be_stored_is_not_taken(source):
    review = audit(source).review()
    review.decide(0, "keep")
    (lock := review.file.with_name(f".{review.file.name}.lock")).unlink(missing_ok=True)
    lock.mkdir()
    with pytest.raises(OutsiftError, match="not taken"):
        review.decide(1, "keep")
    assert review.decisions.actions == {0: "keep"}


def test_processes_that_answer_at_once_and_are_killed_lose_nothing(source):
    script = (
        "import os, sys, outsift\n"
        "review = outsift.audit(sys.argv[1], 'target', evaluate=False).review()\n"
        "print(flush=True); input()\n"
        "for row in range(40): review.decide(row, 'remove')\n"
        "os.kill(os.getpid(), 9)"
    )
    review = audit(source).review()
    with subprocess.Popen([sys.executable, "-c", script, source], stdin=PIPE, stdout=PIPE) as other:
        other.stdout.readline()
        other.stdin.write(b"\n")
        other.stdin.flush()
        for row in range(40, 80):
            review.decide(row, "keep")
    assert review.decisions.actions == {row: "remove" if row < 40 else "keep" for row in range(80)}
    assert len(stored(review.file)) == 80


def test_the_queue_and_the_estimate_survive_a_restart_and_the_background_reaches_the_same(source, tmp_path):
    result = audit(source)
    review, folder = result.review(), result.save(tmp_path / "out")
    with open_review(folder, background=True) as watching:
        for _ in range(25):
            review.decide(row := review.next(1)[0], "keep" if row % 15 else "remove")
        assert not set(watching.next()) & set(review.decisions.actions)
        while watching.is_learning:
            time.sleep(0.01)
        for other in (watching, open_review(folder)):
            assert (other.next(), other.remaining()) == (review.next(), review.remaining())


def test_a_frames_answers_reach_the_result_its_folder_and_a_new_run(tmp_path):
    frame = cells().set_axis([f"s{i}" for i in range(300)]).replace({"target": {0: "bad", 1: "good"}})
    result = audit(frame, remove="none")
    review = result.review()
    review.decide(1, "remove")
    review.decide(2, "relabel", "good")
    assert frame["target"].iloc[2] == "bad"
    assert list(result.removed.index) == ["s1"]
    assert result.cleaned.loc["s2", "target"] == "good"
    reopened = open_review(result.save(tmp_path / "out"))
    assert (reopened.show(2).label, reopened.show(2).new_label, reopened.show(2).name) == (
        "bad",
        "good",
        "row s2",
    )
    reopened.decide(3, "remove")
    again = audit(frame, remove="none", decisions=tmp_path / "out" / "decisions.json")
    assert list(again.removed.index) == ["s1", "s3"]
    again.review().undo(1)
    assert reopened.decisions.actions == {2: "relabel", 3: "remove"}
    result.review(tmp_path / "mine.json").decide(4, "keep")
    assert len(stored(tmp_path / "mine.json")) == 3


def test_a_source_that_has_changed_or_gone_is_named(source, tmp_path):
    folder = audit(source).save(tmp_path / "out")
    review = open_review(folder)
    assert review.source_warning() == ""
    cells()[1:].to_csv(source, index=False)
    assert "has changed" in review.source_warning()
    with pytest.raises(InputError, match="has changed"):
        open_review(folder)
    source.unlink()
    assert "has gone" in review.source_warning()
    with pytest.raises(InputError, match="is gone"):
        open_review(folder)
    with pytest.raises(InputError, match="no readable summary"):
        open_review(tmp_path)


def test_a_folder_of_the_first_release_opens_and_its_decisions_can_be_changed(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("released"), tmp_path / "moved")
    review = open_review(folder / "results")
    assert sorted(review.decisions.actions) == [9, 10, 21, 33, 64]
    review.decide(10, "keep")
    review.undo(64)
    actions = open_review(folder / "results").decisions.actions
    assert actions == {9: "keep", 10: "keep", 21: "relabel", 33: "keep"}


@pytest.mark.parametrize(
    ("change", "settings"),
    [
        (lambda f: f.iloc[14:26], {}),
        (lambda f: f.assign(target=f["target"].mask(f.index % 7 == 0)), {}),
        (lambda f: pd.concat([f[:40]] * 3, ignore_index=True), {}),
        (lambda f: f.assign(target=(f.index % 25).astype(str)), {}),
        (pa.Table.from_pandas, {"detector": "lof"}),
        (lambda f: f, {"detector": "rfoex", "labels": "observed"}),
        (lambda f: f, {"labels": "observed"}),
    ],
    ids=["tiny", "blank labels", "copies", "many classes", "lof", "rfoex", "observed"],
)
def test_any_table_can_be_reviewed_to_its_end(change, settings, tmp_path):
    result = audit(table := change(cells()), **settings)
    review, read = result.review(), []
    while rows := review.next(1 + len(table) // 3):
        assert review.show(rows[0]).reason
        review.decide(rows[:2], "relabel", review.classes[0])
        review.decide(rows[2:3], "remove")
        review.decide(rows[3:], "keep")
        read += rows
        assert 0 <= review.remaining().low <= review.remaining().high <= len(table) - len(read)
        assert len(result.cleaned) + len(result.removed) == len(table)
    assert sorted(read) == list(range(len(table)))
    reopened = open_review(result.save(tmp_path / "out"))
    assert reopened.decisions.digest == review.decisions.digest


def test_the_columns_of_a_reason_are_marked_and_an_odd_value_is_asked_about():
    frame = cells()
    frame.loc[7, "mean smoothness"] = 9999
    review = audit(frame).review()
    assert 7 in review.next(60)
    view = review.show(7)
    assert "mean smoothness" in view.marked
    assert all(name in view.reason for name in view.marked)
    assert [near.cells["target"] for near in view.nearest] == [
        str(frame["target"][near.row]) for near in view.nearest
    ]


def test_a_row_has_the_same_chance_in_the_review_as_in_the_results(source):
    review = audit(source).review()
    for _ in range(2):
        np.testing.assert_allclose(review.overview().p_wrong, audit(source).rows.p_wrong, atol=1e-6)
        for row in review.next(10):
            review.decide(row, "keep" if row % 15 else "remove")
