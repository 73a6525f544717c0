import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from outsift.checks.conflicts import find_conflicts
from outsift.config.table import ColumnOptions
from outsift.data.columns.roles import as_given, infer_dataset

row = st.tuples(
    st.sampled_from([0.0, -0.0, 1.5, None]),
    st.sampled_from(["u", "v", None]),
    st.sampled_from([*"abc", None]),
)


@given(st.lists(row, max_size=25))
def test_conflicts_are_those_found_by_comparing_every_pair(rows):
    rows = [(7.0, "w", "a"), (8.0, "w", "b"), *rows]
    expected = {
        i
        for i, own in enumerate(rows)
        for other in rows
        if own[:2] == other[:2] != (None, None) and own[2] and other[2] and own[2] != other[2]
    }
    found = find_conflicts(as_given(pd.DataFrame(rows, columns=["x", "z", "label"]), "label"))
    assert set(found) == expected
    for i, reason in found.items():
        other = rows[int(reason.split("row ")[1].split(",")[0]) - 1]
        assert other[:2] == rows[i][:2] and other[2] != rows[i][2] and reason.endswith(f"'{other[2]}'.")


def test_rows_equal_but_for_id_and_label_name_each_other():
    frame = pd.DataFrame({"id": ["p", "q", "r", "s"], "x": [1.5, 1.5, 2.5, 2.5], "label": [*"abaa"]})
    assert find_conflicts(infer_dataset(frame, ColumnOptions(target="label"))) == {
        0: "Has the same features as id q, which is labelled 'b'.",
        1: "Has the same features as id p, which is labelled 'a'.",
    }
