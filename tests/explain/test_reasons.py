import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris

from outsift import explain_rows, find_outliers
from outsift.errors import InputError
from outsift.explain.nearest import nearest_rows
from outsift.threads import one_thread
from tests.reference.reasons import recount
from tests.tables import blobs


@pytest.fixture(scope="module")
def iris():
    data = load_iris()
    frame = pd.DataFrame(data.data, columns=["sepallength", "sepalwidth", "petallength", "petalwidth"])
    return frame.assign(species=data.target_names[data.target])


def mixed(n, seed=0):
    """Every type of column bears on the label, and most have gaps."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "key": [f"K{i:05}" for i in rng.permutation(n)],
            "weight": np.where(rng.random(n) < 0.1, np.nan, rng.normal(70, 12, n)),
            "dose": (rng.integers(10, 30, n) / 10).astype("float32"),
            "visits": rng.poisson(3, n),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, n), "D"),
            "ward": pd.Series(rng.choice(["north", "south", "east", None], n), dtype="str"),
        }
    )
    cases = [
        frame.weight.isna(),
        (frame.ward == "north") & (frame.dose >= 1.8),
        frame.seen >= "2024-03-05",
        frame.weight.between(60, 70) & (frame.visits > 2),
    ]
    label = np.select(cases, ["a", "b", "c", "b"], "d").astype(object)
    label[rng.choice(n, n // 20)] = rng.choice(["a", "b", "c", "d", None], n // 20)
    return frame.assign(label=label)


def test_iris_row_71_is_explained_by_petal_width(iris):
    (why,) = explain_rows(iris, "species", 70)
    assert why.reason.startswith("petalwidth ≥ 1.8: 45 of the 45 other such rows are virginica.")
    assert (why.label, why.rule.columns, next(iter(why.weights))) == (
        "versicolor",
        ("petalwidth",),
        "petalwidth",
    )
    assert [near.label for near in why.neighbours] == ["virginica"] * 3
    assert sum(why.weights.values()) == pytest.approx(1)


def test_a_typical_row_is_put_among_its_own_class(iris):
    (why,) = explain_rows(iris, "species", [0], n_neighbours=5)
    assert (why.kind, why.rule.label, why.rule.n_label, why.rule.n_rows) == (None, "setosa", 49, 49)
    assert len(why.neighbours) == 5


@pytest.mark.parametrize(
    "rule",
    [lambda a, b: (a > 0.4) & (b < 0.7), lambda a, b: a + b > 1, lambda a, b: (a > 0.5) ^ (b > 0.5)],
    ids=["both", "sum", "exactly one"],
)
def test_reasons_for_planted_errors_use_the_columns_of_the_true_rule(rule):
    rng = np.random.default_rng(5)
    frame = pd.DataFrame(rng.random((2000, 20))).add_prefix("c")
    planted = rng.choice(2000, 100, replace=False)
    label = rule(frame.c4, frame.c15) ^ frame.index.isin(planted)
    explained = explain_rows(frame.assign(label=label), "label", planted, "rfoex-leaf")
    assert np.mean([set(why.rule.columns) <= {"c4", "c15"} for why in explained]) >= 0.9
    assert np.mean([next(iter(why.weights)) in {"c4", "c15"} for why in explained]) >= 0.9


@pytest.mark.parametrize("detector", ["consensus", "rfoex", "rfoex-leaf", "lof", "iforest"])
def test_every_flagged_row_has_a_reason_whose_figures_are_true(detector):
    frame = mixed(600)
    found = find_outliers(frame, "label", detector, id="key").query("flagged")
    assert len(found) >= 10
    for row, reason in zip(found.row, found.reason, strict=True):
        assert recount(frame, "label", row, reason, "key") >= 2
    if detector in ("lof", "iforest"):
        assert found.reason.str.contains("Unusual for its class").any()


def test_counts_are_of_the_whole_table_where_rules_are_chosen_on_a_sample():
    frame = mixed(9000, seed=1).drop(columns="key")
    rows = [*range(80), *np.flatnonzero(frame.label.isna())[:5]]
    explained = explain_rows(frame, "label", rows, "iforest")
    for why in explained:
        recount(frame, "label", why.row, why.reason)
    texts = " ".join(why.rule.text for why in explained)
    assert re.search(r"seen [≥<] 2024-\d\d-\d\d( and|$| [a-z])", texts)
    assert "weight is blank" in texts and "ward = north" in texts
    assert not re.search(r"\.\d{4}", texts)
    assert explained[-1].label is None


@given(
    st.sampled_from(["float64", "float32", "time", "zoned", "span"]),
    st.integers(-9, 9),
    st.sampled_from([0, -3.3, 1e5]),
    st.integers(0, 99),
)
def test_a_printed_threshold_gives_the_quoted_count_at_any_scale(kind, power, offset, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=300).round(seed % 4 + 1)
    spans = pd.to_timedelta((x * 10.0 ** (power // 2 + 6)).astype(int), "ms")
    values = {
        "float64": (x + offset) * 10.0**power,
        "float32": ((x + offset) * 10.0**power).astype("float32"),
        "time": pd.Timestamp("2021-03-28") + spans,
        "zoned": pd.Timestamp("2021-03-28", tz="Europe/Prague") + spans,
        "span": spans,
    }[kind]
    frame = pd.DataFrame({"x": values, "label": np.where(x + rng.normal(0, 0.3, 300) > 0.2, "up", "down")})
    for why in explain_rows(frame, "label", range(4), "rfoex-leaf", use=["x"]):
        recount(frame, "label", why.row, why.reason)


def test_a_wrong_label_keeps_its_other_sentences():
    frame, _ = blobs(300)
    frame.loc[300] = {**frame.loc[0], "label": "yes"}
    frame.loc[[0, 300], "x3"] = 5000.0
    reason = find_outliers(frame, "label", "rfoex-leaf").reason[300]
    assert "other such rows are no." in reason
    assert "same features as row 0," in reason and "x3 is 5" in reason


def test_the_reason_is_the_same_by_either_function_and_on_one_thread():
    frame, _ = blobs(400, noise=0.05)
    frame.index = frame.index[::-1]
    found = find_outliers(frame, "label")
    with one_thread():
        explained = explain_rows(frame, "label", found.flagged)
    assert [why.reason for why in explained] == found.reason[found.flagged].tolist() != []
    sizes = found[["of1", "of2", "of3"]].iloc[explained[0].row].abs()
    assert explained[0].factor_shares == pytest.approx((sizes / sizes.sum()).to_dict())
    assert explain_rows(frame, "label", []) == []


@pytest.mark.parametrize("rows", [150, [-1], ["a"], [1.5], [True, False]])
def test_rows_that_are_no_positions_are_refused(iris, rows):
    with pytest.raises(InputError, match="positions from 0 to 149"):
        explain_rows(iris, "species", rows)


@given(st.integers(2, 60), st.integers(1, 12), st.integers(1, 30), st.integers(0, 99))
def test_neighbours_are_those_of_the_dense_matrix(n, n_leaves, k, seed):
    rng = np.random.default_rng(seed)
    leaves = rng.integers(n_leaves, size=(15, n), dtype=np.int32)
    own = np.where(rng.random(leaves.shape) < 0.5, leaves, -1)
    own[0] = leaves[0]
    binned = np.zeros((n, 1), dtype=np.uint8)
    nearest, shares = nearest_rows(leaves, binned, own, binned, np.arange(n), k)
    dense = (own[:, :, None] == leaves[:, None]).sum(axis=0) / (own >= 0).sum(axis=0)[:, None]
    np.fill_diagonal(dense, 0)
    assert shares[:, :n] == pytest.approx(-np.sort(-dense)[:, :k])
    assert np.where(nearest < 0, 0, np.take_along_axis(dense, nearest, 1)) == pytest.approx(shares)


@pytest.mark.parametrize("start", ["0h", "-30h"])
def test_a_time_of_day_or_a_span_is_written_without_empty_days(start):
    spans = pd.Timedelta(start) + pd.to_timedelta(np.arange(120) * 10, "min")
    frame = pd.DataFrame({"at": spans, "shift": np.repeat(["early", "late"], 60)})
    frame.loc[10, "shift"] = "late"
    reason = str(explain_rows(frame, "shift", 10)[0])
    assert re.search(r"\d\d:\d\d:00", reason) and not re.search(r"0 days|\+", reason)
    recount(frame, "shift", 10, reason)


def test_weights_name_the_column_behind_a_number_or_an_odd_row():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))
    frame.loc[0, "b"] = 9
    (odd,) = explain_rows(frame, None, [0])
    (number,) = explain_rows(frame.assign(y=3 * frame["b"] + frame["a"] / 9), "y", [0])
    assert odd.weights["b"] > 0.8 and number.weights["b"] > 0.8
