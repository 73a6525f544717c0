from math import log2

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from outsift.data.encoding import FeatureMatrix
from outsift.learners import JRip
from outsift.learners.description_length import error_bits, rule_bits, weed
from outsift.learners.ranks import rank
from outsift.learners.ripper_rule import NO_LIMIT, divide, prune
from tests.learners.tables import mixed, repeated


def problem_of(frame, y):
    problem = JRip()._problem(rank(FeatureMatrix.of(frame)))
    problem.positive[:] = y
    return problem


def planted(n, noise, seed):
    """The class is (colour = red and size >= 7) or weight <= 0."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(10, size=(n, 3)), columns=["size", "weight", "idle"])
    frame["colour"] = rng.choice(["red", "green", "blue"], n)
    truth = ((frame["colour"] == "red") & (frame["size"] >= 7)) | (frame["weight"] <= 0)
    return frame, truth.to_numpy() ^ (rng.random(n) < noise)


def test_classes_get_rules_from_the_rarest_up():
    X, y = repeated(["x"], (30, 1, "common"), (9, 2, "rare"), (18, 3, "middle"))
    assert str(JRip().fit(X, y)).splitlines() == [
        "x >= 2 and x <= 2: rare (9)",
        "x >= 3: middle (18)",
        "otherwise: common (30)",
    ]


def test_a_gap_or_a_new_level_meets_no_condition():
    model = JRip().fit(*repeated(["a"], (9, "p", "x"), (18, "q", "y"), (2, None, "x")))
    assert str(model) == "a = p: x (9)\notherwise: y (20/2)"
    new = pd.DataFrame({"a": ["p", None, "new"]})
    assert_allclose(model.predict_proba(new), [[1, 0], [0.1, 0.9], [0.1, 0.9]])


@pytest.mark.parametrize("seed", range(3))
def test_finds_planted_rules_under_noise(seed):
    model = JRip(random_state=seed).fit(*planted(3000, 0.05, seed))
    found = {frozenset(line.split(":")[0].split(" and ")) for line in str(model).splitlines()}
    assert found == set(map(frozenset, [["colour = red", "size >= 7"], ["weight <= 0"], ["otherwise"]]))


def test_optimising_shortens_the_rules_and_loses_no_accuracy():
    test = planted(5000, 0, 99)
    tables = [planted(600, 0.15, seed) for seed in range(12)]
    plain, optimised = ([JRip(n_optimisations=k).fit(*table) for table in tables] for k in (0, 2))
    assert sum(len(m.rules_.feature) for m in optimised) < sum(len(m.rules_.feature) for m in plain)
    assert sum(m.score(*test) for m in optimised) >= sum(m.score(*test) for m in plain)


def test_noise_gets_next_to_no_rules():
    rng = np.random.default_rng(0)
    assert JRip().fit(rng.normal(size=(2000, 5)), rng.random(2000) < 0.3).n_rules_ <= 2


def test_the_seed_decides_the_rules():
    X, y = mixed(0, n=400)
    texts = [str(JRip(random_state=seed).fit(X, y)) for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]


@given(st.integers(0, 10**6), st.integers(1, 300), st.integers(2, 6))
def test_each_rule_reports_the_rows_that_it_is_first_to_cover(seed, n, n_classes):
    frame, y = mixed(seed, n + 1, n_classes=n_classes)
    model = JRip(random_state=seed).fit(frame, y)
    table, left = frame.astype(float), np.ones(len(y), bool)
    for line, counts in zip(str(model).splitlines(), model.rules_.counts, strict=True):
        rule = line.split(":")[0].replace(" = ", " == ").replace("otherwise", "index >= 0")
        covered = left & table.round(9).eval(rule).to_numpy()
        assert_array_equal(np.bincount(y[covered], minlength=len(counts)), counts)
        left &= ~covered


def test_pruning_keeps_the_best_prefix():
    # The prefixes cover 5 of 12, 5 of 7, 4 of 4 and 1 of 1, and are worth 6/14, 6/9, 5/6 and 2/3.
    problem = problem_of(*repeated(["x"], (5, 1, 0), (2, 2, 0), (1, 2, 1), (3, 3, 1), (1, 4, 1)))
    rule = np.array([[0, low, NO_LIMIT] for low in (2, 3, 4)])
    assert prune(problem, rule, np.arange(12), False, np.empty((4, 2), int)) == 2


def test_pruning_by_accuracy_counts_the_positives_left_out():
    # 6 of 7 against 4 of 4: worth 7/9 and 5/6, but right on 11 and 10 of the 12 rows.
    problem = problem_of(*repeated(["x"], (5, 1, 0), (1, 2, 0), (2, 2, 1), (4, 3, 1)))
    rule, scratch = np.array([[0, low, NO_LIMIT] for low in (2, 3)]), np.empty((3, 2), int)
    assert [prune(problem, rule, np.arange(12), whole, scratch) for whole in (False, True)] == [2, 1]


def test_a_stratified_third_is_held_out():
    X, y = repeated(["x"], (21, 0, 0), (9, 0, 1))
    out = np.empty(30, int)
    assert divide(problem_of(X, y), np.arange(30), out) == 20
    assert sorted(out) == list(range(30))
    assert y[out[20:]].sum() == 3


def test_description_lengths():
    assert rule_bits(4, 8) == pytest.approx(0.5 * (2 + 2 + 8))
    # Of 8 + 8 rows, 4 are covered with 2 wrong, so 6 of the other 12 are missed where 4 are expected.
    assert error_bits(2, 2, np.array([8, 8])) == pytest.approx(log2(17) + 4 + 6 * log2(3) + 6 * log2(1.5))


def test_rules_that_do_not_pay_or_are_half_wrong_are_dropped():
    caught = np.array([[1, 40], [0, 1], [9, 9]])
    totals = np.array([140, 60])
    bits = weed(caught, np.array([2, 5, 1]), range(2, -1, -1), totals, 100)
    assert caught.tolist() == [[1, 40], [0, 0], [0, 0]]
    assert bits == pytest.approx(rule_bits(2, 100) + error_bits(40, 1, totals))
