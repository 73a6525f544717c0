"""Notes on a batch as a whole."""

from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outsift.checks.drift import Side, find_drift, more_wrong
from outsift.checks.drift.shares import Bar, Shares
from outsift.config.table import ColumnOptions
from outsift.data.columns.roles import infer_dataset


def orders(n, seed, start=0):
    """Rows from number `start` on, a hundred a week."""
    rng, row = np.random.default_rng(seed), start + np.arange(n)
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(row * 0.07, unit="D")
    return pd.DataFrame(
        {
            "placed": when,
            "month": when.month,
            "lot": [f"lot {own}" for own in row // 100],
            "meter": (row * 3.5 + rng.random(n)).round(1),
            "price": rng.lognormal(3, 0.5, n).round(2),
            "weight": rng.normal(70, 10, n).round(),
            "heat": rng.normal(20, 4, n).round(1),
            "refund": np.where(rng.random(n) < 0.1, rng.uniform(20, 40, n).round(), 0),
            "region": rng.choice(["north", "south", "east", "west"], n, p=[0.4, 0.3, 0.2, 0.1]),
            "label": rng.choice(["kept", "returned"], n, p=[0.8, 0.2]),
        }
    )


REFERENCE, BATCH = orders(1500, 0), orders(200, 1, start=1500)
USED = ColumnOptions(no_target=True, use=list(REFERENCE.columns[:-1]))
SPEC = infer_dataset(REFERENCE.drop(columns="label"), USED).spec


def side(frame, target="label"):
    return Side(frame, SPEC.encode(frame.reindex(columns=REFERENCE.columns)), frame.get(target))


def test_the_next_weeks_get_no_note_though_dates_lots_and_counters_have_moved_on():
    assert find_drift(side(REFERENCE), side(BATCH)) == []
    assert find_drift(side(REFERENCE), side(BATCH.drop(columns="label"))) == []
    assert find_drift(side(REFERENCE), side(BATCH[:1])) == []


@pytest.mark.parametrize(
    ("column", "cells", "kind", "words"),
    [
        ("price", BATCH.price * 100, "unit", "multiplied by 100."),
        ("price", BATCH.price * 23.7, "unit", "multiplied by 2"),
        ("refund", BATCH.refund / 1000, "unit", "divided by 1,000."),
        ("meter", BATCH.meter * 1000, "shift", "has shifted"),
        ("weight", (BATCH.weight * 2.20462).round(1), "unit", "kilograms to pounds"),
        ("heat", BATCH.heat * 1.8 + 32, "unit", "°C to °F"),
        ("weight", BATCH.weight + 70, "shift", "against 70."),
        (
            "weight",
            BATCH.weight.mask(BATCH.index % 10 == 0, -999),
            "shift",
            "in 11% of the rows, against 0.3%",
        ),
        ("weight", np.nan, "column_empty", "in 100% of the rows"),
        ("weight", BATCH.weight.mask(BATCH.index % 4 == 0), "gaps", "empty in 25% of the rows"),
        ("weight", "heavy", "type", "other than numbers"),
        ("weight", BATCH.weight.astype("str"), "type", "come as text"),
        ("placed", 5.5, "type", "other than dates"),
        ("region", BATCH.region.factorize()[0], "type", "numbers in place of words"),
        ("region", BATCH.region.replace("south", "S"), "renamed_levels", "'south' to 'S'"),
        ("region", BATCH.region.str.upper(), "renamed_levels", "'east' to 'EAST'"),
        (
            "region",
            BATCH.region.mask(BATCH.index % 20 == 0, "abroad"),
            "new_levels",
            "5.0% of the rows: 'abroad'",
        ),
        ("region", BATCH.region.replace("north", "west"), "shift", "'north' is in 0% of the rows"),
        ("label", BATCH.label.mask(BATCH.index % 3 == 0, "returned"), "class_shares", "'returned' is in 4"),
        ("label", BATCH.label.replace("kept", "ok"), "renamed_levels", "'kept' to 'ok'"),
    ],
)
def test_a_change_gets_one_note_that_names_it(column, cells, kind, words):
    (drift,) = find_drift(side(REFERENCE), side(BATCH.assign(**{column: cells})))
    assert (drift.kind, drift.column) == (kind, column)
    assert column in drift.sentence and words in drift.sentence


def test_columns_that_come_and_go():
    found = find_drift(side(REFERENCE), side(BATCH.rename(columns={"price": "cost"})))
    assert [(own.kind, own.column) for own in found] == [("column_gone", "price"), ("column_new", "cost")]


def test_a_numeric_target_shifts_or_changes_its_unit():
    for cells, kind in ((BATCH.price + 8, "target_shift"), (BATCH.price * 100, "unit")):
        (drift,) = find_drift(side(REFERENCE, "price"), side(BATCH.assign(price=cells), "price"))
        assert (drift.kind, drift.column) == (kind, "price")
    assert drift.size == 100


def test_only_more_wrong_labels_than_chance_explains_get_a_note():
    found = {n: list(more_wrong("label", Shares.of(45, len(REFERENCE), n, len(BATCH)))) for n in (0, 10, 30)}
    assert found[0] == found[10] == []
    assert [(own.kind, own.size) for own in found[30]] == [("wrong_labels", pytest.approx(0.15 - 0.03))]


def test_a_trifle_gets_no_note_however_sure_a_huge_batch_makes_it():
    rng = np.random.default_rng(0)
    frames = [pd.DataFrame({"x": rng.normal(mean, 1, 100_000)}) for mean in (0, 0.05, 0.5)]
    usual, trifle, shifted = (Side(own, own) for own in frames)
    assert find_drift(usual, trifle) == []
    assert [own.kind for own in find_drift(usual, shifted)] == ["shift"]


def test_random_splits_seldom_get_a_note():
    rng, whole = np.random.default_rng(0), side(REFERENCE)
    masks = [rng.permutation(len(REFERENCE)) < size for size in (50, 500) * 5]
    splits = [
        [Side(whole.frame[own], whole.features[own], whole.target[own]) for own in (~m, m)] for m in masks
    ]
    assert sum(bool(find_drift(*sides)) for sides in splits) <= 1


@given(st.integers(1, 30), st.integers(1, 30), st.data())
def test_a_share_has_risen_when_few_of_all_splits_would_give_as_many(n_reference, n_batch, data):
    before, now = data.draw(st.integers(0, n_reference)), data.draw(st.integers(0, n_batch))
    marked, total = before + now, n_reference + n_batch
    splits = sum(comb(marked, k) * comb(total - marked, n_batch - k) for k in range(now, n_batch + 1))
    expected = splits / comb(total, n_batch) < 0.0317
    assert Shares.of(before, n_reference, now, n_batch).rose(Bar(0.0317, 0)).tolist() == [expected]
