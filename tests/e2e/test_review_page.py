"""The review page in Chromium, against `outsift review` as a process of its own."""

import json
import re
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from playwright.sync_api import expect

from outsift.config.clean import CleanConfig
from outsift.inputs import load_input
from tests import runs
from tests.browser import clipped, new_page
from tests.e2e.reviewing import reviewing
from tests.tables import blobs

pytestmark = pytest.mark.e2e
expect.set_options(timeout=60_000)

NO, YES = "<script>alert(1)</script>", '"><img src=x onerror=alert(1)>'
LONG = "the_answer_to_question_seventeen_of_the_second_questionnaire_" * 2


@pytest.fixture(scope="module")
def context():
    with new_page() as page, page.context.browser.new_context() as context:
        yield context


@pytest.fixture
def open_tab(context):
    """Opens a link. No tab may meet a script error or a dialog, or ask another site for anything."""
    problems = []

    def open_(link):
        tab, site = context.new_page(), link[: link.index("/", len("http://"))]
        for event in ("pageerror", "dialog"):
            tab.on(event, lambda problem: problems.append(problem))
        tab.on("request", lambda own: own.url.startswith(site) or problems.append(own.url))
        tab.goto(link)
        return tab

    yield open_
    for tab in context.pages:
        tab.close()
    assert problems == []


@pytest.fixture
def table(tmp_path):
    """A table with markup for labels, its rows with wrong labels, and the results of a run in `out`."""
    frame, flipped = blobs(200, noise=0.04, gap=8)
    frame = frame.rename(columns={"x0": LONG, "x1": NO}).assign(
        label=frame.label.map({"no": NO, "yes": YES}), shop=["north", "north east", "south", "west"] * 50
    )
    frame.to_csv(tmp_path / "table.csv", index=False)
    runs.clean(tmp_path / "table.csv", tmp_path / "out", target="label")
    return frame, flipped.tolist()


def stored(folder):
    """What a new run would find in the decisions file."""
    return dict(
        load_input(CleanConfig(source=str(folder / "table.csv"), target="label")).reviewed.matched.actions
    )


def shown(tab):
    return int(tab.get_attribute("article", "data-row"))


def settle(tab):
    """Wait until the page takes an answer."""
    expect(tab.locator("#card")).to_have_attribute("aria-busy", "false")


def press(tab, key):
    """Returns the row that the key was for, once another has shown long enough to be answered."""
    settle(tab)
    row = shown(tab)
    tab.keyboard.press(key)
    expect(tab.locator("article")).not_to_have_attribute("data-row", str(row))
    settle(tab)
    return row


def test_a_whole_review_by_keyboard(table, tmp_path, open_tab):
    frame, flipped = table
    truth = pd.Series([NO, YES] * 100)
    with reviewing(tmp_path / "out") as (_, link):
        tab = open_tab(link)
        first = shown(tab)
        assert tab.locator(".question dd").all_inner_texts() == [frame.label[first], truth[first]]
        marked = tab.locator("tr.marked th").all_inner_texts()
        assert marked and all(name in tab.inner_text(".reason") for name in marked)
        near = [int(own.get_attribute("data-open")) for own in tab.locator("thead [data-open]").all()]
        cells = tab.locator("tr.marked").first.locator("td").all_inner_texts()
        assert len(near) == 3 and cells == frame[marked[0]][[first, *near]].astype(str).tolist()
        expect(tab.locator("#left")).to_contain_text(
            re.compile(r"About \d+ wrong labels? left\s+90% sure: \d+ to")
        )
        expect(tab.locator("#soon")).to_contain_text("in the next 20 rows")

        assert press(tab, "r") == first and stored(tmp_path) == {first: "remove"}
        skipped = press(tab, "s")
        press(tab, "u")
        assert shown(tab) == skipped
        press(tab, "u")
        assert shown(tab) == first and stored(tmp_path) == {}
        tab.keyboard.press("l")
        tab.keyboard.type(truth[first][:4])
        press(tab, "Enter")
        expected = {first: "relabel"}
        while len(expected) < 25:
            is_wrong = shown(tab) in flipped
            expected[press(tab, "a" if is_wrong else "k")] = "relabel" if is_wrong else "keep"
        assert stored(tmp_path) == expected
        expect(tab.locator("#answered")).to_contain_text("25 answered")

        tab.keyboard.press("/")
        tab.keyboard.type("shop = north\n")
        expect(tab.locator("#every")).to_be_focused()
        expect(tab.locator("#count")).to_have_text("1 to 50 of 50")
        tab.keyboard.press("Space")
        tab.keyboard.press("r")
        expect(tab.locator("#said")).to_have_text("50 rows: removed. Saved.")
        assert stored(tmp_path) == expected | dict.fromkeys(range(0, 200, 4), "remove")
        tab.keyboard.press("u")
        expect(tab.locator("#said")).to_have_text("Undone for 50 rows.")
        assert stored(tmp_path) == expected
        tab.keyboard.press("Escape")
        expect(tab.locator("article")).to_be_visible()
        expected[removed := press(tab, "r")] = "remove"

        tab.keyboard.press("/")
        tab.keyboard.press("Shift+Tab")
        expect(tab.locator("#apply")).to_be_focused()
        with tab.context.expect_page() as opened:
            tab.keyboard.press("Enter")
        listed = opened.value.locator("#decided [data-name=row]")
        expect(listed).to_have_count(len(expected))
        assert {int(number) - 1 for number in listed.all_inner_texts()} == set(expected)
        (folder,) = tmp_path.glob("out-reviewed-*")
        expect(tab.locator(".done")).to_contain_text(str(folder))
    cleaned = frame.assign(label=truth)[~pd.read_parquet(folder / "rows.parquet").removed]
    assert removed not in cleaned.index and set(expected) - {removed} <= set(cleaned.index)
    pd.testing.assert_frame_equal(pd.read_csv(folder / "cleaned.csv"), cleaned.reset_index(drop=True))


@contextmanager
def no_replies(tab):
    """The tab's requests wait until the end of the block."""
    tab.evaluate("""() => {
        const [send, held] = [window.fetch, new Promise((end) => { window.release = end; })];
        window.fetch = (...request) => held.then(() => send(...request));
    }""")
    yield
    tab.evaluate("window.release()")
    settle(tab)


def test_quick_keys_answer_for_no_unseen_row_and_none_is_lost_without_a_word(table, tmp_path, open_tab):
    with reviewing(tmp_path / "out") as (_, link):
        tab = open_tab(link)
        first = shown(tab)
        with no_replies(tab):
            tab.keyboard.type("ku")
        expect(tab.locator("#said")).to_have_text("Undone.")
        assert (shown(tab), stored(tmp_path)) == (first, {})

        with no_replies(tab):
            tab.keyboard.type("krsa")
        expect(tab.locator("#said.alert")).to_contain_text(re.compile(r"kept\. Saved\. .* not taken"))
        assert stored(tmp_path) == {first: "keep"}

        second = shown(tab)
        tab.evaluate("""() => new MutationObserver((_, observer) => {
            observer.disconnect();
            setTimeout(() => document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "r", bubbles: true})));
        }).observe(document.querySelector("#card"), {childList: true})""")  # a key just as the next row comes
        press(tab, "r")
        expect(tab.locator("#said.alert")).to_contain_text(re.compile(r"removed\. Saved\. .* not taken"))
        assert stored(tmp_path) == {first: "keep", second: "remove"}

        tab.keyboard.press("e")
        expect(tab.locator("#old")).to_contain_text("The table has")
        with no_replies(tab):
            for column in (NO, "shop"):
                tab.select_option("#editor select", label=column)
        expect(tab.locator("textarea")).to_have_value(table[0].shop[shown(tab)])
        with no_replies(tab):
            tab.select_option("#editor select", label="shop")
            tab.focus("textarea")
            tab.keyboard.type("park\nk")
        expect(tab.locator("ins")).to_have_text("park")
        expect(tab.locator("#said.alert")).to_contain_text("not taken")
        with no_replies(tab):
            tab.keyboard.type("se12\n")
        expect(tab.locator("#problem")).to_contain_text("Not saved yet")
        expect(tab.locator("textarea")).to_have_value("12")
        tab.keyboard.press("Enter")
        expect(tab.locator("ins")).to_have_text("12")
        assert stored(tmp_path) == {first: "keep", second: "remove"}


def test_a_kill_and_a_restart_lose_no_answer(table, tmp_path, open_tab):
    with reviewing(tmp_path / "out") as (process, link):
        tab = open_tab(link)
        answers = {
            press(tab, key): words for key, words in zip("kra", ["kept", "removed", "changed"], strict=True)
        }
        process.kill()
        process.wait()
        waiting = shown(tab)
        tab.keyboard.press("k")
        expect(tab.locator("#said")).to_contain_text("The review has stopped")
        assert shown(tab) == waiting
    with reviewing(tmp_path / "out") as (_, link):
        tab = open_tab(link)
        assert shown(tab) not in answers
        tab.keyboard.press("/")
        tab.select_option("select", "answered")
        expect(tab.locator("#count")).to_have_text("1 to 3 of 3")
        rows, said = (
            tab.locator(f"#found {own}").all_inner_texts() for own in ("[data-name=row]", ".answer")
        )
        assert {int(row) - 1: words.split()[0] for row, words in zip(rows, said, strict=True)} == answers


def test_two_tabs_do_not_overwrite_each_other(table, tmp_path, open_tab):
    with reviewing(tmp_path / "out") as (_, link):
        one, other = open_tab(link), open_tab(link)
        first = press(one, "k")
        assert press(other, "r") == first
        expect(other.locator("#said")).to_contain_text(f"row {first + 1} was answered elsewhere")
        second = press(other, "r")
        assert stored(tmp_path) == {first: "keep", second: "remove"}

        press(one, "u")  # its own last answer, not the latest of all
        assert stored(tmp_path) == {second: "remove"}
        press(one, "k")
        other.keyboard.press("/")
        other.keyboard.type(f"row {first + 1}\n")
        expect(other.locator("#count")).to_have_text("1 to 1 of 1")
        other.check("#every")
        other.keyboard.press("r")  # having seen the answer, it may change it
        expect(other.locator("#said")).to_have_text("1 row: removed. Saved.")
        press(one, "u")
        assert stored(tmp_path) == {first: "remove", second: "remove"}


@contextmanager
def foreign_site(folder):
    folder.mkdir()
    (folder / "index.html").write_text("<title>Another site</title>")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_a_foreign_page_can_neither_read_nor_decide_even_with_the_link(table, tmp_path, context):
    move = json.dumps({"changes": [{"row": 0, "was": "", "now": "remove"}]})
    send = "([to, body, mode]) => fetch(to, {method: body ? 'POST' : 'GET', body, mode}).then(r => r.text(), () => '')"
    embed = """([tag, src]) => new Promise((end) => document.body.append(Object.assign(
        document.createElement(tag), {src, onload: () => end("loaded"), onerror: () => end("refused")})))"""
    with (
        reviewing(tmp_path / "out") as (_, link),
        foreign_site(tmp_path / "site") as site,
        context.new_page() as tab,
    ):
        tab.goto(site)
        for path, body in {"": None, "report": None, "list": "{}", "move": move, "apply": "{}"}.items():
            assert [tab.evaluate(send, [link + path, body, mode]) for mode in ("cors", "no-cors")] == ["", ""]
        assert tab.evaluate(embed, ["script", f"{link}review.js"]) == "refused"
        tab.evaluate(embed, ["iframe", link])
        assert tab.frames[1].locator("article").count() == 0
        assert stored(tmp_path) == {}

        tab.goto(f"{link}applied")
        assert tab.inner_text("h1") == "Nothing has been applied yet"
        tab.goto(link)  # the same request counts when the page itself sends it
        assert tab.evaluate(send, [f"{link}move", move, "cors"]) and stored(tmp_path) == {0: "remove"}


def test_it_fits_a_phone_and_says_when_the_source_changes_or_goes(table, tmp_path, open_tab):
    with reviewing(tmp_path / "out") as (_, link):
        tab = open_tab(link)
        tab.set_viewport_size({"width": 390, "height": 800})
        assert clipped(tab) == [] and LONG in tab.inner_text(".beside")
        tab.get_by_role("button", name="All rows").click()
        expect(tab.locator("#count")).to_have_text("1 to 50 of 200")
        assert clipped(tab) == []
        tab.get_by_role("button", name="Tick all that have no answer").click()
        expect(tab.locator("#said")).to_have_text("200 rows ticked.")
        tab.get_by_role("button", name="Accept suggestion").click()
        expect(tab.locator("#said")).to_contain_text("had no suggestion")
        assert set(table[1]) <= set(stored(tmp_path)) and len(stored(tmp_path)) < 50
        tab.get_by_role("button", name="Undo").click()
        expect(tab.locator("#said")).to_contain_text("Undone")
        tab.get_by_role("button", name="Tick all that have no answer").click()
        tab.get_by_role("button", name="Keep as it is").click()
        expect(tab.locator("#said")).to_have_text("200 rows: kept. Saved.")
        tab.get_by_role("button", name="One at a time").click()
        expect(tab.locator("article")).to_contain_text("Every row has an answer")

        table[0][1:].to_csv(tmp_path / "table.csv", index=False)
        expect(tab.get_by_role("alert")).to_contain_text("table.csv has changed")
        (tmp_path / "table.csv").unlink()
        expect(tab.get_by_role("alert")).to_contain_text("table.csv has gone")
        with tab.context.expect_page() as opened:
            tab.click("#apply")
        expect(opened.value.locator("section")).to_contain_text(re.compile("The new run failed.*table.csv"))
