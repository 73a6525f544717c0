import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from outsift.data.dense import MAX_INDICATORS, DenseEncoder
from outsift.data.encoding import FeatureMatrix, Schema
from outsift.data.equal_rows import first_equal_row


def test_unseen_levels_and_infinities_become_gaps():
    schema = Schema.of(pd.DataFrame({"n": [1.0], "c": ["b"], "d": pd.to_datetime(["2000-01-01"])}))
    new = pd.DataFrame({"n": [np.inf, 2], "c": ["a", "b"], "d": pd.to_datetime(["1970-01-03", None])})
    assert_array_equal(schema.code(new).values, [[np.nan, np.nan, 2], [2, 0, np.nan]])


def test_dense_columns_come_from_the_training_rows_only():
    X = FeatureMatrix.of(pd.DataFrame({"n": [0, 4, np.nan, 100], "c": ["a", "b", "b", "c"]}))
    dense = DenseEncoder.fit(X.take(slice(3)), "range").transform(X)
    assert_allclose(dense, [[0, 1, 0], [1, 0, 1], [0.5, 0, 1], [25, 0, 0]])


def test_thousands_of_levels_stay_narrow():
    X = FeatureMatrix.of(pd.DataFrame({"c": [f"level {i}" for i in range(5000)]}))
    assert DenseEncoder.fit(X).transform(X).shape == (5000, MAX_INDICATORS)


@given(
    st.lists(
        st.tuples(*[st.sampled_from([0.0, -0.0, 1.0, 2.0, np.nan, -np.nan])] * 3), min_size=1, max_size=60
    )
)
def test_equal_rows_equal_a_plain_search(rows):
    keys = [tuple("gap" if np.isnan(value) else value for value in row) for row in rows]
    assert first_equal_row(np.array(rows)).tolist() == [keys.index(key) for key in keys]


def test_equal_rows_are_found_however_far_apart():
    rows = np.random.default_rng(0).normal(size=(7001, 3))
    assert_array_equal(first_equal_row(np.tile(rows, (3, 1))), np.tile(np.arange(7001), 3))


def test_a_date_far_in_the_future_is_a_number_too():
    frame = pd.DataFrame({"until": np.array(["9999-12-31"], dtype="datetime64[us]")})
    assert FeatureMatrix.of(frame).values.tolist() == [[2_932_896]]
