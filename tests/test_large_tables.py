"""A table of parts that is larger than the sample, which is made small here."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from outsift import audit
from outsift.api import open_review
from outsift.batches import baseline
from outsift.large.judging import Judge
from tests.tables import blobs

FRAME, FLIPPED = blobs(1500, noise=0.05, gap=8)
FRAME.insert(0, "case_id", [f"c{row}" for row in range(len(FRAME))])
SETTINGS = {"target": "label", "labels": "judged", "evaluate": False}
FILES = {"day=1/a.csv": slice(700), "day=2/a.csv": slice(700, 900), "day=2/b.parquet": slice(900, 1500)}


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(baseline, "_MAX_ROWS", 500)
    for name, rows in FILES.items():
        (path := tmp_path / "table" / name).parent.mkdir(parents=True, exist_ok=True)
        getattr(FRAME[rows], f"to_{path.suffix[1:]}")(path, index=False)
    return tmp_path / "table"


def read(folder):
    files = [folder / name for name in FILES]
    return pd.concat([getattr(pd, f"read_{own.suffix[1:]}")(own) for own in files], ignore_index=True)


def test_every_part_is_judged_and_written_in_its_own_format_and_a_review_reaches_the_parts(source, tmp_path):
    result = audit(source, out=tmp_path / "first", **SETTINGS)
    rows, summary = result.rows, result.summary
    assert rows.row.tolist() == list(range(1500)) and rows.id.tolist() == FRAME.case_id.tolist()
    assert len(np.setxor1d(np.flatnonzero(rows.removed), FLIPPED)) <= 4
    assert (summary.n_rows, summary.n_parts, summary.n_removed) == (1500, 3, rows.removed.sum())
    assert summary.classes["yes"].removed == (rows.removed & (FRAME.label == "yes")).sum()
    for name, some in (("cleaned", ~rows.removed), ("removed", rows.removed)):
        pd.testing.assert_frame_equal(read(tmp_path / "first" / name), FRAME[some].reset_index(drop=True))
    assert result.cleaned.case_id.tolist() == FRAME.case_id[~rows.removed].tolist()
    assert all(f"c{row}<" in (tmp_path / "first/report.html").read_text() for row in rows.row[rows.removed])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first", "table"]

    review = open_review(tmp_path / "first")
    places = list(review.outcome.given.dataset.ids)
    kept, relabelled = rows.row[rows.removed].iloc[[0, -1]]
    right = {"yes": "no", "no": "yes"}[FRAME.label[relabelled]]
    review.decide(places.index(f"c{kept}"), "keep")
    review.decide(places.index(f"c{relabelled}"), "relabel", right)
    again = audit(source, out=tmp_path / "second", **SETTINGS).summary
    cleaned = read(tmp_path / "second/cleaned").set_index("case_id")
    assert f"c{kept}" in cleaned.index and cleaned.label[f"c{relabelled}"] == right
    assert (again.n_decided, again.n_relabelled, again.n_lapsed) == (2, 1, 0)
    assert pd.read_csv(tmp_path / "second/changes.csv").row.tolist() == [relabelled]


@pytest.mark.parametrize("action", ["keep", "remove", "relabel"])
def test_a_decision_holds_for_its_own_row_and_not_for_equal_ones_in_other_parts(source, tmp_path, action):
    frame, copies = FRAME.drop(columns="case_id"), [FLIPPED[0], 750, 751, 1400]
    frame.iloc[copies] = frame.iloc[[FLIPPED[0]] * len(copies)]
    for name, rows in FILES.items():
        getattr(frame[rows], f"to_{name.rpartition('.')[2]}")(source / name, index=False)
    audit(source, out=tmp_path / "first", **SETTINGS)
    review = open_review(tmp_path / "first")
    new_label = [{"yes": "no", "no": "yes"}[frame.label[751]]] * (action == "relabel")
    review.decide(review.outcome.given.dataset.index.get_loc(751 + 1), action, *new_label)

    again = audit(source, out=tmp_path / "second", **SETTINGS)
    assert np.flatnonzero(again.rows.reason.str.contains("A reviewer has")).tolist() == [751]
    assert (again.summary.n_decided, again.summary.n_lapsed) == (1, 0)
    review = open_review(tmp_path / "second")
    assert review.decisions.actions == {review.outcome.given.dataset.index.get_loc(751 + 1): action}


def test_a_decision_finds_its_row_after_a_part_was_put_before_it(source, tmp_path):
    FRAME[:700].drop(columns="case_id").to_csv(source / "day=1/a.csv", index=False)
    FRAME[700:1400].drop(columns="case_id").to_csv(source / "day=2/a.csv", index=False)
    (source / "day=2/b.parquet").unlink()
    audit(source, out=tmp_path / "first", **SETTINGS)
    review = open_review(tmp_path / "first")
    row = review.next(1)[0]
    review.decide(row, "keep")
    FRAME[1400:].drop(columns="case_id").to_csv(source / "day=1/0.csv", index=False)
    kept = np.flatnonzero(audit(source, **SETTINGS).rows.reason.str.contains("A reviewer has kept"))
    assert kept.tolist() == [100 + review.outcome.given.dataset.index[row] - 1]


def test_the_sheet_numbers_its_rows_in_the_whole_table_and_can_be_handed_in(source, tmp_path):
    audit(source, out=tmp_path / "first", **SETTINGS)
    book = openpyxl.load_workbook(tmp_path / "first/review.xlsx")
    header, *lines = book["Review"].values
    numbers, ids = ([line[header.index(name)] for line in lines] for name in ("row_number", "id"))
    assert ids == [f"c{number - 1}" for number in numbers]
    book["Review"].cell(2, header.index("decision") + 1, "keep")
    book.save(tmp_path / "filled.xlsx")
    rows = audit(source, decisions=tmp_path / "filled.xlsx", **SETTINGS).rows
    assert rows.id[rows.reason.str.contains("A reviewer has kept")].tolist() == ids[:1]


def test_a_run_that_was_stopped_goes_on_unless_the_table_has_changed(source, tmp_path, monkeypatch):
    write, starts, stop_at = Judge.write, [], [700]

    def watched(judge, chunk, folder):
        write(judge, chunk, folder)
        starts.append(chunk.start)
        if chunk.start in stop_at:
            raise KeyboardInterrupt

    monkeypatch.setattr(Judge, "write", watched)
    settings = {"target": "label", "detector": "lof", "evaluate": False, "out": tmp_path / "results"}
    for _ in range(2):
        FRAME[:700].assign(x3=len(starts) + FRAME.x3).to_csv(source / "day=1/a.csv", index=False)
        with pytest.raises(KeyboardInterrupt):
            audit(source, **settings)
    stop_at.clear()
    resumed = audit(source, **settings).rows
    assert starts == [0, 700, 0, 700, 700]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["results", "table"]
    pd.testing.assert_frame_equal(resumed, audit(source, **settings | {"out": None}).rows)
