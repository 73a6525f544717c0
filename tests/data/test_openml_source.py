import hashlib
import logging

import pytest

from outsift.config.table import ColumnOptions
from outsift.data.sources import load_table, openml_source
from outsift.errors import InputError, OutsiftError
from outsift.study.datasets import load_dataset
from outsift.study.entries import Entry
from tests.openml_server import OpenMLServer

ARFF = """@relation toy
@attribute key numeric
@attribute class {b,a}
@attribute remark string
@attribute size numeric
@data
{0 1,2 x,3 1.5}
{0 2,1 a,2 y}
"""


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / "user").mkdir()
    with OpenMLServer() as running:
        running.add_dataset(7, "toy", ARFF, "class", row_id_attribute="key", ignore_attribute=["remark"])
        monkeypatch.setenv("OUTSIFT_OPENML_SERVER", running.url)
        monkeypatch.setenv("OUTSIFT_HOME", str(tmp_path / "state"))
        monkeypatch.setenv("HOME", str(tmp_path / "user"))
        yield running


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(openml_source, "TIMEOUT_SECONDS", 1.5)


def test_a_dataset_outlasts_a_stall_a_busy_server_and_going_offline(server, impatient, tmp_path):
    server.faults = ["stall", "busy"]
    table = load_table("openml:toy")
    assert (table.name, table.default_target) == ("toy", "class")
    assert table.frame.to_dict("list") == {"class": ["b", "a"], "size": [1.5, 0.0]}
    assert not list((tmp_path / "user").iterdir())

    server.__exit__()
    with pytest.raises(OutsiftError, match=r"no connection.*offline"):
        load_table("openml:8")
    assert load_table("openml:7").digest == load_table("openml:toy").digest == table.digest


def test_an_unknown_id_is_bad_input_and_leaves_nothing_behind(server, tmp_path):
    with pytest.raises(InputError, match=r"'8'.*Unknown dataset"):
        load_table("openml:8")
    assert len(server.requests) == 1
    with pytest.raises(InputError, match="no OpenML id or name"):
        load_table("openml:../7")
    assert not (tmp_path / "state").exists()


def test_a_suite_is_asked_for_once(server):
    server.add_suite("mine", [7, 9])
    assert openml_source.suite_ids("mine") == openml_source.suite_ids("mine") == [7, 9]
    assert len(server.requests) == 1


def test_a_recorded_reply_is_read_after_a_damaged_download(server, shared):
    folder = shared / "data/openml_replies/xml/dataset_2"
    recorded = [(folder / name).read_bytes().decode() for name in ("description.xml", "dataset.arff")]
    server.replay(2, "anneal", *recorded)
    server.faults = ["", "damage"]
    table = load_table("openml:2")
    assert (table.frame.shape, table.default_target) == ((898, 39), "class")
    assert server.requests.count("/data/download/2") == 2


def test_a_dataset_in_a_code_page_is_read_and_its_download_may_stall(server, impatient):
    rows = "Besançon,très élevé\nOrléans,modéré\n" * 20
    arff = f"@relation r\n@attribute ville string\n@attribute y {{'très élevé',modéré}}\n@data\n{rows}"
    server.add_dataset(9, "villes", arff.replace(",très élevé", ",'très élevé'").encode("cp1252"), "y")
    server.faults = ["", "stall"]
    assert load_table("openml:9").frame.loc[0].tolist() == ["Besançon", "très élevé"]


@pytest.mark.parametrize(
    "faults",
    [[(404, "Not found")], [(404, "<html><body>Not found</body></html>")], ["", (404, "")]],
    ids=["plain page", "well-formed page", "data file"],
)
def test_a_404_is_not_taken_for_being_offline(server, faults):
    server.faults = list(faults)
    with pytest.raises(InputError, match="no dataset '7' to give: HTTP 404 for http"):
        load_table("openml:7")
    assert len(server.requests) == len(faults)


def test_a_failing_server_is_not_taken_for_being_offline(server):
    server.faults = [(200, "<html/>"), "busy", (503, "Later")]
    with pytest.raises(OutsiftError, match=r"answers, but fails.*HTTP 503") as raised:
        load_table("openml:7")
    assert raised.value.exit_code == 1


def test_one_of_several_targets_must_be_chosen_and_the_others_are_no_features(server):
    header = (
        "@relation r\n@attribute sad {0,1}\n@attribute calm {0,1}\n@attribute key {0,1}\n@attribute x numeric"
    )
    rows = "".join(f"{k % 2},{k // 2 % 2},{k // 4 % 2},{k % 3}\n" for k in range(30))
    server.add_dataset(9, "moods", f"{header}\n@data\n{rows}", "sad,calm")
    with pytest.raises(InputError, match=r"2 targets: 'sad', 'calm'\. Choose one with SOURCE::COLUMN"):
        load_dataset(Entry("9", "openml:9"), 2, ())
    about, _ = load_dataset(Entry("9", "openml:9", target="calm"), 2, ())
    assert (about.target, about.n_features) == ("calm", 2)
    assert "sad" in load_table("openml:9", columns=ColumnOptions(target="calm", use=["sad"])).frame


def test_a_fetch_neither_sends_the_users_key_nor_changes_their_logging(server, tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setattr(logging.root, "handlers", [])
    for folder in (".config/openml", ".openml"):
        (tmp_path / "user" / folder).mkdir(parents=True)
        (tmp_path / "user" / folder / "config").write_text("apikey = made-up\n")
    load_table("openml:7")
    assert (server.requests, logging.root.handlers) == (["/api/v1/xml/data/7", "/data/download/7"], [])


def test_what_the_first_release_cached_opens_without_a_request(server, tmp_path):
    folder = tmp_path / "state/openml" / hashlib.sha256(f"{server.url}/api/v1/xml".encode()).hexdigest()[:12]
    folder.mkdir(parents=True)
    (folder / "dataset-7.arff").write_text(ARFF)
    (folder / "dataset-toy.json").write_text(
        '{"id": 7, "name": "toy", "target": "class", "row_id": "key", "ignore": ["remark"]}'
    )
    table = load_table("openml:toy")
    assert (list(table.frame), table.default_target, server.requests) == (["class", "size"], "class", [])
