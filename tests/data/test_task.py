import numpy as np
import pandas as pd
import pytest

import outsift
from outsift.config.table import ColumnOptions
from outsift.data.columns.roles import infer_dataset
from outsift.errors import InputError


def measured(n=600, seed=0):
    """Three columns, and a value that follows the first."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=list("abc"))
    return frame, frame["a"].to_numpy() + 0.3 * rng.normal(size=n)


def clustered(sizes, seed=0):
    """A cluster for each class, in no order."""
    rng, classes = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    points = 3 * rng.normal(size=(len(sizes), 6))[classes] + rng.normal(size=(len(classes), 6))
    return pd.DataFrame(points).add_prefix("x"), classes


def infer(frame, y, **options):
    return infer_dataset(frame.assign(y=y), ColumnOptions(target="y", **options))


@pytest.mark.parametrize(
    ("written", "task"),
    [
        (lambda v: v, "numbers"),
        (lambda v: np.round(1970 + 8 * v).astype(int), "numbers"),
        (lambda v: np.random.default_rng(0).poisson(np.exp(0.7 * v)), "numbers"),
        (lambda v: np.where(v > 1, np.round(100 * v), 0), "numbers"),
        (lambda v: [f"{own:.1f} kg" for own in 70 + 9 * v], "numbers"),
        (lambda v: (v > 0).astype(int), "classes"),
        (lambda v: np.clip(np.round(3 + v), 1, 5), "classes"),
        (lambda v: pd.qcut(v, 11, labels=False), "classes"),
        (lambda v: pd.Categorical(np.round(10 * v)), "classes"),
    ],
)
def test_measures_are_numbers_and_grades_are_classes(written, task):
    frame, value = measured()
    assert infer(frame, written(value)).kind.task == task


@pytest.mark.parametrize("seed", range(3))
def test_numbers_that_only_name_clusters_are_classes(seed):
    frame, classes = clustered([30] * 26, seed)
    entered = frame.assign(day=pd.date_range("2020", periods=len(frame)))
    assert len(infer(entered, classes).classes) == 26
    found = infer(frame, [f"{310 + k // 5}.{k % 5 + 1}" for k in classes])
    assert len(found.classes) == 26
    assert found.notes[0].startswith("'y' is taken as classes: rows with nearby values are not alike")


def test_the_choice_is_said_and_can_be_overridden():
    frame, value = measured()
    years = np.round(1970 + 5 * value).astype(int)
    found = infer(frame, years)
    assert found.columns["y"].why == "numbers: rows with nearby values are alike"
    assert "give task='classes'" in found.notes[0]
    assert infer(frame, years, task="classes").classes == tuple(np.unique(years))
    assert infer(frame, value > 0, task="auto").kind.task == "classes"
    np.testing.assert_array_equal(infer(frame, years % 3, task="numbers").labels, years % 3)


@pytest.mark.parametrize(
    ("y", "task", "message"),
    [
        (["low", "high"] * 300, "numbers", "does not hold numbers: it has 'low'.*task='classes'"),
        ([7.5] * 600, "numbers", "is 7.5 in every row"),
        (np.arange(600) / 7, "classes", "600 different values in 600 rows"),
    ],
)
def test_a_task_that_the_column_cannot_have_is_refused(y, task, message):
    with pytest.raises(InputError, match=message):
        infer(measured()[0], y, task=task)


def test_a_files_target_is_read_by_its_conventions(tmp_path):
    frame, value = measured(120)
    prices = np.round(5000 + 900 * value, 2)
    cells = [f"{own:,.2f} €".translate(str.maketrans(",.", ".,")) for own in prices]
    cells[3], cells[4] = "", "12o0"
    frame.round(2).assign(price=cells).to_csv(tmp_path / "t.csv", sep=";", decimal=",", index=False)
    result = outsift.audit(tmp_path / "t.csv", "price", evaluate=False)
    prices[[3, 4]] = np.nan
    np.testing.assert_allclose(result.rows["label"], prices)
    assert any("no number in 2 rows, such as '12o0'" in note for note in result.notes)


def test_only_a_column_made_from_the_target_is_set_aside():
    frame, value = measured()
    earlier = np.exp(value)
    price = earlier * np.where(np.arange(len(value)) < 3, 10, 1)
    made = {"log": np.log(price).round(2), "per_euro": 1 / price, "band": pd.qcut(price, 4).astype(str)}
    columns = infer(frame.assign(**made, earlier=earlier), price).columns
    assert {name for name, own in columns.items() if own.role == "leak"} == set(made)
    assert infer(frame.assign(**made), price, use=["log"]).columns["log"].role == "feature"


def test_kinds_with_prices_far_apart_are_no_leak():
    frame, value = measured()
    kind = np.arange(len(value)) % 3
    found = infer(frame.assign(kind=np.array(["pen", "lamp", "desk"])[kind]), 10.0**kind * (5 + value / 2))
    assert found.columns["kind"].role == "feature"


def test_real_years_are_numbers_and_real_letters_are_classes(shared):
    ames = pd.read_csv(shared / "data/regression/ames.csv.gz", nrows=1000)
    assert infer(ames.drop(columns="Year_Built"), ames["Year_Built"]).kind.task == "numbers"
    codes = pd.factorize(ames.pop("Neighborhood"), sort=True)[0]
    assert infer(ames, codes).kind.task == "classes"
