"""Cells that a reviewer changes: in Python and in the sheet, and what later runs make of them."""

import json

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import outsift
from outsift.api import open_review
from outsift.errors import InputError
from tests.review.sheets import given_to
from tests.tables import blobs

GERMAN = {"sep": ";", "decimal": ",", "index": False}
CODED, MISSPELT = 7, 11


def visits():
    frame = blobs(120, width=2)[0].round(2)
    rng = np.random.default_rng(0)
    frame = frame.assign(age=rng.integers(20, 70, 120), ward=rng.choice(["cardiology", "maternity"], 120))
    frame.loc[CODED, "age"] = -999
    frame.loc[MISSPELT, "ward"] = "cardiolgy"
    return frame


def audit(table, **settings):
    return outsift.audit(table, "label", evaluate=False, **settings)


def edits_for(source, **settings):
    matched = given_to(source, **settings).reviewed.matched
    edits = {place: edit.text for place, edit in matched.edits.items() if edit.is_change}
    return dict(matched.actions), edits, [lapsed.name for lapsed in matched.lapsed]


@pytest.fixture
def source(tmp_path):
    visits().to_csv(tmp_path / "visits.csv", **GERMAN)
    return tmp_path / "visits.csv"


def test_a_cell_changes_only_when_a_reviewer_says_so_and_then_in_the_files_own_way(source, tmp_path):
    result, lines = audit(source), source.read_text().splitlines()
    assert {*zip(result.cells.row, result.cells.column, strict=True)} == {(CODED, "age"), (MISSPELT, "ward")}
    assert result.cleaned.age[CODED] == -999
    review, first = result.review(), visits().iloc[0]
    review.accept(MISSPELT, "ward")
    assert result.cells.row.tolist() == [CODED] and not result.rows.flagged[MISSPELT]
    assert MISSPELT not in review.next(120) and CODED in review.next(5)
    review.edit(0, "x0", 1.125)
    review.edit(0, "ward", '=A1;"b"')
    review.edit(0, "label", "yes")
    review.edit(1, "x1", "2.5")
    assert review.undo() == [1]
    review.decide(CODED, "keep")
    assert result.cells.empty and result.cleaned.loc[0, ["x0", "label"]].tolist() == [1.125, "yes"]

    folder, old = result.save(tmp_path / "out"), lines[1].split(";")
    lines[1] = f'1,125;{old[1]};yes;{old[3]};"=A1;""b"""'
    lines[1 + MISSPELT] = lines[1 + MISSPELT].replace("cardiolgy", "cardiology")
    assert (folder / "cleaned.csv").read_text().splitlines() == lines
    changes = pd.read_csv(folder / "changes.csv", dtype=str, keep_default_na=False)
    assert list(changes) == ["row", "id", "old_label", "new_label", "column", "old_value", "new_value"]
    assert changes.drop(columns="id").to_numpy().tolist() == [
        ["0", "", "", "x0", old[0], "1,125"],
        ["0", "no", "yes", "label", "no", "yes"],
        ["0", "", "", "ward", first.ward, '\'=A1;"b"'],
        [str(MISSPELT), "", "", "ward", "cardiolgy", "cardiology"],
    ]
    assert "cardiolgy" not in source.with_name("visits.decisions.json").read_text()
    review.undo([0])
    assert edits_for(source) == ({CODED: "keep"}, {(MISSPELT, "ward"): "cardiology"}, [])


def test_edits_follow_their_row_and_lapse_when_the_cell_has_changed(source):
    review = audit(source).review()
    review.edit(3, "x0", "1,125")
    review.edit(3, "age", None)
    review.decide(3, "keep")
    frame = visits()[::-1].reset_index(drop=True)
    row = 116

    frame.to_csv(source, index=False)  # where 1,125 would be over a thousand
    assert edits_for(source) == ({row: "keep"}, {(row, "x0"): "1.125", (row, "age"): ""}, [])
    assert edits_for(source, target="ward")[1] == {(row, "x0"): "1.125", (row, "age"): ""}
    frame.loc[row, "x0"] = 1.125
    frame.to_csv(source, **GERMAN)
    assert edits_for(source) == ({row: "keep"}, {(row, "age"): ""}, [])
    frame.loc[row, "x0"] = 1.5
    frame.to_csv(source, **GERMAN)
    lapsed = ["x0 of row 4 at the time", "age of row 4 at the time", "row 4 at the time"]
    assert edits_for(source) == ({}, {}, lapsed)


def test_the_cleaned_table_needs_nothing_more_and_loses_no_twin_of_a_removed_row(source):
    frame = pd.concat([visits(), visits()[5:6].assign(ward="maternty")], ignore_index=True)
    frame.to_csv(source, **GERMAN)
    result = audit(source)
    review = result.review()
    review.edit(120, "ward", frame.ward[5])
    review.decide(120, "remove")
    review.edit(4, "age", 33)
    review.decide(4, "relabel", "yes")
    result.cleaned.to_csv(source, **GERMAN)
    assert edits_for(source) == ({4: "keep"}, {}, ["ward of row 121 at the time", "row 121 at the time"])


def filled_in(path, lines):
    """`lines` has what to type by row position."""
    book = openpyxl.load_workbook(path)
    header = [cell.value for cell in book["Review"][1]]
    for cells in book["Review"].iter_rows(min_row=2):
        for name, value in lines.get(cells[0].value - 1, {}).items():
            cells[header.index(name)].value = value
    book.save(path.with_name("filled.xlsx"))
    return path.with_name("filled.xlsx")


def test_the_sheet_takes_a_suggestion_or_a_value_and_refuses_what_the_column_cannot_hold(source, tmp_path):
    sheet = audit(source).save(tmp_path / "out") / "review.xlsx"
    for line, words in (
        ({"new_value": "old"}, "row [0-9]+: The column 'age' cannot hold 'old': it holds numbers"),
        ({"cell_column": "size", "new_value": "1"}, "no column 'size'"),
        ({"cell_column": None, "new_value": "1"}, "cell_column is empty"),
        ({"decision": "accept", "new_value": "44"}, "accept, but new_value is '44'"),
    ):
        with pytest.raises(InputError, match=words):
            given_to(source, decisions=filled_in(sheet, {CODED: line}))
    emptied = filled_in(sheet, {CODED: {"decision": "accept"}})
    assert edits_for(source, decisions=emptied) == ({}, {(CODED, "age"): ""}, [])
    typed = {
        CODED: {"decision": "keep", "cell_column": "X1", "new_value": 1.125},
        MISSPELT: {"decision": "accept"},
    }
    result = audit(source, decisions=filled_in(sheet, typed), out=tmp_path / "next")
    assert result.cleaned.x1[CODED] == 1.125 and result.cells.empty
    assert edits_for(source) == (
        {CODED: "keep"},
        {(CODED, "x1"): "1,125", (MISSPELT, "ward"): "cardiology"},
        [],
    )


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas, pa.table])
def test_a_frame_keeps_its_types_and_its_saved_results_open_as_it_was(kind, tmp_path):
    frame = visits().astype({"age": "int16", "ward": "category"})
    result = audit(given := kind(frame.copy()))
    review = result.review()
    with pytest.raises(InputError, match=r"cannot hold 40\.5: its type is int16"):
        review.edit(CODED, "age", 40.5)
    review.edit(CODED, "age", None)
    review.edit([2, 3], "ward", "surgery")
    review.decide(1, "remove")
    assert type(result.cleaned) is type(given) and pa.table(given).equals(pa.table(kind(frame)))
    cleaned = pa.table(result.cleaned)
    assert cleaned["age"].type == pa.int16() and pa.types.is_dictionary(cleaned["ward"].type)
    expected = frame.astype(object)
    expected.loc[CODED, "age"], expected.loc[[2, 3], "ward"] = None, "surgery"
    assert cleaned.select(list(frame)).to_pylist() == expected.drop(index=1).to_dict("records")

    reopened = open_review(folder := result.save(tmp_path / "out"))
    assert reopened.cells([2, CODED]).equals(review.cells([2, CODED]))
    assert reopened.decisions.edits == review.decisions.edits and not reopened.decisions.lapsed
    (batch,) = json.loads((folder / "decisions.json").read_text())["reviews"]
    assert [each["decision"] for each in batch["decisions"]] == ["edit"] * 3 + ["remove"]


def test_a_row_is_not_removed_for_a_cell_that_a_reviewer_has_corrected(source):
    frame, flipped = blobs(400, noise=0.05, gap=6, width=3)
    frame, true = frame.round(2).assign(remark="none"), round(frame.x0[0], 2)
    frame.loc[0, "x0"] = 5.5  # which makes it look like a row of the other class
    frame.to_csv(source, index=False)
    first = audit(source)
    assert 0 not in flipped and first.rows.removed[[0, flipped[0]]].all()
    review = first.review()
    review.edit(0, "x0", true)
    review.edit(flipped[0], "remark", "seen")  # no score rests on this column
    later = audit(source)
    assert later.cleaned.x0[0] == true and "judged before that change" in later.rows.reason[0]
    assert later.rows.removed[flipped[0]]
    review.decide(0, "remove")
    assert audit(source).rows.removed[0]
