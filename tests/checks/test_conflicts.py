from collections import Counter

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from outsift import find_outliers
from outsift.checks.conflicts import find_conflicts
from outsift.config.table import ColumnOptions
from outsift.data.columns.roles import as_given, infer_dataset
from outsift.data.labelled_rows import LabelledRows
from tests.tables import blobs

row = st.tuples(
    st.sampled_from([0.0, -0.0, 1.5, None]),
    st.sampled_from(["u", "v", None]),
    st.sampled_from([*"abc", None]),
)


def conflicts(table):
    return find_conflicts(table, LabelledRows.of(table)).reasons


@given(st.lists(row, max_size=23))
def test_conflicts_are_the_rows_that_a_count_of_their_equals_outvotes_or_ties(rows):
    rows = [(7.0, "w", "a"), (8.0, "w", "b"), *rows]
    expected = set()
    for i, own in enumerate(rows):
        votes = Counter(other[2] for other in rows if other[2] and own[:2] == other[:2] != (None, None))
        if own[2] and any(n >= votes[own[2]] for label, n in votes.items() if label != own[2]):
            expected.add(i)
    found = conflicts(as_given(pd.DataFrame(rows, columns=["x", "z", "label"]), "label"))
    assert set(found) == expected
    for i, reason in found.items():
        other = rows[int(reason.split("row ")[1].split()[0].rstrip(",")) - 1]
        assert other[:2] == rows[i][:2] and other[2] != rows[i][2] and reason.endswith(f"'{other[2]}'.")
        assert (f" and {rows.count(other) - 1} more" in reason) == (rows.count(other) > 1)


def test_a_lone_pair_name_each_other():
    frame = pd.DataFrame({"id": ["p", "q", "r", "s"], "x": [1.5, 1.5, 2.5, 2.5], "label": [*"abaa"]})
    assert conflicts(infer_dataset(frame, ColumnOptions(target="label"))) == {
        0: "Has the same features as id q, which is labelled 'b'.",
        1: "Has the same features as id p, which is labelled 'a'.",
    }


def test_of_many_equal_rows_only_the_dissenter_is_flagged():
    frame, _ = blobs(400, gap=8)
    frame = pd.concat([frame, frame.iloc[[0] * 200], frame.iloc[[0]].assign(label="yes")], ignore_index=True)
    rows = find_outliers(frame, "label")
    assert np.flatnonzero(rows["flagged"]).tolist() == [600]
    assert "same features as row 0 and 200 more" in rows["reason"][600]


def test_where_rows_coincide_by_chance_one_note_says_so_and_none_is_a_conflict():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(4, size=(800, 3)), columns=["stage", "grade", "site"])
    rows = find_outliers(frame.assign(relapse=rng.random(800) < (1 + frame.stage) / 7), "relapse")
    assert "conflict" not in set(rows["kind"])
    assert sum("different cases coincide" in note for note in rows.attrs["notes"]) == 1


def test_many_records_that_were_entered_twice_are_all_conflicts():
    frame, _ = blobs(400, gap=1)
    again = frame[:40].assign(label=frame.label[:40].map({"yes": "no", "no": "yes"}))
    rows = find_outliers(pd.concat([frame, again], ignore_index=True), "label")
    assert np.flatnonzero(rows["kind"] == "conflict").tolist() == [*range(40), *range(400, 440)]
