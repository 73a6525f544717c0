"""No setting holds a password, and no complaint about the settings shows one."""

import re

import pandas as pd
import pytest
from pydantic import ValidationError

import outsift
from outsift.api import open_review
from outsift.cli import main
from outsift.config import CleanConfig, StudyConfig
from outsift.config.passwords import VARIABLE
from tests.databases import MARKER, PASSWORD, in_sqlite
from tests.tables import blobs

URL = f"postgresql://me:{PASSWORD}@127.0.0.1:1/shop"


@pytest.fixture(autouse=True)
def no_known_passwords(monkeypatch):
    monkeypatch.setenv(VARIABLE, "")


@pytest.mark.parametrize("url", [URL, f"mysql://127.0.0.1:1/shop?user=me&passwd={MARKER}"])
def test_settings_drop_it_and_the_form_refuses_it(url):
    config = CleanConfig(source=url, reference=url, query="SELECT 1")
    assert MARKER not in config.model_dump_json() + repr(StudyConfig(datasets=[url]))
    pattern = CleanConfig.model_json_schema()["properties"]["source"]["pattern"]
    assert not re.search(pattern, url)
    assert all(re.search(pattern, own) for own in (config.source, "C:/keys/a@b.csv", "sqlite:///C:/a@b.db"))
    with pytest.raises(ValidationError) as raised:
        CleanConfig(source=url, weights="101")
    assert MARKER[-4:] not in str(raised.value)


@pytest.mark.parametrize(
    "text",
    [
        f"schedules: [{{name: a, clean: {{source: '{URL}'}}}}]",
        f"schedules: [{{name: a, interval: 1h, clean: '{URL}'}}]",
        f"schedules: '{URL}' torn",
    ],
)
def test_a_bad_file_is_refused_without_it(tmp_path, capsys, text):
    (tmp_path / "serve.yaml").write_text(text)
    assert main(["serve", str(tmp_path / "serve.yaml")]) == main(["clean", "a.csv", URL]) == 2
    assert MARKER not in capsys.readouterr().err


def test_the_results_of_a_query_are_reviewed_from_anywhere_without_the_database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = blobs(100, noise=0.05)[0]
    in_sqlite("shop.db", cases=frame, others=frame)
    settings = {"target": "label", "evaluate": False}
    outsift.audit("sqlite:///shop.db", query="SELECT * FROM cases", out="results", **settings)
    (tmp_path / "shop.db").rename("away.db")
    monkeypatch.chdir(tmp_path / "results")
    open_review(".").decide(3, "remove")
    (tmp_path / "away.db").rename(tmp_path / "shop.db")
    same, other = (
        outsift.audit("sqlite:///../shop.db", query=f"SELECT * FROM {own}", **settings)
        for own in ("cases", "others")
    )
    assert (same.summary.n_decided, other.summary.n_decided) == (1, 0)
    pd.testing.assert_frame_equal(pd.read_parquet("queried.parquet"), frame)
    assert len(same.check(frame[:60]).rows) == 60
