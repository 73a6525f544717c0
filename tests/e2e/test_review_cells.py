"""Numbers and cells on the review page, in Chromium."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import outsift
from tests.browser import new_page
from tests.e2e.reviewing import reviewing
from tests.e2e.test_review_page import press, settle, shown
from tests.review.test_edits import CODED, GERMAN, MISSPELT, visits
from tests.review.test_without_classes import SLIPPED, prices

pytestmark = pytest.mark.e2e


def open_row(tab, row):
    tab.keyboard.press("/")
    tab.keyboard.type(f"row {row + 1}\n")
    expect(tab.locator("#count")).to_have_text("1 to 1 of 1")
    tab.click(f"#found [data-open='{row}']")
    expect(tab.locator("article")).to_have_attribute("data-row", str(row))
    expect(tab.locator("article")).to_be_visible()
    settle(tab)


def test_a_number_is_accepted_or_typed(tmp_path):
    (frame, true), source = prices(), tmp_path / "flats.csv"
    frame.to_csv(source, **GERMAN)
    outsift.audit(source, "price", evaluate=False, out=tmp_path / "out")
    with reviewing(tmp_path / "out") as (_, link), new_page() as tab:
        tab.goto(link)
        expect(tab.locator("#left")).to_contain_text("wrong values left")
        expect(tab.locator(".usual")).to_contain_text(" to ")
        assert shown(tab) in SLIPPED
        accepted = press(tab, "a")
        typed = shown(tab)
        tab.keyboard.press("l")
        tab.keyboard.type("dear\n")
        expect(tab.locator("#problem")).to_contain_text("it holds numbers")
        tab.fill("textarea", "12.5")
        press(tab, "Enter")
        expect(tab.locator("#said")).to_contain_text("changed to 12,5")
    outsift.audit(source, "price", evaluate=False, remove="none", out=tmp_path / "next")
    cleaned = pd.read_csv(tmp_path / "next" / "cleaned.csv", sep=";", decimal=",")
    assert cleaned.price[[accepted, typed]].tolist() == [true[accepted], 12.5]


def test_cells_are_changed_without_a_word_of_labels(tmp_path):
    frame, markup = visits().drop(columns="label"), '<img src=x onerror="alert(1)">'
    frame.to_csv(tmp_path / "visits.csv", index=False)
    outsift.audit(tmp_path / "visits.csv", out=tmp_path / "out")
    with reviewing(tmp_path / "out") as (_, link), new_page() as tab:
        tab.goto(link)
        open_row(tab, MISSPELT)
        assert "label" not in tab.locator("body").text_content().lower()
        press(tab, "a")
        open_row(tab, CODED)
        tab.keyboard.press("e")
        expect(tab.locator("#old")).to_have_text("The table has: -999")
        tab.keyboard.type("44\n")
        expect(tab.locator("ins")).to_have_text("44")
        expect(tab.locator("#editor")).to_be_hidden()
        tab.keyboard.press("e")
        expect(tab.locator("textarea")).to_be_focused()
        tab.keyboard.press("Shift+Tab")
        tab.keyboard.press("w")
        expect(tab.locator("textarea")).to_have_value(frame.ward[CODED])
        tab.keyboard.press("Tab")
        tab.keyboard.type(f"{markup}\n")
        expect(tab.locator("ins")).to_have_text(["44", markup])
        tab.keyboard.press("u")
        expect(tab.locator("ins")).to_have_text(["44"])
        with tab.expect_popup() as opened:
            tab.click("#apply")
        expect(tab.locator(".done")).to_be_visible(timeout=120_000)
        opened.value.close()
    frame.loc[CODED, "age"], frame.loc[MISSPELT, "ward"] = 44, "cardiology"
    pd.testing.assert_frame_equal(pd.read_csv(next(tmp_path.glob("out-reviewed-*/cleaned.csv"))), frame)
