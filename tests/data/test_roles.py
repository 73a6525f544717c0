import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from outsift.checks.cells import find_cells
from outsift.checks.conflicts import find_conflicts
from outsift.config.table import ColumnOptions
from outsift.data.columns.roles import as_given, infer_dataset
from outsift.data.labelled_rows import LabelledRows
from outsift.data.sources import load_table
from outsift.data.sources.frames import table_from_frame
from outsift.errors import InputError


def infer(frame, **options):
    return infer_dataset(frame, ColumnOptions(**{"target": "label"} | options))


def odd_rows(frame, dataset):
    return set(find_cells(table_from_frame(frame), dataset).row)


def aside(dataset):
    return {name: own.role for name, own in dataset.columns.items() if own.role not in {"feature", "target"}}


def noisy(n=300):
    rng = np.random.default_rng(0)
    y = np.sort(rng.integers(0, 2, n))
    return pd.DataFrame({"a": rng.normal(y), "b": rng.normal(y), "label": np.array(["No", "Yes"])[y]})


def export(loader, seed, row, person):
    """Three visits each, with wrong labels, a leak, spellings, blanks, a rare class, twins and bad cells."""
    rng, bunch = np.random.default_rng(seed), loader()
    who = rng.permutation(np.repeat(np.arange(150), 3))
    source = rng.choice(len(bunch.target), 150, replace=False)[who]
    frame = pd.DataFrame(rng.normal(bunch.data[source, :8], bunch.data[source, :8] / 100)).add_prefix("m")
    y, k = bunch.target[source], len(bunch.target_names)
    y[:30] = (y[:30] + 1) % k
    frame[person] = [f"K{number:04}" for number in who]
    frame.loc[100:104, "m0"] *= 100
    frame.loc[105:109, "m1"] = -999
    frame, y = pd.concat([frame, frame[200:210]], ignore_index=True), np.append(y, (y[200:210] + 1) % k)
    frame[row], frame["tariff"] = np.arange(460) + 500, [f"T{own}{rng.integers(2)}" for own in y]
    frame["label"] = np.array(["Low", "Mid", "High"], object)[y]
    frame.loc[300:339, "label"] = frame.label[300:340].str.lower() + " "
    frame.loc[340:343, "label"], frame.loc[344:346, "label"] = None, "Rare"
    return frame, k


@pytest.mark.parametrize(
    ("loader", "seed", "row", "person"),
    [
        (datasets.load_wine, 0, "Unnamed: 0", "customerID"),
        (datasets.load_iris, 1, "zeile", "kunde"),
        (datasets.load_breast_cancer, 2, "record_no", "subject"),
    ],
)
def test_generated_exports(loader, seed, row, person):
    frame, k = export(loader, seed, row, person)
    dataset = infer(frame)
    assert aside(dataset) == {row: "id", person: "group", "tariff": "leak"}
    assert len(dataset.classes) == k + 1
    assert np.flatnonzero(dataset.labels < 0).tolist() == [340, 341, 342, 343]
    assert sum("'Rare'" in note for note in dataset.notes) == 1
    assert len(set(dataset.groups)) == 150
    assert set(find_conflicts(dataset, LabelledRows.of(dataset)).reasons) == {
        *range(200, 210),
        *range(450, 460),
    }
    assert odd_rows(frame, dataset) == set(range(100, 110))


def test_the_clinic_export(shared):
    dataset = infer(frame := load_table(str(shared / "cases/clinic_export.csv")).frame)
    faults = pd.read_csv(shared / "cases/clinic_export_truth.csv").fault
    assert aside(dataset) == {"row_id": "id", "patient_id": "group", "billing_code": "leak"}
    assert dataset.classes == ("Borderline", "No", "Yes")
    assert set(np.flatnonzero(faults == "dup_conflict")) <= set(
        find_conflicts(dataset, LabelledRows.of(dataset)).reasons
    )
    assert set(np.flatnonzero(faults.isin(["unit", "sentinel"]))) == odd_rows(frame, dataset)


@pytest.mark.parametrize(("name", "classes"), [("vowel", 11), ("mushroom", 2), ("vote", 2), ("iris", 3)])
def test_real_tables_as_text_lose_no_feature_or_class(shared, tmp_path, name, classes):
    table = load_table(str(shared / f"data/classification/{name}.arff"))
    table.frame.to_csv(tmp_path / "t.csv", index=False)
    dataset = infer(load_table(str(tmp_path / "t.csv")).frame, target=table.default_target)
    assert len(dataset.classes) == classes
    assert set(aside(dataset)) <= {"veil-type"}  # which is constant


def test_spellings_are_one_class_unless_declared_or_told_apart():
    frame = noisy()
    frame.loc[[299, 298], "label"], frame.loc[250:280, "label"] = "YES", "yes "
    assert infer(frame).classes == ("No", "Yes")
    assert (
        len(infer(frame.astype({"label": "category"})).classes) == len(as_given(frame, "label").classes) == 4
    )
    frame.loc[250:280, "a"] += 6
    assert infer(frame).classes == ("No", "Yes", "yes ")


def test_any_index_names_and_types_line_up_by_position():
    columns = {0: [1.5, 2, 3, 4], 1: [1, "2.5", None, 4], 2: [True, False, None, True], 3: [0, 1, None, 1]}
    dataset = infer(pd.DataFrame(columns, pd.Index([7, 7, 2, 0], name="key")), target="3")
    assert dataset.labels.tolist() == [0, 1, -1, 1]
    np.testing.assert_array_equal(dataset.features["1"], [1, 2.5, np.nan, 4])


def test_every_kind_of_column_is_used_or_set_aside_with_a_word():
    rng, frame = np.random.default_rng(1), noisy(100)
    frame = frame.assign(
        line=np.arange(100),
        empty=np.nan,
        wild=np.append(rng.random(99), np.inf),
        seen=pd.date_range("2020-01-01", periods=100).strftime("%d.%m.%Y")[rng.permutation(100)],
        mass=["about five", *(f"{number} kg" for number in rng.integers(50, 90, 99))],
        note=[f"came in on day {i} again" for i in range(100)],
        tags=[[1]] * 100,
        shop_id=rng.integers(0, 4, 100),
    )
    dataset = infer(frame)
    assert aside(dataset) == {"line": "id", "empty": "ignored", "note": "ignored", "tags": "ignored"}
    assert not dataset.ids_are_stable
    assert (dataset.features.seen.dtype.kind, dataset.features.mass.dtype.kind) == ("M", "f")
    assert all(own.why for name, own in dataset.columns.items() if name != "label")
    assert odd_rows(frame, dataset) == {0, 99}
    stated = infer(frame, use=["line"], ignore=["a"], time="seen", group="shop_id", id="note")
    assert "line" in stated.features
    assert [stated.columns[name].role for name in ("a", "seen", "shop_id", "note")] == [
        "ignored",
        "time",
        "group",
        "id",
    ]
    assert np.ptp(stated.times) == 99


def test_ten_thousand_categories_are_one_feature():
    frame = noisy(40_000).assign(item=[f"c{i}" for i in np.random.default_rng(1).integers(0, 10_000, 40_000)])
    assert infer(frame).features.item.dtype == "category"


def test_leaks_do_not_hide_each_other_and_their_contradictions_are_flagged():
    frame = noisy()
    frame["code"], frame["copy"] = frame.label.str[0], (frame.label == "No") * 1
    frame["refund"] = np.where(frame.label == "Yes", np.random.default_rng(1).uniform(5, 9, 300), 0)
    frame.loc[[3, 4], "code"] = "Y"
    dataset = infer(frame)
    assert aside(dataset) == dict.fromkeys(["code", "copy", "refund"], "leak")
    assert find_conflicts(dataset, LabelledRows.of(dataset)).reasons == dict.fromkeys(
        [3, 4], "Its code nearly always goes with the label 'Yes'."
    )
    assert "copy" in infer(frame, use=["copy"]).features


def test_strong_measurements_stay():
    iris = load_table("sklearn:iris").frame
    assert not aside(infer(iris, target="target")) | aside(infer(iris[:100], target="target"))
    frame = noisy()
    assert not aside(
        infer(
            frame.assign(
                a=frame.a + 20 * (frame.label == "No"), b=frame.b.sample(frac=1, random_state=0).to_numpy()
            )
        )
    )


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (pd.DataFrame({"a": [1] * 100, "label": ["x", "y"] * 50}), {}, "All 100 rows are equal"),
        (noisy().assign(label="x"), {}, "only one class"),
        (noisy().assign(label=["x", "X "] * 150), {}, "only one class"),
        (noisy()[:0], {}, "no rows"),
        (noisy(30_000).assign(label=np.arange(30_000) // 10), {"task": "classes"}, "limit is 2,000"),
        (noisy(), {"target": "Lable"}, "Did you mean 'label'"),
        (noisy(), {"target": ""}, "Likely columns: 'label'"),
        (noisy(), {"ignore": ["a"], "use": ["a"]}, "both `ignore` and `use`"),
        (noisy(), {"ignore": ["a", "b"]}, "No column is left"),
        (noisy().assign(when="soon"), {"time": "when"}, "dates or numbers"),
    ],
)
def test_unusable_tables_name_the_cause(frame, options, message):
    with pytest.raises(InputError, match=message):
        infer(frame, **options)
