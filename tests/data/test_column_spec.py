import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from outsift.config import CleanConfig
from outsift.data.columns.roles import as_given, infer_dataset
from outsift.data.columns.spec import ColumnSpec
from outsift.data.encoding import FeatureMatrix
from outsift.data.sources import load_table
from outsift.errors import InputError
from outsift.learners.catalog import make_classifier
from outsift.learners.row_model import RowModel
from tests.typed_cells import N, column, from_file, from_frame, table, tables


def coded(spec, frame):
    return spec.schema.code(spec.encode(frame)).values


@pytest.fixture
def export(tmp_path):
    rng = np.random.default_rng(0)
    lines = [
        f"{rng.integers(9)},{rng.integers(1000)};{i % 28 + 1}/{i % 12 + 1}/2024;00{i % 3};{['true', 'false'][i % 2]};"
        f"{rng.integers(50, 99)} kg;{rng.choice(['a', 'b'])}"
        for i in range(60)
    ]
    text = "\n".join(["size;seen;code;flag;weight;label", *lines])
    (tmp_path / "t.csv").write_text(text)
    config = CleanConfig(source=str(tmp_path / "t.csv"), target="label")
    dataset = infer_dataset(load_table(config.source, config).frame, config)
    assert dataset.features.shape[1] == 5
    return text, ColumnSpec.from_json(dataset.spec.to_json()), FeatureMatrix.of(dataset.features).values


@pytest.mark.parametrize(
    "reading", [{}, {"dtype": str}, {"decimal": ",", "parse_dates": ["seen"], "dayfirst": True}]
)
def test_each_row_alone_is_coded_as_it_was_in_training(export, reading):
    text, spec, expected = export
    frame = pd.read_csv(io.StringIO(text), sep=";", **reading).iloc[:, ::-1]
    assert_allclose(coded(spec, frame), expected)
    assert_allclose(np.vstack([coded(spec, frame[i : i + 1]) for i in range(15)]), expected[:15])


def test_unreadable_cells_are_gaps_and_a_missing_column_is_named(export):
    text, spec, expected = export
    frame = pd.read_csv(io.StringIO(text), sep=";", dtype=str)
    frame.iloc[3] = "unheard of"
    expected[3] = np.nan
    assert_allclose(coded(spec, frame), expected)
    with pytest.raises(InputError, match="'seen'"):
        spec.encode(frame.drop(columns="seen"))


@given(tables)
def test_a_stored_spec_gives_the_features_again_from_any_of_the_rows(drawn):
    styles, seed, mark = drawn
    frame = table(
        **{style: column(style, seed, mark)[0] for style in styles}, town=[" Oslo", "Lima", ""] * 20
    )
    frame.iloc[7, 0] = "unknown"
    dataset = from_file(frame)
    spec = ColumnSpec.from_json(dataset.spec.to_json())
    assert spec == dataset.spec
    assert_frame_equal(spec.encode(frame), dataset.features)
    assert_allclose(
        coded(spec, frame[seed % N :][:1]), FeatureMatrix.of(dataset.features).values[seed % N :][:1]
    )


@pytest.mark.parametrize("prepare", [from_frame, lambda frame: as_given(frame, "label")])
def test_levels_of_any_type_survive_json(prepare):
    steps = np.arange(N) // 2 % 3
    frame = table(text=np.array(["1", "true", "x"])[steps]).assign(
        flag=steps > 0,
        whole=pd.Categorical(steps),
        real=pd.Categorical(np.array([0.5, 1, np.inf])[steps]),
        band=pd.cut(steps, 3),
        day=pd.Categorical(pd.to_datetime(steps, unit="D")),
    )
    dataset = prepare(frame)
    spec = ColumnSpec.from_json(dataset.spec.to_json())
    assert repr([spec.types[name] for name in ("text", "flag", "whole", "real")]) == repr(
        [("1", "true", "x"), (False, True), (0, 1, 2), (0.5, 1.0, np.inf)]
    )
    assert_allclose(coded(spec, frame), FeatureMatrix.of(dataset.features).values)


def test_the_json_has_the_roles_the_types_and_the_conventions():
    frame = table(
        id=[f"C{k}" for k in range(N)], x=column("percent", mark="comma")[0], gps=column("plain")[0]
    )
    assert json.loads(from_file(frame, decimal="comma", ignore=["noise"]).spec.to_json()) == {
        "roles": {"id": "id", "x": "feature", "gps": "feature", "noise": "ignored", "label": "target"},
        "types": {
            "x": {"kind": "number", "convention": "comma", "unit": "%"},
            "gps": {"kind": "number", "convention": "point", "unit": ""},
        },
        "conventions": {"decimal": "comma", "date_order": ""},
        "encoders": {},
        "predictions": None,
        "version": 1,
    }


def test_new_rows_are_not_guessed_at():
    spec = from_file(table(day=column("iso")[0], mass=column("weight")[0]), ignore=["noise"]).spec
    rows = spec.encode(pd.DataFrame({"day": ["31/01/2024", "01/31/2024"], "mass": ["3", "3 lb"]}))
    assert rows.day.tolist() == [pd.Timestamp("2024-01-31")] * 2
    assert_allclose(rows.mass, [3, np.nan])
    with pytest.raises(InputError, match="1 February 2024 or 2 January 2024"):
        spec.encode(pd.DataFrame({"day": ["01/02/2024"], "mass": [3]}))


def test_a_model_is_stored_with_its_spec_as_json():
    cells, days = column("duration")
    dataset = from_frame(table(time=cells).assign(label=np.array(days) > 1))
    classifier = make_classifier("j48", 0).fit(FeatureMatrix.of(dataset.features), dataset.labels)
    stored = pickle.dumps(RowModel(dataset.spec, classifier, dataset.classes))
    assert dataset.spec.to_json().encode() in stored
    rows = pd.DataFrame({"time": ["3:00:00", "40:00:00"], "noise": 1})
    assert pickle.loads(stored).predict(rows).tolist() == [False, True]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["j48", "jrip", "part", "smo", "logistic", "forest"])
def test_a_model_that_the_first_release_logged_predicts_as_it_did(name):
    """The archive holds that release's `model.pkl` for each classifier, generated rows, and its predictions."""
    with zipfile.ZipFile(Path(__file__).parent / "stored/models_0.1.0.zip") as archive:
        model = pickle.loads(archive.read(f"{name}.pkl"))
        rows = pd.read_csv(archive.open("rows.csv"), sep=";")
        expected = pd.read_csv(archive.open("predictions.csv"))[name].tolist()
    assert model.predict(rows).tolist() == expected
