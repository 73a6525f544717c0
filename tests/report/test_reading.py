"""The report as a person reads it: searched, printed, on a phone, with long names, and after a review."""

import html
import re

import openpyxl
import pytest

from tests import runs
from tests.browser import clipped, new_page
from tests.tables import blobs

COLUMN = "the_answer_to_question_seventeen_of_the_second_questionnaire_" * 2
CLASSES = {
    "no": "NotSatisfiedWithTheService" * 4 + "AtAll",
    "yes": "NotSatisfiedWithTheService" * 4 + "Today",
}


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    """The report of a second run, and the first three rows of the sheet, which were decided in between."""
    folder = tmp_path_factory.mktemp("reading")
    frame, _ = blobs(400, noise=0.15)
    frame = frame.rename(columns={"x0": f"{COLUMN}a", "x1": f"{COLUMN}b"})
    frame = frame.assign(label=frame.label.map(CLASSES), ref=[f"c{i}" for i in range(400)])
    frame.to_csv(folder / "table.csv", index=False)
    settings = {"target": "label", "id": "ref", "classifiers": ["j48"], "repeats": 1}
    runs.clean(folder / "table.csv", folder / "first", **settings)
    book = openpyxl.load_workbook(folder / "first" / "review.xlsx")
    header, *rows = book["Review"].iter_rows(max_row=4)
    rows = [dict(zip([cell.value for cell in header], row, strict=True)) for row in rows]
    for row, decision in zip(rows, ["keep", "remove", "relabel"], strict=True):
        row["decision"].value = decision
    (rows[2]["new_label"].value,) = set(CLASSES.values()) - {rows[2]["label"].value}
    book.save(folder / "sheet.xlsx")
    runs.clean(folder / "table.csv", folder / "second", True, decisions=folder / "sheet.xlsx", **settings)
    return folder / "second" / "report.html", [
        {name: cell.value for name, cell in row.items()} for row in rows
    ]


@pytest.fixture(scope="module")
def browser_tab():
    with new_page() as tab:
        yield tab


@pytest.fixture
def tab(browser_tab, reviewed):
    browser_tab.emulate_media(media="screen")
    browser_tab.set_viewport_size({"width": 1280, "height": 800})
    browser_tab.goto(reviewed[0].as_uri())
    return browser_tab


def test_the_decided_rows_are_listed_with_their_decisions(reviewed):
    report, rows = reviewed
    section = re.search(r'<section id="decided">.*?</section>', report.read_text("utf-8"), re.DOTALL)[0]
    cells = [
        [html.unescape(re.sub("<[^>]*>", "", cell)) for cell in re.findall("<td.*?</td>", row)]
        for row in re.findall("<tr><td.*?</tr>", section, re.DOTALL)
    ]
    assert sorted(cells) == sorted(
        [str(row["row_number"]), row["id"], row["label"], past, row["new_label"] or ""]
        for row, past in zip(rows, ["kept", "removed", "relabelled"], strict=True)
    )


@pytest.mark.e2e
def test_an_exact_row_number_or_id_comes_first_in_a_search(tab):
    numbers = tab.locator("#rows tbody tr:visible [data-name=row]")
    before = numbers.all_inner_texts()
    short = [number for number in before if len(number) <= 2][-1]  # other rows hold these digits too
    for query in (short, f"row {short}", f"C{int(short) - 1}"):
        tab.fill("#rows input", query)
        assert numbers.all_inner_texts()[0] == short != before[0]
    tab.fill("#rows input", short)
    assert numbers.count() > 1
    tab.fill("#rows input", "")
    assert numbers.all_inner_texts() == before


@pytest.mark.e2e
def test_the_first_screen_leads_to_the_flagged_rows_also_in_a_notebooks_frame(tab, reviewed):
    tab.set_content('<iframe sandbox="allow-scripts" style="width: 390px; height: 300px"></iframe>')
    tab.evaluate("page => document.querySelector('iframe').srcdoc = page", reviewed[0].read_text("utf-8"))
    frame = tab.frame_locator("iframe")
    link = frame.get_by_role("link", name=re.compile("flagged rows"))
    assert link.bounding_box()["y"] < 300
    link.click()
    assert 0 < frame.locator("#rows h2").bounding_box()["y"] < 300


@pytest.mark.e2e
def test_printing_loses_no_row_even_after_a_search(tab):
    tab.fill("#rows input", "c1")
    tab.set_viewport_size({"width": 700, "height": 800})
    tab.emulate_media(media="print")
    assert tab.locator("tbody tr:visible").count() == tab.locator("tbody tr").count() > 50
    assert tab.evaluate(
        "[...document.querySelectorAll('.scroll')].every(e => e.scrollHeight <= e.clientHeight)"
    )
    assert clipped(tab) == []


@pytest.mark.e2e
@pytest.mark.parametrize("width", [390, 1280])
def test_long_names_are_whole_and_nothing_is_clipped(tab, width):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.click("#rows summary")
    assert clipped(tab) == []
    for section in ("#classes", "#confusions", "#map", "#rows"):
        assert all(name in tab.inner_text(section) for name in CLASSES.values())
    assert all(f"{COLUMN}b" in tab.inner_text(place) for place in ("#columns", "#rows details[open]"))
