"""What counts as this machine, and databases from other versions of MLflow."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from outsift.config import CleanConfig
from outsift.errors import OutsiftError
from outsift.flows import clean_flow
from outsift.tracking.run import start_run
from outsift.tracking.store import is_local_file, open_store

MLFLOW_2_17 = "0584bdc529eb"  # the schema of that release


@pytest.mark.parametrize("uri", ["sqlite:///a.db", "sqlite:////a/b.db", "file:///a/b", "/a/b", "./mlruns"])
def test_local(uri):
    assert is_local_file(uri)


@pytest.mark.parametrize(
    "uri",
    [
        *("databricks", "databricks://profile", "databricks-uc", "uc:http://host", "http://127.0.0.1:5000"),
        *(
            "postgresql:///db",
            "file://host/a",
            "//host/share",
            r"\\host\share",
            "s3://a",
            "mlflow-artifacts:/1",
        ),
    ],
)
def test_not_surely_local(uri):
    assert not is_local_file(uri)


def test_a_local_database_can_keep_its_files_elsewhere():
    open_store().client.create_experiment("elsewhere", "http://127.0.0.1:1/files")  # never written to
    with start_run("elsewhere", "a", "1") as elsewhere, start_run("here", "b", "2") as here:
        assert (elsewhere.is_local, here.is_local) == (False, True)


def query(path, statement, *values):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement, values).fetchall()


@pytest.fixture(scope="module")
def older_bytes(tmp_path_factory):
    """A database that MLflow's own scripts took only as far as an older release would, with one run."""
    from alembic import command
    from mlflow.store.db.utils import InitialBase, _get_alembic_config
    from sqlalchemy import create_engine

    path = tmp_path_factory.mktemp("older") / "mlflow.db"
    engine, config = create_engine(f"sqlite:///{path}"), _get_alembic_config(f"sqlite:///{path}")
    InitialBase.metadata.create_all(engine)
    with engine.begin() as config.attributes["connection"]:
        command.upgrade(config, MLFLOW_2_17)
    engine.dispose()
    query(
        path, "INSERT INTO experiments (experiment_id, name, lifecycle_stage) VALUES (0, 'Default', 'active')"
    )
    columns = "run_uuid, name, experiment_id, status, lifecycle_stage, user_id, artifact_uri, start_time"
    query(
        path,
        f"INSERT INTO runs ({columns}) VALUES (?, 'kept', 0, 'FINISHED', 'active', 'ada', '', 1)",
        "a" * 32,
    )
    return path.read_bytes()


@pytest.fixture
def older(older_bytes, tmp_path, monkeypatch):
    monkeypatch.setenv("OUTSIFT_HOME", str(tmp_path))
    (tmp_path / "mlflow").mkdir()
    (tmp_path / "mlflow" / "mlflow.db").write_bytes(older_bytes)
    return tmp_path / "mlflow" / "mlflow.db"


def test_an_older_database_is_backed_up_and_migrated(prefect, older, tmp_path):
    result = clean_flow(CleanConfig(source="sklearn:iris", evaluate=False, out=str(tmp_path / "out")))
    assert json.loads((result.folder / "summary.json").read_bytes())["mlflow"]["tracking_uri"].endswith(
        str(older)
    )
    client = open_store().client
    assert client.get_run("a" * 32).info.run_name == "kept"
    assert client.get_run(result.summary.mlflow.run_id).info.status == "FINISHED"
    (backup,) = older.parent.glob("mlflow-before-*.db")
    assert query(backup, "SELECT version_num FROM alembic_version") == [(MLFLOW_2_17,)]
    assert query(backup, "SELECT name FROM runs") == [("kept",)]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("UPDATE alembic_version SET version_num = 'ffffffffffff'", "newer MLflow"),
        ("CREATE TABLE logged_model_tags (in_the_way)", "could not be migrated"),
    ],
)
def test_a_database_that_cannot_be_migrated_is_left_as_it_was(older, damage, message):
    query(older, damage)
    before = older.read_bytes()
    with pytest.raises(OutsiftError, match=message) as raised:
        open_store()
    assert "disk" not in str(raised.value).replace(str(older), "")
    assert older.read_bytes() == before and list(older.parent.glob("**/*.db")) == [older]


def test_a_database_that_the_user_named_is_not_migrated(older, monkeypatch, tmp_path):
    open_store()
    theirs = Path(tmp_path, "theirs.db")
    theirs.write_bytes(older.read_bytes())
    query(theirs, "UPDATE alembic_version SET version_num = ?", MLFLOW_2_17)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{theirs}")
    with pytest.raises(OutsiftError, match=r"another version of MLflow.*mlflow db upgrade"):
        open_store()
