"""No decision is lost: not by a failure, and not by where or under what name it is looked for."""

import json
import shutil
import subprocess
import time

import openpyxl
import pandas as pd
import pytest

from outsift import audit
from outsift.errors import OutsiftError
from outsift.review.matcher import OTHER_SHEET, OTHER_TARGET
from outsift.review.matching import NO_COLUMN
from outsift.review.places import folder_digest
from tests.processes import OUTSIFT, new_user, outsift
from tests.review.sheets import decide_on, given_to, outcome, sheet_for
from tests.runs import read_excel
from tests.tables import blobs

FRAME = blobs(120, noise=0.08)[0]
QUICK = {"detector": "rfoex-leaf", "evaluate": False}


@pytest.fixture
def source(tmp_path):
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def workbook(path, *sheets):
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        for name in sheets:
            FRAME.to_excel(book, sheet_name=name, index=False)
    return path


def test_the_command_keeps_equal_rows_with_ids_from_one_apart(tmp_path):
    frame = FRAME.assign(id=range(1, 121))
    frame.iloc[100, :-1] = frame.iloc[10, :-1]
    frame.to_csv(tmp_path / "t.csv", index=False)
    sheet_for(tmp_path / "t.csv", {10: "remove", 100: "keep"}, tmp_path / "sheet.csv")
    frame[::-1].to_csv(tmp_path / "t.csv", index=False)
    flags = "--target label --decisions sheet.csv --remove none --no-evaluate --no-track --out out"
    done = outsift("clean", "t.csv", *flags.split(), cwd=tmp_path)
    assert pd.read_csv(tmp_path / "out" / "removed.csv").id.tolist() == [11], done.stderr
    assert str(tmp_path / "t.decisions.json") in done.stdout


def test_a_tracking_failure_loses_no_decision(prefect, source, tmp_path):
    from mlflow import MlflowClient

    from outsift.config.clean import CleanConfig
    from outsift.flows import clean_flow
    from outsift.tracking.store import open_store

    (tmp_path / "blocked").touch()
    MlflowClient(open_store().uri).create_experiment("blocked", (tmp_path / "blocked" / "artifacts").as_uri())
    sheet = sheet_for(source, {3: "remove"}, tmp_path / "sheet.csv")
    settings = {"decisions": str(sheet), "out": str(tmp_path / "out"), "experiment": "blocked", **QUICK}
    with pytest.raises(OutsiftError, match="out"):
        clean_flow(CleanConfig(source=str(source), target="label", **settings))
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["decisions_file"]
    assert outcome(source) == ({3: "remove"}, [])


@pytest.mark.parametrize("flag", ["--no-track", pytest.param("--track", marks=pytest.mark.e2e)])
def test_a_run_that_is_killed_as_its_results_appear_has_stored_its_decisions(source, tmp_path, flag):
    sheet_for(source, {3: "remove"}, tmp_path / "sheet.csv")
    command = [*OUTSIFT, "clean", "t.csv", "--target", "label", "--decisions", "sheet.csv", "--out", "out"]
    with subprocess.Popen(
        [*command, "--no-evaluate", flag], cwd=tmp_path, env=new_user(tmp_path / "home")
    ) as run:
        while run.poll() is None and not list(tmp_path.glob(".out*")) and not (tmp_path / "out").exists():
            time.sleep(0.005)
        run.kill()
    assert run.returncode != 0
    assert outcome(source) == ({3: "remove"}, [])


@pytest.mark.parametrize(("first", "then"), [("", "North"), ("North", "")])
def test_naming_the_only_sheet_makes_no_difference(tmp_path, first, then):
    source = workbook(tmp_path / "t.xlsx", "North")
    decide_on(source, {3: "remove"}, sheet=first)
    assert outcome(source, sheet=then) == ({3: "remove"}, [])
    decide_on(source, {3: "keep"}, sheet=then)
    assert outcome(source, sheet=first) == ({3: "keep"}, [])


def test_decisions_stay_with_their_sheet_when_the_workbook_gains_another(tmp_path):
    decide_on(workbook(tmp_path / "t.xlsx", "North"), {3: "remove"})
    source = workbook(tmp_path / "t.xlsx", "South", "North")
    assert outcome(source, sheet="North") == ({3: "remove"}, [])
    assert outcome(source, sheet="South") == ({}, [OTHER_SHEET])
    assert outcome(workbook(source, "Renamed"), sheet="Renamed") == ({3: "remove"}, [])


@pytest.mark.parametrize(
    ("later", "target", "expected"),
    [
        (FRAME.rename(columns={"label": "Label", "x0": "X 0"}), "Label", ({3: "remove"}, [])),
        (FRAME.rename(columns={"label": "finding"}), "finding", ({}, [NO_COLUMN])),
        (FRAME.assign(Label=list("ab") * 60), "Label", ({}, [OTHER_TARGET])),
    ],
)
def test_under_another_target_decisions_hold_or_are_reported(source, later, target, expected):
    decide_on(source, {3: "remove"})
    later.to_csv(source, index=False)
    assert outcome(source, target=target) == expected


def test_a_file_in_the_home_and_one_beside_the_source_both_count(source, tmp_path, outsift_home):
    decide_on(source, {3: "remove", 4: "remove"})
    in_home = outsift_home / "decisions" / folder_digest(tmp_path)
    in_home.mkdir(parents=True)
    shutil.move(tmp_path / "t.decisions.json", in_home)
    assert given_to(source).reviewed.path == in_home / "t.decisions.json"
    decide_on(source, {4: "keep", 5: "remove"})
    reviewed = given_to(source).reviewed
    assert reviewed.matched.actions == {3: "remove", 4: "keep", 5: "remove"}
    assert reviewed.path == tmp_path / "t.decisions.json"
    assert f"OUTSIFT_HOME/decisions/{in_home.name}/t.decisions.json" in reviewed.matched.notes[0]


def test_decisions_beside_a_source_in_a_read_only_folder_can_be_added_to(source, outsift_home, monkeypatch):
    decide_on(source, {3: "remove"})
    monkeypatch.setattr("os.access", lambda *_: False)  # no folder is read-only to root
    decide_on(source, {4: "keep"})
    assert given_to(source).reviewed.path.is_relative_to(outsift_home)
    assert outcome(source) == ({3: "remove", 4: "keep"}, [])


@pytest.mark.parametrize(("older", "later"), [("t", "copy"), ("copy", "t")])
def test_the_later_decision_holds_whichever_file_it_is_in(source, tmp_path, older, later):
    shutil.copy(source, tmp_path / "copy.csv")
    decide_on(tmp_path / f"{older}.csv", {3: "remove"})
    decide_on(tmp_path / f"{later}.csv", {3: "keep"})
    decide_on(
        tmp_path / f"{older}.csv", {3: "remove", 4: "keep"}
    )  # its sheet again, with one more row filled in
    given_to(source, decisions=tmp_path / "copy.decisions.json").reviewed.store()
    assert outcome(source) == ({3: "keep", 4: "keep"}, [])


def test_a_sheet_overrules_a_decision_from_a_clock_that_ran_ahead(source, tmp_path):
    decide_on(source, {3: "remove"})
    file = tmp_path / "t.decisions.json"
    file.write_text(file.read_text().replace('"decided": "2', '"decided": "3'))
    decide_on(source, {3: "keep"})
    assert outcome(source) == ({3: "keep"}, [])


def test_an_old_sheet_given_again_overrules_a_decision_made_on_other_columns(source, tmp_path):
    old = sheet_for(source, {3: "remove"}, tmp_path / "old.csv")
    given_to(source, decisions=old).reviewed.store()
    FRAME.assign(more=FRAME.x0 * 2).to_csv(source, index=False)
    decide_on(source, {3: "keep"})
    assert outcome(source, decisions=old) == ({3: "remove"}, [])


@pytest.mark.parametrize("columns", [["outsift_origin"], []])
def test_a_sheet_saved_as_a_bare_list_still_fits_once_ids_from_one_have_a_gap(tmp_path, columns):
    frame, source = FRAME.assign(id=range(1, 121)), tmp_path / "t.csv"
    frame.to_csv(source, index=False)
    rows = read_excel(audit(source, "label", **QUICK).save(tmp_path / "1") / "review.xlsx")[:1]
    rows.assign(decision="keep")[["decision", "outsift_key", *columns]].to_csv(
        tmp_path / "list.csv", index=False
    )
    frame = frame.drop(index=(rows.id[0] + 50) % 119)
    # Only the origin can tell that this column was not there.
    (frame.assign(more=frame.x0 * 2) if columns else frame).to_csv(source, index=False)
    assert outcome(source, decisions=tmp_path / "list.csv") == (
        {frame.id.tolist().index(rows.id[0]): "keep"},
        [],
    )


def test_a_frames_decisions_travel_from_sheet_to_sheet_and_nothing_is_stored(tmp_path, outsift_home):
    before, sheet = set(outsift_home.rglob("*.decisions.json")), ""
    for round_ in range(3):
        result = audit(FRAME, "label", decisions=sheet, **QUICK)
        assert len(result.outcome.findings.decided) == round_ and not result.summary.decisions_file
        sheet = result.save(tmp_path / str(round_)) / "review.xlsx"
        book = openpyxl.load_workbook(sheet)
        book["Review"]["E2"] = "keep"
        book.save(sheet)
    assert set(outsift_home.rglob("*.decisions.json")) == before and not list(
        tmp_path.rglob("*.decisions.json")
    )
    read_excel(sheet).to_csv(tmp_path / "list.csv", index=False)
    assert (
        "Save the sheet as .xlsx"
        in given_to(FRAME, decisions=tmp_path / "list.csv").reviewed.matched.notes[0]
    )
