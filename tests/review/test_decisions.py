import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openpyxl
import pandas as pd
import pytest

from outsift.config.clean import CleanConfig
from outsift.data.sources import load_table
from outsift.data.sources.source import Source
from outsift.errors import InputError
from outsift.evaluation.verdict import Evaluation
from outsift.inputs import load_input
from outsift.review.fingerprints import cell_prints
from outsift.review.keys import Basis
from outsift.review.labels import class_named
from outsift.review.ledger import read_ledger
from outsift.review.matching import CHANGED, GONE, UNKNOWN
from outsift.review.places import Place
from outsift.review.row_index import RowIndex
from tests.runs import clean, read_excel
from tests.tables import blobs

QUICK = {"target": "label", "detector": "rfoex-leaf"}
OTHER = {"yes": "no", "no": "yes"}


def export(frame, path, ids):
    """Save the rows as a weekly export would. `x0` is unique, so the tests know a row by it."""
    extra = {
        "real": {"id": [f"P{round(x * 1e4) + 10**6}" for x in frame.x0]},
        "row number": {"id": np.arange(1, len(frame) + 1)},
        "none": {},
    }[ids]
    frame.assign(**extra).to_csv(path, index=False)
    return path


def fill(path, choices):
    """Type into the sheet's first rows, and return each one's `x0` and label."""
    book = openpyxl.load_workbook(path)
    header = [cell.value for cell in book["Review"][1]]
    filled = []
    for cells, choice in zip(book["Review"].iter_rows(min_row=2), choices, strict=False):
        row = dict(zip(header, cells, strict=True))
        row["decision"].value = choice
        row["new_label"].value = OTHER[row["label"].value] if choice == "relabel" else None
        filled.append((float(row["x0"].value), row["label"].value))
    book.save(path)
    return filled


def loaded(source, decisions=""):
    return load_input(CleanConfig(source=str(source), target="label", decisions=str(decisions))).reviewed


@pytest.fixture
def week(tmp_path):
    """A source with real ids after its first run: its path, and its review sheet."""
    source = export(blobs(300, noise=0.06)[0].drop_duplicates("x0"), tmp_path / "visits.csv", "real")
    clean(source, tmp_path / "1", **QUICK)
    return source, tmp_path / "1" / "review.xlsx"


@pytest.mark.parametrize("ids", ["real", "row number", "none"])
def test_two_weeks_through_the_flow(prefect, tmp_path, ids):
    from outsift.flows import clean_flow

    def run(frame, name, **settings):
        source = export(frame.assign(exported=name), tmp_path / f"visits-{name}.csv", ids)
        config = CleanConfig(
            source=str(source), target="label", evaluate=False, out=str(tmp_path), **settings
        )
        return clean_flow(config)

    everything = blobs(420, noise=0.06)[0].drop_duplicates("x0")
    first = run(everything[:300], "2027-01-04")
    choices = ["keep", "remove", "relabel"] * 3
    decided = fill(first.folder / "review.xlsx", choices)
    assert len(decided) == 9

    second = run(
        everything.sample(frac=1, random_state=1), "2027-01-11", decisions=str(first.folder / "review.xlsx")
    )
    cleaned = pd.read_csv(second.folder / "cleaned.csv").set_index("x0").label
    for (x0, label), choice in zip(decided, choices, strict=True):
        assert cleaned.get(x0) == {"keep": label, "remove": None, "relabel": OTHER[label]}[choice]
    asked = read_excel(second.folder / "review.xlsx")
    assert len(asked) == second.summary.n_undecided > 0
    assert not set(asked.x0) & {x0 for x0, _ in decided}
    changes = pd.read_csv(second.folder / "changes.csv")
    source = pd.read_csv(tmp_path / "visits-2027-01-11.csv")
    assert sorted(zip(source.x0[changes.row], changes.old_label, strict=True)) == sorted(decided[2::3])
    assert changes.new_label.tolist() == changes.old_label.map(OTHER).tolist()
    assert second.summary.decisions_file == str(tmp_path / "visits.decisions.json")

    later = loaded(export(everything[::-1], tmp_path / "visits-2027-01-18.csv", ids)).matched
    assert sorted(everything.x0[::-1].iloc[list(later.actions)]) == sorted(x0 for x0, _ in decided)


def test_a_run_is_repeated_only_while_its_decisions_stay_the_same(prefect, week):
    from outsift.flows import clean_flow

    source, sheet = week
    config = CleanConfig(
        source=str(source), out=str(source.parent), evaluate=False, skip_unchanged=True, **QUICK
    )
    before = clean_flow(config).summary
    fill(sheet, ["keep"])
    changed = clean_flow(config.model_copy(update={"decisions": str(sheet)})).summary
    assert "review decisions" in changed.changes[0]
    assert (changed.n_removed, changed.n_alarming) == (before.n_removed - 1, before.n_alarming - 1)
    assert "repeated" in clean_flow(config).summary.changes[0]


def test_decisions_accumulate_and_the_latest_holds(week, tmp_path):
    source, sheet = week
    fill(sheet, ["keep", "remove"])
    reviewed = loaded(source, sheet)
    assert not reviewed.path.exists()
    clean(source, tmp_path / "2", decisions=str(sheet), **QUICK)
    stored = reviewed.path.read_bytes()
    loaded(source, sheet).store()
    assert reviewed.path.read_bytes() == stored and json.loads(stored)["format_version"] == 2

    fill(tmp_path / "2" / "review.xlsx", ["relabel"])
    loaded(source, tmp_path / "2" / "review.xlsx").store()
    fill(sheet, ["remove", None])
    loaded(source, sheet).store()
    assert sorted(loaded(source).matched.actions.values()) == ["relabel", "remove", "remove"]


def test_overlapping_runs_lose_no_decision(week):
    source, sheet = week
    runs = []
    for i in range(6):
        fill(sheet, [None] * i + ["keep"])
        runs.append(loaded(source, sheet))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda run: run.store(), runs))
    assert len(loaded(source).matched.actions) == 6


@pytest.mark.parametrize(("ids", "whys"), [("real", [CHANGED, CHANGED, GONE]), ("none", [UNKNOWN] * 3)])
def test_a_decision_on_a_changed_row_is_reported_and_not_applied(tmp_path, ids, whys):
    frame = blobs(300, noise=0.06)[0].drop_duplicates("x0")
    source = export(frame, tmp_path / "visits.csv", ids)
    clean(source, tmp_path / "1", **QUICK)
    sheet = tmp_path / "1" / "review.xlsx"
    (edited, _), (flipped, _), (gone, _), (mended, _) = fill(sheet, ["remove", "keep", "keep", "relabel"])
    frame.loc[frame.x0 == edited, "x2"] += 0.0001
    frame.loc[frame.x0.isin([flipped, mended]), "label"] = frame.label.map(OTHER)
    frame = frame[frame.x0 != gone]
    export(frame, source, ids)
    assert [lapsed.why for lapsed in loaded(source, sheet).matched.lapsed] == whys
    findings, summary = clean(source, tmp_path / "2", decisions=str(sheet), **QUICK)
    assert findings.decided == {frame.x0.tolist().index(mended): "keep"}
    assert summary.n_lapsed == 3 and any(whys[0] in note for note in summary.notes)
    assert edited in read_excel(tmp_path / "2" / "review.xlsx").x0.tolist()
    assert "Decisions that were not applied" in (tmp_path / "2" / "report.html").read_text()


def test_a_sheet_of_this_source_is_not_refused_once_all_its_rows_have_gone(week):
    source, sheet = week
    fill(sheet, ["remove"])
    export(blobs(200, seed=9)[0], source, "real")
    assert [lapsed.why for lapsed in loaded(source, sheet).matched.lapsed] == [GONE]


def test_a_reviewers_removal_holds_under_the_veto(week, tmp_path, monkeypatch):
    source, sheet = week
    ((x0, _),) = fill(sheet, ["remove"])
    monkeypatch.setattr("outsift.pipeline.evaluate", lambda *_: Evaluation("hurts", ""))
    clean(source, tmp_path / "2", decisions=str(sheet), **QUICK)
    assert pd.read_csv(tmp_path / "2" / "removed.csv").x0.tolist() == [x0]


@pytest.mark.parametrize("name", ["saved.xlsx", "saved.csv"])
def test_a_sheet_may_be_sorted_rearranged_and_saved_by_another_program(week, name):
    source, sheet = week
    fill(sheet, ["keep", "remove", "relabel", "relabel"])
    expected = loaded(source, sheet).matched
    rows = read_excel(sheet).assign(seen="01/02/2027", amount="1,234")
    rows.loc[:3, "decision"] = [" Keep ", "REMOVE", "Relabel", None]
    rows["new_label"] = rows.new_label.str.upper()
    rows = pd.concat([rows[:6], rows[:1]]).iloc[::-1, ::-1]
    path = sheet.with_name(name)
    rows.to_csv(path, index=False, sep=";") if name.endswith("csv") else rows.to_excel(path, startrow=2)
    assert loaded(source, path).matched == expected and len(expected.relabels) == 2


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"decision": "delete"}, "row 3: the decision is 'delete'"),
        ({"decision": "relabel"}, "row 3: .* new_label is empty"),
        ({"decision": "relabel", "new_label": "maybe"}, "row 3: The new label is 'maybe'.* 'no', 'yes'"),
        ({"decision": "keep", "new_label": "maybe"}, "Choose relabel, or empty"),
        ({"decision": "keep", "outsift_key": None}, "names no row"),
        ({"row_number": 9999}, "only some columns had been sorted"),
    ],
)
def test_a_line_that_makes_no_sense_is_refused_by_its_number(week, cells, message):
    source, sheet = week
    rows = read_excel(sheet).astype(object)
    rows.loc[1, list(cells)] = list(cells.values())
    rows.to_excel(sheet, index=False)
    with pytest.raises(InputError, match=message):
        loaded(source, sheet)


def test_files_that_are_no_sheet_of_this_table_are_refused(week, tmp_path):
    source, sheet = week
    fill(sheet, ["keep"])
    other = export(blobs(200, seed=9)[0], sheet.with_name(source.name), "real")
    rows = read_excel(sheet)[:1]
    pd.concat([rows, rows.assign(decision="remove")]).to_excel(tmp_path / "twice.xlsx")
    (tmp_path / "broken.xlsx").write_bytes(sheet.read_bytes()[:500])
    for table, file, message in [
        (other, sheet, "another table"),
        (source, tmp_path / "twice.xlsx", "row 3: row 2 decides otherwise"),
        (source, tmp_path / "broken.xlsx", "cannot be read"),
        (source, tmp_path / "absent.xlsx", "There is no review sheet"),
        (source, other, "no columns named decision"),
    ]:
        with pytest.raises(InputError, match=message):
            loaded(table, file)


@pytest.mark.parametrize(
    "content", ["{", "[]", '{"format_version": 3, "reviews": []}', '{"format_version": 1, "reviews": [1]}']
)
def test_a_damaged_decisions_file_is_refused_and_not_passed_over(tmp_path, content):
    (tmp_path / "a.decisions.json").write_text(content)
    with pytest.raises(InputError, match="Mend the file"):
        read_ledger(tmp_path / "a.decisions.json")


def test_a_renamed_source_takes_its_decisions_along(week, tmp_path):
    source, sheet = week
    fill(sheet, ["keep"])
    clean(source, tmp_path / "2", decisions=str(sheet), **QUICK)
    renamed = source.rename(tmp_path / "final.csv")
    assert not loaded(renamed).matched.actions
    assert len(loaded(renamed, tmp_path / "visits.decisions.json").matched.actions) == 1
    fill(tmp_path / "2" / "review.xlsx", ["remove"])
    loaded(renamed, tmp_path / "2" / "review.xlsx").store()
    assert sorted(loaded(renamed).matched.actions.values()) == ["keep", "remove"]


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("visits_20270104_0630.csv.gz", "visits"),
        ("2027-W03 visits.xlsx", "visits"),
        ("visits week 12.csv", "visits"),
        ("04.01.2027.csv", "table"),
        ("site2.csv", "site2"),
    ],
)
def test_the_decisions_file_is_named_after_the_source_less_its_date(tmp_path, name, stem):
    assert Place.of(Source.parse(tmp_path / name)).files()[0] == tmp_path / f"{stem}.decisions.json"


def test_a_source_that_is_no_file_has_its_decisions_in_the_home(outsift_home):
    assert Place.of(Source.parse("openml:37")).files() == [
        outsift_home / "decisions" / "openml-37.decisions.json"
    ]


def test_a_cell_is_known_whatever_type_its_column_has():
    numbers, texts = pd.Series([1, 0.1 + 0.2, np.nan, -0.0]), pd.Series([" 1", "0.3", None, "0"])
    assert cell_prints(numbers).tolist() == cell_prints(texts).tolist()
    assert len(set(cell_prints(pd.Series([10**14, 10**14 + 1, "nan", "", 1.0000001, 1])))) == 6


def test_stored_keys_stay_valid(tmp_path):
    """Users' decisions files hold such keys, so a different one here would void them."""
    (tmp_path / "t.csv").write_text("n,x,ward,site,label\n1,1.5,north,A,a\n2,2.5,south,A,b\n")
    index = RowIndex(load_table(str(tmp_path / "t.csv")), Basis("label", "", ("ward", "x"), "n", ("site",)))
    text, site = (hashlib.blake2b(cells, digest_size=8).hexdigest() for cells in (b"north\x1f1.5", b"A"))
    assert str(index.keys([0])[0]) == f"r1-65df60a382ba4b32-40f89e39-1of1-w{text}{site[:8]}-n1"


@pytest.mark.parametrize(
    ("text", "classes", "expected"),
    [("hId", ["hid", "hId"], 1), ("HID", ["hid", "hId"], -1), ("7", ["007", "8"], 0), ("1", [0.0, 1.0], 1)],
)
def test_a_new_label_is_the_one_class_that_it_can_mean(text, classes, expected):
    assert class_named(text, classes) == expected
