"""What is reused, what is not, and what is deleted."""

import time
from dataclasses import replace

import pandas as pd
import pytest

from outsift.config import StudyConfig
from outsift.errors import OutsiftError
from outsift.study.cache import FoldCache
from outsift.study.datasets import load_dataset
from outsift.study.entries import resolve
from outsift.study.jobs import OtherCodeError, jobs_of
from tests.tables import blobs

TABLE = pd.DataFrame({"weighting": ["001", ""], "accuracy": [1 / 3, float("nan")]})
DAY = 86_400


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTSIFT_HOME", str(tmp_path / "home"))


@pytest.fixture
def path(tmp_path):
    blobs(60)[0].to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def jobs(path, **settings):
    about, data = load_dataset(resolve(str(path), ""), 5, ())
    return [job for job in jobs_of(about, data, StudyConfig(**settings), False) if job.kind == "fold"]


def keys(path, **settings):
    return {job.key for job in jobs(path, **settings)}


@pytest.mark.parametrize(
    "change",
    [
        {"detectors": ["lof"]}, {"weightings": ["111"]}, {"rates": ["2%"]}, {"classifiers": ["j48"]}, {"trees": 99},
        {"noise": ["pair"]}, {"noise_rate": "5%"}, {"folds": 4}, {"seed": 1},
    ],
    ids=str,
)  # fmt: skip
def test_a_changed_setting_shares_no_fold(change, path):
    assert not keys(path) & keys(path, **change)


def test_an_edited_cell_or_other_code_shares_no_fold(path, monkeypatch):
    before = keys(path)
    with monkeypatch.context() as patch:
        patch.setattr("outsift.study.cache.code_fingerprint", lambda: "another")
        assert not before & keys(path)
    frame = pd.read_csv(path)
    frame.loc[59, "x3"] += 0.001
    frame.to_csv(path, index=False)
    assert not before & keys(path)


def test_more_repeats_and_other_places_keep_the_folds(path):
    assert keys(path) < keys(path, repeats=2, out="elsewhere", scheduler="127.0.0.1:1", experiment="other")


def test_a_worker_with_other_code_refuses(path):
    with pytest.raises(OtherCodeError, match="same versions"):
        replace(jobs(path)[0], code="another").run()


def test_a_table_comes_back_until_it_expires_and_is_then_deleted(monkeypatch):
    FoldCache(7).put("key", TABLE)
    folder, start = FoldCache(7).folder, time.time()
    (folder / ".key.1.parquet.0a1b.partial").touch()
    monkeypatch.setattr(time, "time", lambda: start + 6 * DAY)
    assert FoldCache(5).get("key") is None and FoldCache(0).get("key") is None
    pd.testing.assert_frame_equal(FoldCache(7).get("key"), TABLE, check_exact=True)
    monkeypatch.setattr(time, "time", lambda: start + 8 * DAY)
    assert FoldCache(30).get("key") is None
    assert list(folder.iterdir()) == []


def test_zero_days_keeps_nothing_and_a_damaged_file_is_a_miss():
    FoldCache(0).put("key", TABLE)
    assert not FoldCache(1).folder.exists()
    FoldCache(1).put("key", TABLE)
    (file,) = FoldCache(1).folder.iterdir()
    file.write_bytes(file.read_bytes()[:100])
    assert FoldCache(1).get("key") is None


def test_a_folder_that_cannot_be_written_is_explained():
    cache = FoldCache(1)
    cache.folder.parent.mkdir(parents=True)
    cache.folder.touch()
    with pytest.raises(OutsiftError, match="could not be kept"):
        cache.put("key", TABLE)
