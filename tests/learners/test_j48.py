import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from outsift.data.encoding import FeatureMatrix
from outsift.learners import J48, PART, j48, part
from outsift.learners.nodes import added_errors, ever_more_room
from tests.learners.tables import mixed, repeated, weather
from tests.reference.c45 import Oracle

Z = 0.6744897501960817


def test_the_weather_tree_is_quinlans():
    model = J48().fit(*weather())
    assert str(model).splitlines() == [
        "outlook = overcast: yes (4)",
        "outlook = rainy",
        "|   windy = False: yes (3)",
        "|   windy = True: no (2)",
        "outlook = sunny",
        "|   humidity <= 75: yes (2)",  # the midpoint of 70 and 85 is 77.5, and an overcast day has 75
        "|   humidity > 75: no (3)",
    ]
    assert (model.n_leaves_, model.n_nodes_) == (5, 8)


@pytest.mark.parametrize(
    ("weight", "errors", "added"),
    [
        (6, 0, 1.2378),  # 6 × (1 − 0.25^(1/6))
        (1, 0, 0.75),
        (16, 1, 1.4757),  # 16 × (0.09375 + 0.01422 + 0.05117) / 1.02843 − 1
        (16, 0.5, 1.4018),  # halfway from 1.3279 at no error
        (2, 1.6, 0.4),  # every row may be wrong
    ],
)
def test_added_errors(weight, errors, added):
    assert added_errors(weight, errors, 0.25, Z) == pytest.approx(added, abs=1e-4)


def test_a_subtree_is_pruned_when_a_leaf_is_estimated_to_err_less():
    # A leaf's 3.64 is over the branches' 1.24 + 1.28 + 1 by more than the slack of 0.1.
    X, y = repeated(["vote"], (6, "n", "dem"), (9, "y", "dem"), (2, "u", "rep"))
    assert J48().fit(X, y).n_leaves_ == 3
    # Here it is 2.48 against 1.24 + 1.28 + 0.75.
    X, y = repeated(["vote"], (6, "n", "dem"), (9, "y", "dem"), (1, "u", "rep"))
    assert J48(prune=False).fit(X, y).n_leaves_ == 3
    assert str(J48().fit(X, y)) == ": dem (16/1)"


def test_a_split_that_mends_no_error_collapses_even_without_pruning():
    X, y = repeated(["a"], (20, "p", "x"), (6, "q", "x"), (4, "q", "y"))
    assert str(J48(prune=False).fit(X, y)) == ": x (30/4)"


def test_the_ratio_prefers_few_branches_at_equal_gain():
    X, y = repeated(["four", "two"], (5, "a", "l", 0), (5, "b", "l", 0), (5, "c", "r", 1), (5, "d", "r", 1))
    assert str(J48().fit(X, y)) == "two = l: 0 (10)\ntwo = r: 1 (10)"


def test_a_cut_pays_for_the_number_of_cuts_tried():
    # Five cuts cost log2(5) / 8 = 0.290 bits. The best gains 0.311 on the first labels, 0.049 on the second.
    x = np.arange(8.0)[:, None]
    assert J48(prune=False).fit(x, [0, 0, 1, 1, 0, 1, 0, 1]).n_leaves_ > 1
    assert J48(prune=False).fit(x, [0, 1, 0, 1, 0, 1, 0, 1]).n_leaves_ == 1


@pytest.mark.parametrize(("step", "n_leaves"), [(2e-5, 2), (0.5e-5, 1), (1.7e308, 2)])
def test_a_cut_needs_values_that_differ(step, n_leaves):
    y = np.repeat([0, 1], 5)
    assert J48().fit(step * y[:, None], y).n_leaves_ == n_leaves


def test_a_gap_goes_down_every_branch_in_proportion():
    X, y = repeated(["a"], (6, "p", "x"), (3, "q", "y"), (1, None, "y"))
    model = J48().fit(X, y)
    assert str(model) == "a = p: x (6.67/0.67)\na = q: y (3.33)"
    new = pd.DataFrame({"a": ["p", None, "never seen"]})
    assert_allclose(model.predict_proba(new), [[0.9, 0.1], [0.6, 0.4], [0.6, 0.4]])


@given(
    st.integers(0, 10**6),
    st.sampled_from([0, 0.15]),
    st.sampled_from([0.05, 0.25]),
    st.integers(1, 3),
    st.booleans(),
)
def test_equals_the_recursive_oracle(seed, gaps, confidence, min_leaf, prune):
    frame, y = mixed(seed, gaps=gaps)
    X, new = FeatureMatrix.of(frame), FeatureMatrix.of(mixed(seed, gaps=0.3)[0])
    oracle = Oracle(X, y, confidence, min_leaf)
    tree, model = oracle.tree(prune), J48(confidence, min_leaf, prune).fit(X, y)
    assert model.n_leaves_ == len(list(oracle.paths(tree)))
    assert_allclose(
        model.predict_proba(new), [oracle.tree_probabilities(tree, row) for row in new.values], atol=1e-9
    )


def test_a_very_deep_tree_fits_predicts_prints_and_pickles():
    x = np.arange(36_000.0)[:, None]
    y = np.arange(36_000) // 30 % 2
    model = pickle.loads(pickle.dumps(J48().fit(x, y)))
    assert max(line.count("|") for line in str(model).splitlines()) > 1000
    assert (model.predict(x) == y).all()
    assert_allclose(model.predict_proba([[np.nan]]), [[0.5, 0.5]])


@pytest.mark.parametrize(("learner", "module"), [(J48, j48), (PART, part)])
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_running_out_of_room_anywhere_changes_nothing(learner, module, gaps, monkeypatch):
    X, y = mixed(1, n=300, gaps=gaps)
    expected, tries = str(learner().fit(X, y)), []

    def stingy(n, *settings):
        growth = next(ever_more_room(n, *settings))
        for room in range(2, len(growth.nodes)):
            tries.append(room)
            yield growth._replace(nodes=growth.nodes[:room], rows=growth.rows[: n + 8 * room])

    monkeypatch.setattr(module, "ever_more_room", stingy)
    assert str(learner().fit(X, y)) == expected
    assert len(tries) > 10
