"""What outsift 0.1.0 wrote. In `released/`, it cleaned a generated table, was given the filled sheet, and ran again.

The table has ids from 1, of which 11 and 71 have equal cells, and columns that 0.1.0 left as text.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from outsift.errors import InputError
from outsift.report.summary import Summary
from outsift.review.matching import GONE
from tests.review.sheets import decide_on, given_to, outcome
from tests.runs import clean, read_excel

DECIDED = {10: "keep", 11: "remove", 22: "relabel", 34: "keep", 65: "remove"}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).with_name("released"), tmp_path / "released")


def rewrite(folder, change):
    frame = change(pd.read_csv(folder / "visits.csv", sep=";", dtype=str))
    frame.to_csv(folder / "visits.csv", sep=";", index=False)
    return frame


@pytest.mark.parametrize("way", ["stored", "sheet", "sheet as csv"])
@pytest.mark.parametrize(
    "change",
    [
        lambda f: f,
        lambda f: f[::-1].assign(exported="week 2"),
        lambda f: f.replace("unknown", "13.04.2024")[1:],
    ],
    ids=["same", "reversed", "mended"],
)
def test_every_decision_reaches_its_row(folder, way, change):
    read_excel(folder / "review.xlsx").to_csv(folder / "review.csv", index=False)
    sheet = {"stored": "", "sheet": folder / "review.xlsx", "sheet as csv": folder / "review.csv"}[way]
    if sheet:
        (folder / "visits.decisions.json").unlink()
    frame = rewrite(folder, change)
    actions, lapsed = outcome(folder / "visits.csv", decisions=sheet)
    assert ({int(frame.id.iloc[row]): action for row, action in actions.items()}, lapsed) == (DECIDED, [])


def test_rows_with_other_ids_get_none_of_them(folder):
    rewrite(folder, lambda frame: frame.assign(id=range(81, 161)))
    assert outcome(folder / "visits.csv") == ({}, [GONE] * 5)


def test_the_file_is_left_alone_until_a_decision_is_added_and_then_keeps_all(folder):
    file = folder / "visits.decisions.json"
    before = file.read_bytes()
    given_to(folder / "visits.csv", decisions=folder / "review.xlsx").reviewed.store()
    assert file.read_bytes() == before
    decide_on(folder / "visits.csv", {64: "keep", 0: "remove"})
    after = json.loads(file.read_bytes())
    assert after["format_version"] == 2
    assert after["reviews"][0]["decisions"] == json.loads(before)["reviews"][0]["decisions"]
    expected = {id_ - 1: action for id_, action in (DECIDED | {65: "keep", 1: "remove"}).items()}
    assert outcome(folder / "visits.csv") == (expected, [])


def test_a_workbooks_decisions_hold_when_its_only_sheet_is_named(folder):
    pd.read_csv(folder / "visits.csv", sep=";", dtype=str).to_excel(folder / "visits.xlsx", index=False)
    assert len(outcome(folder / "visits.xlsx", sheet="Sheet1")[0]) == len(DECIDED)


def test_the_results_folder_opens_is_never_overwritten_and_its_sheet_is_taken(folder):
    old, settings = folder / "results", {"target": "label", "remove": "none"}
    summary = Summary.read(old / "summary.json")
    assert summary.n_removed == pd.read_parquet(old / "rows.parquet").removed.sum() > 0
    stored = json.loads((old / "summary.json").read_bytes())
    old_values, read = (pd.json_normalize(each).iloc[0] for each in (stored, json.loads(summary.to_json())))
    assert old_values.to_dict() == read[old_values.index].to_dict()
    with pytest.raises(InputError, match="earlier result"):
        clean(folder / "visits.csv", old, **settings)
    rows = read_excel(old / "review.xlsx").assign(decision="remove")
    rows.to_excel(folder / "next.xlsx", index=False)
    clean(folder / "visits.csv", folder / "new", decisions=str(folder / "next.xlsx"), **settings)
    assert set(pd.read_csv(folder / "new" / "removed.csv", sep=";").id) == {11, 65, *rows.id}
    then, now = (pd.read_csv(own / "changes.csv") for own in (old, folder / "new"))
    pd.testing.assert_frame_equal(now.iloc[:, : then.shape[1]], then)
