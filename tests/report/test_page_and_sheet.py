import html
import re
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from outsift.config.clean import CleanConfig
from outsift.inputs import load_input
from outsift.report import page, sheet
from outsift.report.summary import Links, summarise
from outsift.report.wording import with_interval
from tests import runs
from tests.browser import new_page
from tests.runs import read_excel
from tests.tables import blobs

SCRIPT = "<script>console.error('ran')</script>"
CELLS = ["=1+1", SCRIPT, '"><img src=x onerror=alert(1)>', "{{ 7*7 }}", "<r>&</r>", "{=1+1}", "007"]
QUICK = {"target": "label", "detector": "rfoex-leaf"}


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A run on a table with markup and formulas in its name, headers, ids, labels and cells."""
    folder = tmp_path_factory.mktemp("hostile")
    frame, _ = blobs(300, noise=0.1)
    frame = frame.rename(columns={"x0": SCRIPT, "x1": "=1+1", "x2": "decision"}).assign(
        label=frame.label.map({"yes": SCRIPT, "no": "=1+1"}),
        note=np.resize(CELLS, 300),
        ref=[f"=<b>{i}" for i in range(300)],
    )
    frame.to_csv(folder / "<i>table.csv", index=False)
    settings = {"id": "ref", "remove": "10%", "classifiers": ["j48"], "repeats": 1}
    findings, summary = runs.clean(folder / "<i>table.csv", folder / "out", True, **settings, **QUICK)
    return folder / "out", frame, findings, summary


def run_on(frame, folder, **settings):
    frame.to_csv(folder / "table.csv", index=False)
    _, summary = runs.clean(folder / "table.csv", folder / "out", **QUICK | settings)
    return (folder / "out" / "report.html").read_text(encoding="utf-8"), summary


def test_the_page_tells_the_findings_first_and_holds_every_reason_as_text(hostile):
    folder, _, findings, summary = hostile
    text = (folder / "report.html").read_text(encoding="utf-8")
    sections = ["found", "verdict", "classes", "confusions", "scores", "map", "rows", "columns"]
    assert re.findall(r'<section id="(\w+)"', text) == sections
    assert text.count("<script") == 1 and "<img" not in text and "<i>table" not in text
    shown = html.unescape(re.sub(r"<[^>]*>", "", text))
    assert all(with_interval(summary.evaluation.gain(arm)) in shown for arm in ("cleaned", "random"))
    assert all(reason in shown for reason in findings.rows.reason.dropna())


def test_the_sheet_holds_the_cells_as_text_and_offers_the_choices(hostile):
    folder, frame, findings, _ = hostile
    book = openpyxl.load_workbook(folder / "review.xlsx")
    assert {cell.data_type for each in book for row in each.iter_rows() for cell in row} == {"s", "n"}
    header, *values = book["Review"].values
    rows = pd.DataFrame(values, columns=header)
    source = frame.iloc[rows.row_number - 1]
    assert sorted(rows.row_number - 1) == findings.where("flagged").tolist()
    assert set(source.note) == set(CELLS)
    for ours, theirs in {
        "id": "ref",
        "label": "label",
        "=1+1": "=1+1",
        "decision (table)": "decision",
    }.items():
        assert rows[ours].tolist() == source[theirs].tolist()
    assert rows.note.str.strip().tolist() == source.note.tolist()
    lists = {
        header[each.sqref.ranges.copy().pop().min_col - 1]: each.formula1
        for each in book["Review"].data_validations.dataValidation
    }
    assert lists == {
        "decision": '"keep,remove,relabel,accept"',
        "new_label": "outsift!$B$1:$B$2",
        "cell_column": "outsift!$C$1:$C$7",
    }
    assert {cell.value for cell in book["outsift"]["B"] if cell.value} == {SCRIPT, "=1+1"}


def test_a_label_that_looks_like_a_formula_can_be_chosen(hostile, tmp_path):
    folder, _, _, summary = hostile
    book = openpyxl.load_workbook(folder / "review.xlsx")
    row = next(row for row in book["Review"].iter_rows(min_row=2) if row[2].value == SCRIPT)
    row[5].value, row[5].data_type = "=1+1", "s"
    book.save(tmp_path / "review.xlsx")
    loaded = load_input(CleanConfig(**summary.settings | {"decisions": str(tmp_path / "review.xlsx")}))
    assert loaded.reviewed.matched.relabels == {row[0].value - 1: loaded.dataset.classes.index("=1+1")}


def test_long_lists_are_cut_and_say_so_without_hiding_a_rare_kind(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet, "MAX_ROWS", 500)
    frame, _ = blobs(6000, noise=0.2)
    frame.loc[np.argmin(frame.x0 + frame.x1), ["x3", "label"]] = [1e6, "no"]
    text, summary = run_on(frame, tmp_path, remove="20%")
    assert f"The {page.MAX_ROWS} most suspect of {summary.n_flagged:,} rows" in text
    assert (
        text.count('<td class="reason">') == page.MAX_ROWS + 1 and len(text.encode()) < 500_000
    )  # and one cell
    listed = read_excel(tmp_path / "out" / "review.xlsx", sheet_name=None)
    assert listed["Review"].kind.value_counts().to_dict() == {"outlier": 499, "odd_value": 1}
    assert "The 500 most suspect are listed" in listed["How to"].iloc[0, 0]


def test_a_run_without_flags_shows_what_it_skipped_and_no_password(tmp_path, monkeypatch):
    links = Links("abc", "https://me:hunter2@mlflow.test", "https://me:hunter2@mlflow.test/#/runs")
    monkeypatch.setattr("outsift.api.summarise", lambda *given: replace(summarise(*given), mlflow=links))
    text, summary = run_on(blobs(100, gap=30)[0], tmp_path, detector="consensus")
    assert summary.n_flagged == 0 and "None is detectable" in text
    assert "Steps that were skipped" in text and "Not evaluated, as asked:" in text
    assert "hunter2" not in text
    assert read_excel(tmp_path / "out" / "review.xlsx").empty


@pytest.mark.e2e
@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_works_offline_in_a_sandboxed_frame_like_mlflows(hostile, width):
    folder, _, findings, _ = hostile
    problems, requests, address = [], [], (folder / "report.html").as_uri()
    with new_page(width) as tab:
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda problem: problems.append(problem))
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(address)
        assert tab.evaluate("document.documentElement.scrollWidth") == width
        assert tab.inner_text("h1") == "Suspect rows in <i>table"

        tab.goto("about:blank")
        tab.set_content('<iframe sandbox="allow-scripts" style="width: 100%; height: 800px"></iframe>')
        content = (folder / "report.html").read_text(encoding="utf-8")
        tab.evaluate("content => document.querySelector('iframe').srcdoc = content", content)
        section = tab.frame_locator("iframe").locator("#rows")
        section.get_by_role("button", name="Row").click()
        numbers = section.locator("tbody tr:visible td:first-child")
        assert list(map(int, numbers.all_inner_texts())) == (findings.where("flagged") + 1).tolist()
        assert set(section.locator("[data-name=label]").all_inner_texts()) == {SCRIPT, "=1+1"}
        section.get_by_role("searchbox").fill("ONERROR")
        expected = [row + 1 for row in findings.where("flagged") if "onerror" in CELLS[row % len(CELLS)]]
        assert list(map(int, numbers.all_inner_texts())) == expected != []
    assert (problems, requests) == ([], [address])


def awkward(name):
    rng = np.random.default_rng(0)
    frame, _ = blobs(600, noise=0.05)
    return {
        "four rows": frame[:4].assign(label=list("abab")),
        "numbers for labels": frame.assign(label=np.where(frame.index % 50, frame.label == "yes", np.nan)),
        "extreme values": frame.assign(x0=frame.x0 * 1e300, x1=frame.x1.where(frame.x1 < 5, np.inf) * 1e-300),
        "many levels": frame.assign(x0=[f"town {i}" for i in rng.integers(300, size=600)], x1=frame.x1 > 2),
        "many classes": frame.assign(label=[f"class {i}" for i in rng.integers(60, size=600)]),
        "only conflicts": pd.DataFrame({"x0": [0, 0, 1, 1] * 20, "label": list("ab") * 40}),
        "wide": pd.DataFrame(rng.normal(size=(60, 400))).add_prefix("x").assign(label=list("ab") * 30),
    }[name]


@pytest.mark.parametrize(
    "name",
    ["four rows", "numbers for labels", "extreme values", "many levels", "many classes", "only conflicts", "wide"],
)  # fmt: skip
def test_an_awkward_table_gets_its_reasons_and_a_page_without_gaps(tmp_path, name):
    text, summary = run_on(awkward(name), tmp_path, use=["x0"])
    rows = pd.read_parquet(tmp_path / "out" / "rows.parquet")
    assert rows.reason[rows.flagged].notna().all()
    assert len(read_excel(tmp_path / "out" / "review.xlsx")) == summary.n_flagged
    assert not re.search(r'="-?(nan|inf)', text)
