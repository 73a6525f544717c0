"""A query on a database as the source, and URLs without their secrets. PostgreSQL is in tests/e2e."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import URL, make_url

from outsift.config.passwords import VARIABLE, hold_secrets, split_url, with_secrets
from outsift.config.table import ReadOptions
from outsift.data.sources import database, load_table
from outsift.data.sources.source import Source
from outsift.errors import InputError
from outsift.review.places import Place
from tests.databases import in_sqlite
from tests.tables import blobs


@pytest.fixture(autouse=True)
def no_known_passwords(monkeypatch):
    monkeypatch.setenv(VARIABLE, "")


@pytest.fixture
def url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return in_sqlite(tmp_path / "my #1 shop.db", cases=blobs(60)[0])


def read(url, query):
    return load_table(url, ReadOptions(query=query))


def test_a_query_gives_its_rows_which_are_written_as_parquet(url):
    table = read("sqlite:///my #1 shop.db", "SELECT * FROM cases WHERE label LIKE '%es' AND ':x' != '?';")
    pd.testing.assert_frame_equal(table.frame, blobs(60)[0].query("label == 'yes'").reset_index(drop=True))
    assert (table.name, table.original.suffix) == ("my #1 shop.db", ".parquet")
    assert table.digest == read(url, "SELECT * FROM cases WHERE label = 'yes'").digest
    assert table.digest != read(url, "SELECT * FROM cases").digest


def test_a_column_may_change_its_type_from_row_to_row(url, monkeypatch):
    monkeypatch.setattr(database, "BATCH_ROWS", 1)
    frame = read(url, "SELECT NULL a, 1 b, 1 c, 1 c UNION ALL SELECT 2, 2.5, 'two', 1").frame
    assert frame.fillna(0).to_dict("list") == {"a": [0, 2], "b": [1, 2.5], "c": ["1", "two"], "c_2": [1, 1]}


def test_virtual_tables_can_be_read(url):
    with closing(sqlite3.connect("my #1 shop.db")) as connection:
        connection.executescript("CREATE VIRTUAL TABLE notes USING fts5(a); INSERT INTO notes VALUES ('hi')")
    assert read(url, "SELECT a, value FROM notes, json_each('[7]')").frame.to_numpy().tolist() == [["hi", 7]]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM cases RETURNING *",
        "WITH gone AS (SELECT 1) UPDATE cases SET label = 'no'",
        "SELECT 1; DROP TABLE cases",
        "PRAGMA journal_mode = WAL",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'copy.db'",
        "DELETE FROM sqlite_master",
    ],
)
def test_a_query_changes_nothing(url, tmp_path, query):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match="only reads"):
        read(f"{url}?mode=rwc&uri=true", query)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("source", "query", "message"),
    [
        ("sqlite:///typo.db", "SELECT 1", "no SQLite file 'typo.db'"),
        ("sqlite://", "SELECT 1", "no SQLite file"),
        ("", "", "needs a query"),
        ("", "SELECT * FROM typo", "no such table: typo"),
        ("", "SELECT * FROM cases LIMIT 0", "gives no rows"),
        (
            "postgresql+typo://me:s3cret@127.0.0.1:1/shop",
            "SELECT 1",
            r"driver for postgresql\+typo is missing",
        ),
        ("postgresql://me:s3cret@127.0.0.1:port/shop", "SELECT 1", "as a database's URL"),
        ("oracle://me:s3cret@127.0.0.1:1/shop", "SELECT 1", "must start with one of"),
    ],
)
def test_what_cannot_be_read_is_explained(url, tmp_path, source, query, message):
    with pytest.raises(InputError, match=message) as raised:
        read(source or url, query)
    assert "s3cret" not in str(raised.value)
    assert [path.name for path in tmp_path.iterdir()] == ["my #1 shop.db"]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("postgresql://me:p@ss/w?r#d@host:5432/shop", "postgresql://me@host:5432/shop"),
        ("postgresql://me:ab?c=d@host/shop", "postgresql://me@host/shop"),
        (
            "postgresql://me@corp:pw@[::1]:5432/shop?name=a@b",
            "postgresql://me%40corp@[::1]:5432/shop?name=a%40b",
        ),
        ("postgresql://host:5432/shop?PassWord=a@b&c&user=me", "postgresql://host:5432/shop?user=me"),
        ("mssql+pyodbc:///?odbc_connect=DSN%3Dx%3BPWD%3Dy", "mssql+pyodbc:///"),
        ("jdbc:sqlserver://host;user=me;password=pw", "jdbc:sqlserver://host"),
        ("postgresql:/me:pw@host/shop", "postgresql:/me@host/shop"),
        ("postgresql://host:5432/shop?user=me@corp", None),
        ("sqlite:///C:/me@home/keys.db", None),
        ("data/a:b@c?password=1.csv", None),
    ],
)
def test_a_url_is_shown_without_its_secrets(typed, shown):
    assert split_url(typed)[0] == (shown or typed)


@given(st.text("ab1é @:/?#&=%+;[\n", min_size=1), st.booleans())
def test_any_password_is_hidden_and_comes_back_for_its_own_server_alone(password, as_parameter):
    public = URL.create("postgresql", "me", None, "host", 5432, "shop", {"sslmode": "require"})
    whole = (
        public.update_query_dict({"password": password}) if as_parameter else public.set(password=password)
    )
    shown = hold_secrets(whole.render_as_string(hide_password=False))
    assert shown == str(public)
    assert make_url(with_secrets(shown)) == whole
    assert with_secrets(elsewhere := shown.replace("host", "other")) == elsewhere


def test_decisions_belong_to_the_url_and_the_query_together():
    def file(url, query="SELECT * FROM a"):
        return Place.of(Source.parse(url, query)).files()[0]

    first = file("postgresql://me:old@host/shop")
    assert first == file("postgresql+pg8000://me:new@host/shop", "SELECT *\n  FROM a;")
    assert first != file("postgresql://me:old@host/shop", "SELECT * FROM b")
    assert first != file("postgresql://me:old@other/shop")
    assert file("sqlite:///shop.db") == file(Source.parse("sqlite:///shop.db").location)
