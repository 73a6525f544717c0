import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from outsift.data.encoding import Schema
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Scores
from outsift.findings.removal import select


def removed(score, labels, rate=None, cells=None):
    """`score` also serves as p_wrong. Rows differ unless `cells` says otherwise."""
    cells = np.arange(len(labels)) if cells is None else cells
    rows = LabelledRows.build(Schema.numeric(1).wrap(cells[:, None].astype(float)), labels)
    return np.flatnonzero(select(rows, Scores(score, score, None, None, None), rate)).tolist()


def test_a_rate_takes_an_exact_count_with_ties_going_to_earlier_rows():
    assert removed(np.r_[[0.0] * 37, [1.0] * 13], np.arange(50) % 2, 0.05) == [
        37,
        38,
        39,
    ]  # 2.5 rows round up


def test_a_class_loses_at_most_three_times_the_share_and_a_tiny_one_nothing():
    labels = np.repeat([0, 1, 2], [9, 40, 151])
    assert np.bincount(labels[removed(-np.arange(200.0), labels, 0.05)]).tolist() == [0, 6, 4]


def test_auto_takes_the_surest_half_of_a_class_at_most():
    labels = np.repeat([0, 1, 2], [9, 11, 20])
    p_wrong = np.r_[[0.9] * 9, np.linspace(0.6, 0.9, 11), [0.5] * 19, 0.51]
    assert removed(p_wrong, labels) == [15, 16, 17, 18, 19, 39]


def test_equal_rows_are_never_all_dropped():
    p_wrong = np.r_[[0.9] * 3, [0.0] * 37]
    assert removed(p_wrong, np.zeros(40, dtype=int), cells=np.r_[0, 0, np.arange(2, 40)]) == [0, 2]


@given(st.integers(0, 2**32), st.integers(1, 300), st.integers(0, 30))
def test_a_rate_equals_a_plain_walk_down_the_ranking(seed, n, percent):
    rng = np.random.default_rng(seed)
    score, labels = rng.integers(5, size=n).astype(float), rng.geometric(0.5, size=n) - 1
    sizes, expected = np.bincount(labels), []
    for row in sorted(range(n), key=lambda row: -score[row]):
        size, lost = sizes[labels[row]], sum(labels[expected] == labels[row])
        if (
            len(expected) < (percent * n + 50) // 100
            and size >= 10
            and 100 * (lost + 1) <= 3 * percent * size
        ):
            expected.append(row)
    assert removed(score, labels, percent / 100) == sorted(expected)
