"""Settings, the datasets that they name, and what is refused before a study starts."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from outsift.cli import main
from outsift.config import StudyConfig
from outsift.errors import InputError
from outsift.service.processes import free_port
from outsift.study.datasets import load_dataset
from outsift.study.entries import listed_entries, resolve
from tests.tables import blobs

CONFIGS = Path(__file__).parents[2] / "configs"


def test_the_shipped_settings():
    assert StudyConfig.from_yaml(CONFIGS / "slides-study.yaml").model_dump() == StudyConfig().model_dump()
    assert "uniform" in StudyConfig.from_yaml(CONFIGS / "noise-study.yaml").noise


def test_spellings_of_one_value_are_one():
    config = StudyConfig.checked(
        datasets=37, weightings=[103, "1,0,3", [1, 0, 3]], rates=[0.05, "5%"], noise="Pair"
    )
    assert (config.datasets, config.weightings, config.rates, config.noise) == (
        ["37"],
        ["103"],
        ["5%"],
        ["pair"],
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("weightings: [001]", "in quotes"),
        ("rates: [5]", "5% or 0.05"),
        ("rates: [0%]", "above 0%"),
        ("rates: [auto, 1%]", "needs the detector consensus"),
        ("{rates: [auto], detectors: [consensus, lof]}", "Only consensus"),
        ("classifiers: [os.system]", "os.system"),
        ("datasets: []", "no data"),
        ("dataset: [a.csv]", "Unknown setting 'dataset'"),
        ("datasets: [absent.csv]", "absent.csv"),
        ("data_dir: nowhere", "no folder nowhere"),
        ("data_dir: .", "analcatdata_dmft.arff"),
        ("scheduler: somewhere", "tcp://HOST:PORT"),
    ],
)
def test_bad_settings_are_refused_before_any_server_starts(text, said, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("outsift.cli.study.run_flow", lambda *_: pytest.fail("it started"))
    Path("study.yaml").write_text(text)
    assert main(["study", "study.yaml"]) == 2
    assert said in capsys.readouterr().err


def test_a_scheduler_that_is_absent_or_cannot_be_used(monkeypatch, capsys):
    address = f"tcp://127.0.0.1:{free_port()}"
    assert main(["study", "--scheduler", address]) == 1
    assert f"{address} cannot be reached" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "prefect_dask", None)
    assert main(["study", "--scheduler", address]) == 2
    assert "pip install prefect-dask" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("listed", "online", "in_folder"),
    [
        ("diabetes", "openml:37", "deep/diabetes.arff"),
        ("openml:37", "openml:37", "deep/diabetes.arff"),
        ("openml:iris", "openml:iris", "iris.arff"),
        ("61", "openml:61", "openml:61"),
        ("sklearn:wine", "sklearn:wine", "sklearn:wine"),
        ("own.csv::label", "own.csv", "own.csv"),
    ],
)
def test_where_a_dataset_comes_from(listed, online, in_folder, tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "diabetes.arff").touch()
    assert resolve(listed, "").source == online
    assert resolve(listed, str(tmp_path)).source == (
        in_folder if ":" in in_folder else str(tmp_path / in_folder)
    )


def test_a_suite_replaces_only_the_default_datasets():
    assert listed_entries(StudyConfig(suite="99")) == []
    assert len(listed_entries(StudyConfig(suite="99", datasets=["sklearn:wine"]))) == 1


def test_the_labels_are_the_last_column_unless_named(tmp_path):
    path = tmp_path / "t.csv"
    blobs()[0].iloc[:, ::-1].to_csv(path, index=False)
    with pytest.raises(InputError, match=r"'x0'.*continuous.*SOURCE::COLUMN"):
        load_dataset(resolve(str(path), ""), 5, ())
    about, data = load_dataset(resolve(f"{path}::label", ""), 5, {"t"})
    assert (about.name, about.target, about.n_classes, data.X.shape) == ("t (2)", "label", 2, (300, 4))


@pytest.mark.parametrize("written", ["{:.0f}", "${:.0f}.00"])
def test_a_target_of_whole_numbers_or_prices_is_refused(written, tmp_path):
    x = np.random.default_rng(0).uniform(20, 60, 600)
    pd.DataFrame({"x": x, "y": map(written.format, x)}).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match=r"'y' looks continuous.*needs classes.*SOURCE::COLUMN.*clean"):
        load_dataset(resolve(str(tmp_path / "t.csv"), ""), 5, ())


def test_dates_that_can_be_read_in_two_ways_are_refused_with_a_remedy_that_a_study_has(tmp_path):
    frame, path = blobs()[0], tmp_path / "t.csv"
    frame.insert(0, "day", [f"0{1 + row % 5}/0{6 + row % 3}/2024" for row in frame.index])
    frame.to_csv(path, index=False)
    with pytest.raises(InputError, match=r"no other cell tells which\. A study .* dates as 2024-01-31"):
        load_dataset(resolve(str(path), ""), 5, ())
    frame.assign(day=pd.to_datetime(frame.day, dayfirst=True)).to_csv(path, index=False)
    assert load_dataset(resolve(str(path), ""), 5, ())[0].n_features == 5


def test_many_classes_coded_as_numbers_are_taken(tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(600) % 30
    X = rng.normal(size=(30, 6))[labels] + 0.1 * rng.normal(size=(600, 6))
    pd.DataFrame(X).add_prefix("x").assign(y=labels).to_csv(tmp_path / "t.csv", index=False)
    assert load_dataset(resolve(str(tmp_path / "t.csv"), ""), 5, ())[0].n_classes == 30
