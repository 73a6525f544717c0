import pytest

from outsift.data.sources import load_table, openml_source
from outsift.errors import InputError, OutsiftError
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
        monkeypatch.setattr(openml_source, "TIMEOUT_SECONDS", 1.0)
        yield running


def test_a_dataset_outlasts_a_stall_a_busy_server_and_going_offline(server, tmp_path):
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
