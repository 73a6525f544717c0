import re

import numpy as np
import pandas as pd
import pytest

import outsift

FACT = re.compile(
    r"(?P<column>\w+) is (?P<value>\S+)(?: where (?P<other>\w+) is (?P<first>\S+)(?: to (?P<last>\S+))?)? "
    r"\((?:usually|most often) (?P<low>\S+)(?: to (?P<high>\S+))?; (?P<count>[\d,]+) of the (?P<others>[\d,]+) "
    r"other (?:such |filled )?rows are (?P<side>as high|as low|that too)\)"
)


@pytest.fixture(scope="module")
def people():
    """Row 0 is too heavy for its height, and row 1 has a title of the other sex. No cell is rare by itself."""
    rng, n = np.random.default_rng(0), 800
    height, sex = rng.normal(170, 10, n).round(), rng.choice(["f", "m"], n)
    frame = pd.DataFrame(
        {
            "height": height,
            "weight": (height - 100 + rng.normal(0, 1.5, n)).round(1),
            "sex": sex,
            "title": np.where(sex == "f", "Ms", "Mr"),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D"),
            "income": np.where(rng.random(n) < 0.2, np.nan, rng.lognormal(3, 0.5, n).round(1)),
        }
    )
    frame.loc[0, ["height", "weight"]] = 158, 82
    frame.loc[1, ["sex", "title"]] = "f", "Mr"
    return frame


def check(fact, frame, row):
    """Recount one sentence from the table."""

    def read(group, column="column"):
        return pd.Series([fact[group]]).astype(frame[fact[column]].dtype)[0]

    cells = frame[fact["column"]]
    if fact["other"]:
        ends = read("first", "other"), read("last" if fact["last"] else "first", "other")
        cells = cells[frame[fact["other"]].between(*ends)]
    assert cells[row] == read("value")
    others = cells.drop(row).dropna()
    compare = {"as high": others.ge, "as low": others.le, "that too": others.eq}[fact["side"]]
    assert (fact["count"], fact["others"]) == (f"{compare(cells[row]).sum():,}", f"{len(others):,}")
    if fact["side"] == "that too":
        assert fact["low"] in cells.mode().tolist()
    else:
        assert cells.dropna().between(read("low"), read("high" if fact["high"] else "low")).mean() >= 0.9


def test_a_reason_names_the_cells_that_do_not_go_together(people):
    rows = outsift.audit(people).rows
    assert rows.index[rows["kind"] == "outlier"].tolist() == [0, 1]
    assert not rows["removed"].any()
    for row, columns in enumerate([{"height", "weight"}, {"sex", "title"}]):
        assert {name for name in people if re.search(rf"\b{name}\b", rows["reason"][row])} == columns
        assert "Nearest: row" in rows["reason"][row]


@pytest.mark.parametrize("detector", ["consensus", "lof", "iforest", "rfoex-leaf"])
def test_every_figure_can_be_recounted(people, detector):
    rows = outsift.audit(people, detector=detector, remove="8%").rows
    facts = [(fact, row) for row, reason in rows["reason"].dropna().items() for fact in FACT.finditer(reason)]
    assert len({row for _, row in facts}) >= 60
    assert any(fact["other"] for fact, _ in facts)
    for fact, row in facts:
        check(fact, people, row)


def test_the_diamonds_without_a_size_stand_out(shared):
    diamonds = pd.read_csv(shared / "data" / "regression" / "diamonds.csv.gz")
    flat = (diamonds[["x", "y", "z"]] == 0).any(axis=1)
    kept = flat | (diamonds.index % 10 == 0)
    rows = outsift.find_outliers(diamonds[kept])
    assert (rows["kind"][flat[kept].to_numpy()] == "outlier").all()
    assert rows["reason"][flat[kept].to_numpy()].str.contains(r"\b[xyz] is 0\b").all()
    assert (rows["kind"] == "outlier").mean() < 0.01


def test_a_small_topic_is_not_odd_but_a_wild_number_beside_a_text_is():
    rng, words = (
        np.random.default_rng(0),
        np.array([f"{a}{b}{c}" for a in "bdfgkl" for b in "aeiou" for c in "mnrst"]),
    )
    notes = [" ".join(rng.choice(words, 8)) for _ in range(600)]
    notes[:10] = [f"invoice overdue reminder {' '.join(rng.choice(words, 2))}" for _ in range(10)]
    frame = pd.DataFrame({"note": notes, "size": np.r_[rng.normal(size=599), 40]})
    result = outsift.audit(frame)
    assert result.rows.index[result.rows["kind"] == "outlier"].tolist() == [599]
    assert result.rows["reason"][599].startswith("size is 40")
