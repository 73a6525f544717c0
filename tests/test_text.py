import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outsift.text import inert, printable


def test_control_characters_are_spelt_out_and_words_are_left_alone():
    assert printable("a\x1b[2J\r\n\x9b\u202e\udcff") == r"a\x1b[2J\r\n\x9b\u202e\udcff"
    assert printable(words := "příjmení 年齢 می\u200cخواهم C:\\new") == words


@given(st.text(st.characters(categories=["Cc", "Cs", "Zl", "Zp", "Ll"])))
def test_printable_text_is_one_line_that_any_utf8_stream_takes(text):
    shown = printable(text).encode().decode()
    assert {unicodedata.category(each) for each in shown}.isdisjoint({"Cc", "Zl", "Zp"})
    assert printable(shown) == shown


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(1)", " =1", "\t1", "\r1", "\n=1", "-ve"])
def test_text_that_a_spreadsheet_would_run_gets_an_apostrophe(text):
    assert inert(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "-1", "+1", "-0,5", "-", "+", "a=b"])
def test_other_text_stays(text):
    assert inert(text) == text
