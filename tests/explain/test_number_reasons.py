import re

import numpy as np
import pandas as pd
import pytest

import outsift

COMPARISON = re.compile(
    r"(?:all|([\d,]+) of the) ([\d,]+) other such rows(?: of the reference)? have (\S+?)(?: to (\S+))?\. "
)


def patients(n=500, seed=0):
    rng = np.random.default_rng(seed)
    height, ward = rng.normal(170, 9, n).round(), rng.choice(["east", "west", "day"], n)
    age = np.where(rng.random(n) < 0.1, np.nan, rng.integers(20, 80, n))
    dose = (height - 110) * np.where(ward == "day", 0.5, 1) * rng.lognormal(0, 0.05, n)
    return pd.DataFrame({"height": height, "age": age, "ward": ward, "dose": dose.round(1)})


@pytest.fixture(scope="module")
def spoilt():
    true = patients()
    table = true.copy()
    table.loc[:4, "dose"] = (true["dose"][:5] * [10, 0.01, 1000, -1, 3]).round(3)
    table.loc[5, "dose"] = 9999
    table.loc[6, ["dose", "height"]] = true.loc[6, ["height", "dose"]].to_numpy(float)
    return true, table, outsift.audit(table, "dose", evaluate=False)


def meets(table, condition):
    """The rows for which a condition holds, read from its words alone."""
    if found := re.fullmatch(r"(\w+) (?:= (.+)|is blank)", condition):
        return table[found[1]] == found[2] if found[2] else table[found[1]].isna()
    return table.eval(condition.replace("≤", "<=").replace("≥", ">="))


def test_each_slip_is_named_with_its_mended_value(spoilt):
    true, _, result = spoilt
    dose, reasons = true["dose"], result.rows["reason"]
    assert reasons[0].startswith(
        f"dose is {dose[0] * 10:g}, which looks 10 times too large: {dose[0]:g} would fit."
    )
    assert "100 times too small" in reasons[1]
    assert "1,000 times too large" in reasons[2]
    assert "wrong in sign" in reasons[3]
    assert "where the other columns suggest about" in reasons[4]
    assert "a code for a missing value" in reasons[5]
    assert reasons[6].startswith(
        f"dose is {true['height'][6]:g} and height is {dose[6]:g}: the two look swapped."
    )
    assert result.rows["removed"].tolist() == [True] * 7 + [False] * 493


def test_a_swap_between_columns_that_overlap_is_found():
    rng = np.random.default_rng(0)
    low = rng.normal(78, 8, 500).round()
    table = pd.DataFrame(
        {"age": rng.integers(20, 80, 500), "low": low, "high": (1.3 * low + rng.normal(25, 9, 500)).round()}
    )
    table.loc[:19, ["low", "high"]] = table.loc[:19, ["high", "low"]].to_numpy(copy=True)
    rows = outsift.audit(table, "high", evaluate=False).rows
    assert rows["reason"][:20].str.contains("the two look swapped").sum() >= 16
    assert not rows["removed"][20:].any()


def test_the_comparable_rows_can_be_counted_in_the_table(spoilt):
    _, table, result = spoilt
    for row in range(7):
        before, within, count, low, high, _ = COMPARISON.split(result.rows["reason"][row])
        conditions = before.split(". ")[-1].removesuffix(": ").split(" and ")
        such = np.logical_and.reduce([meets(table, own) for own in conditions])
        values = table["dose"][such & (table.index != row)]
        assert such[row] or row == 6  # whose height is the dose's
        assert len(values) == int(count)
        assert values.between(float(low), float(high or low)).sum() == int(within or count)
        assert not float(low) <= table["dose"][row] <= float(high or low)


def test_a_new_row_is_compared_with_the_reference(spoilt):
    batch = patients(30, seed=1)
    true = batch["dose"][0]
    batch.loc[0, "dose"] *= 100
    reason = spoilt[2].check(batch).rows["reason"][0]
    assert f"100 times too large: {true:g} would fit" in reason
    _, _, _, low, high, _ = COMPARISON.split(reason)
    assert 0.7 * float(low) < true < 1.3 * float(high)


def test_a_detector_that_only_ranks_still_gets_comparable_rows(spoilt):
    rows = outsift.audit(spoilt[1], "dose", "rfoex-leaf", remove="1%", evaluate=False).rows
    assert rows["removed"].sum() == 5
    assert all(COMPARISON.search(reason) for reason in rows["reason"][rows["removed"]])


def test_words_alone_can_show_a_wrong_number():
    rng = np.random.default_rng(0)
    goods, colours = {"pencil": 1.5, "kettle": 25, "bicycle": 420}, ["red", "blue", "green", "black"]
    names = rng.choice(list(goods), 300)
    texts = [
        f"a fine {rng.choice(colours)} {name} from lot {i} in good order" for i, name in enumerate(names)
    ]
    prices = np.array([goods[name] for name in names]) * rng.lognormal(0, 0.1, 300)
    prices[np.argmax(names == "kettle")] = 420
    rows = outsift.audit(
        pd.DataFrame({"advert": texts, "price": prices.round(2)}), "price", evaluate=False
    ).rows
    assert rows["score"].idxmax() == np.argmax(names == "kettle")
    assert rows["reason"][rows["score"].idxmax()].startswith(
        "price is 420, where the other columns suggest about 2"
    )
    assert re.search('advert contains "[a-z ]*kettle', rows["reason"][rows["score"].idxmax()])


def test_davis_swapped_row_comes_first(shared):
    rows = outsift.audit(shared / "data/regression/davis.csv", "weight", evaluate=False).rows
    first = rows.loc[rows["score"].idxmax()]
    assert (first["row"], first["suggested_label"]) == (11, 57)
    assert first["reason"].startswith("weight is 166 and height is 57: the two look swapped.")
