import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from outsift.explain.row_set import RowSet, as_bits


@given(st.integers(1, 200), st.floats(0, 1), st.integers(0, 99))
def test_it_agrees_with_a_list(n, share, seed):
    marked = np.random.default_rng(seed).random(n) < share
    rows, listed = RowSet(as_bits(marked)), np.flatnonzero(marked).tolist()
    assert [rows.nth(i) for i in range(len(rows))] == listed
    assert [row for row in range(-1, n) if row in rows] == listed
    assert [rows.before(row) for row in range(n + 1)] == [0, *marked.cumsum()]
