import numpy as np
import pandas as pd
import pytest

from outsift.checks.odd_values import find_odd_values
from outsift.data.columns.roles import as_given


def odd(values, labels=None):
    frame = pd.DataFrame(values).add_prefix("x")
    return find_odd_values(
        as_given(frame.assign(y=np.arange(len(frame)) % 2 if labels is None else labels), "y")
    )


@pytest.mark.parametrize("value", [3000, -999, 999, -1, np.inf])
def test_the_reason_has_the_column_the_value_and_the_usual_range(value):
    values = np.linspace(20, 40, 101)
    values[50] = value
    assert odd(values) == {50: f"x0 is {value}; its usual range is 20 to 40."}


def test_a_sentinel_is_found_many_times_over_and_beside_large_values():
    values = np.random.default_rng(0).lognormal(10, 1, 500)
    values[:50] = -999
    assert list(odd(values)) == list(range(50))


def test_heavy_tails_zeros_and_counts_raise_few_alarms():
    rng, shape = np.random.default_rng(0), (1000, 25)
    sparse = rng.exponential(1, shape) * (rng.random(shape) < 0.03)
    tails = [rng.lognormal(0, 2, shape), rng.pareto(1, shape), rng.standard_t(2, shape), sparse]
    assert len(odd(np.hstack([*tails, rng.poisson(0.1, shape), rng.integers(-1, 100, shape)]))) <= 3


def test_the_far_values_of_a_small_class_are_not_odd():
    values = np.append(np.linspace(0, 1, 300), [50, 51, 52])
    assert list(odd(values)) == [300, 301, 302]
    assert not odd(values, np.append(np.arange(300) % 2, [2, 2, 2]))


def test_a_placeholder_date():
    dates = pd.Series([*pd.date_range("2024-01-01", periods=60), pd.Timestamp("1900-01-01")])
    assert odd(dates) == {60: "x0 is 1900-01-01; its usual range is 2024-01-01 to 2024-02-29."}
