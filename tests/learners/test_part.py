import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from outsift.data.encoding import FeatureMatrix
from outsift.learners import PART
from tests.learners.tables import mixed, repeated, weather
from tests.reference.c45 import Oracle


def test_the_weather_rules():
    assert str(PART().fit(*weather())).splitlines() == [
        "outlook = overcast: yes (4)",
        "windy = True: no (4/1)",
        "outlook = rainy: yes (3)",  # as heavy as sunny, and the earlier level
        "otherwise: no (3/1)",
    ]


def test_a_gap_meets_a_rule_in_part():
    # Two thirds of the row with a gap go with the first rule, and a third is left for the second.
    model = PART().fit(*repeated(["a"], (6, "p", "x"), (3, "q", "y"), (1, None, "y")))
    assert str(model) == "a = p: x (6.67/0.67)\notherwise: y (3.33)"
    assert_allclose(model.predict_proba(pd.DataFrame({"a": ["q", None]})), [[0, 1], [0.6, 0.4]])


def test_a_threshold_belongs_to_the_lower_side():
    model = PART().fit(*repeated(["a"], (4, 1.5, "low"), (6, 3.0, "high")))
    assert str(model) == "a > 1.5: high (6)\notherwise: low (4)"
    assert list(model.predict(pd.DataFrame({"a": [1.5, 1.51]}))) == ["low", "high"]


@given(
    st.integers(0, 10**6), st.sampled_from([0, 0.15]), st.sampled_from([0.05, 0.25, 0.5]), st.integers(1, 3)
)
def test_equals_the_recursive_oracle(seed, gaps, confidence, min_leaf):
    frame, y = mixed(seed, n=60, gaps=gaps)
    X, new = FeatureMatrix.of(frame), FeatureMatrix.of(mixed(seed, n=60, gaps=0.3)[0])
    oracle = Oracle(X, y, confidence, min_leaf)
    rules, model = oracle.rules(), PART(confidence, min_leaf).fit(X, y)
    assert_allclose(model.rules_.counts, [counts for _, counts in rules], atol=1e-9)
    assert_allclose(
        model.predict_proba(new), [oracle.rule_probabilities(rules, row) for row in new.values], atol=1e-5
    )
