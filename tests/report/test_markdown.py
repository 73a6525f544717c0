import html
import re

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from outsift.report.markdown import table


@given(st.text(alphabet="ab<>|*_[]()!`\\&#;:/=~", min_size=1))
@example("<script>alert(1)</script>")
@example("![x](http://127.0.0.1/x.png)")
def test_a_cell_comes_out_as_the_text_that_went_in(text):
    page = MarkdownIt().enable(["table", "strikethrough"]).render(table([["name"], [text]]))
    (cell,) = re.findall(r"<td>([^<]*)</td>", page)
    assert html.unescape(cell) == text
