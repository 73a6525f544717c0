import html
import re

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from outsift import audit
from outsift.report.markdown import overview, table
from tests.tables import one_way_exceptions


@given(st.text(alphabet="ab<>|*_[]()!`\\&#;:/=~", min_size=1))
@example("<script>alert(1)</script>")
@example("![x](http://127.0.0.1/x.png)")
def test_a_cell_comes_out_as_the_text_that_went_in(text):
    page = MarkdownIt().enable(["table", "strikethrough"]).render(table([["name"], [text]]))
    (cell,) = re.findall(r"<td>([^<]*)</td>", page)
    assert html.unescape(cell) == text


def test_the_overview_gives_the_advice_and_the_question_but_no_cell():
    frame = one_way_exceptions().assign(shop="secret shop", ref=[f"secret-{i}" for i in range(1000)])
    frame = frame.assign(billed=frame.label.map({"member": "secret yes", "guest": "secret no"}))
    text = html.unescape(overview(audit(frame, "label", evaluate=False).summary))
    for words in ("No row was removed", "billed (gives the label away)", "Can the labels", "labels='judged'"):
        assert words in text
    assert "secret" not in text
