"""A real PostgreSQL as the source: it is only read, and its password is left nowhere."""

import json
import subprocess
import sys
import traceback
import zipfile
from decimal import Decimal
from urllib.parse import quote

import httpx
import pandas as pd
import pytest
import yaml
from sqlalchemy import NullPool, create_engine, make_url

from outsift.config.passwords import VARIABLE, without_secrets
from outsift.config.table import ReadOptions
from outsift.data.sources import load_table
from outsift.errors import InputError, OutsiftError
from tests.databases import MARKER, PASSWORD, postgresql
from tests.e2e.serving import eventually, on_free_ports, serving
from tests.processes import new_user, outsift
from tests.tables import blobs

pytestmark = pytest.mark.e2e

QUERY = "SELECT * FROM cases ORDER BY x0"
CASES = blobs(noise=0.1, gap=8)[0]
SETTINGS = {"query": QUERY, "target": "label", "labels": "judged", "evaluate": False}


@pytest.fixture(scope="module")
def url():
    with postgresql() as address:
        with create_engine(
            make_url(address).set(drivername="postgresql+pg8000"), poolclass=NullPool
        ).begin() as own:
            CASES.to_sql("cases", own, index=False)
            own.exec_driver_sql("CREATE SEQUENCE tickets")
            own.exec_driver_sql(
                "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM cases RETURNING 1' LANGUAGE sql"
            )
        yield address


@pytest.fixture(autouse=True)
def no_known_passwords(monkeypatch):
    monkeypatch.setenv(VARIABLE, "")


def read(url, query):
    return load_table(url, ReadOptions(query=query))


def holders(folder):
    """The files in which any form of the password stands, be it in their names or packed."""
    found = []
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        contents = [str(path).encode(), path.read_bytes()]
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                contents += map(archive.read, archive.namelist())
        elif path.suffix == ".parquet":
            contents.append(pd.read_parquet(path).to_csv().encode())
        forms = [MARKER.encode(encoding) for encoding in ("utf-8", "utf-32-le")]
        found += [path] * any(form in own for own in contents for form in forms)
    return found


def test_columns_keep_their_types(url, tmp_path):
    query = """SELECT n, n * 1.25 AS price, date '2024-01-01' + n AS day, now() AS seen, n % 2 = 0 AS even,
        md5(n::text)::uuid AS key, jsonb_build_object('n', n) AS more, ARRAY[n] AS list, '100%:x' AS note,
        n * interval '1 hour' AS wait, time '12:30' AS noon, inet '10.0.0.1' AS address, int4range(1, 3) AS span,
        nullif(n, 1) AS gaps FROM generate_series(1, 50002) AS n; -- more than one batch"""
    table = read(url.replace("postgresql", "postgres") + "?sslmode=disable", query)
    table.original.write(tmp_path / "rows.parquet", [1])
    row = pd.read_parquet(tmp_path / "rows.parquet").iloc[0]
    assert len(table.frame) == 50002
    assert (row.price, row.even, row.more, row.note) == (Decimal("2.50"), True, '{"n": 2}', "100%:x")
    kinds = {name: table.frame[name].dtype.kind for name in ("n", "price", "day", "seen", "wait", "gaps")}
    assert "".join(kinds.values()) == "ifMMmi"


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM cases RETURNING *",
        "WITH gone AS (DELETE FROM cases RETURNING *) SELECT * FROM gone",
        "SELECT wipe()",
        "SELECT nextval('tickets')",
        "SELECT * INTO copied FROM cases",
        "SELECT 1; COMMIT; DELETE FROM cases; COMMIT",
        "SET TRANSACTION READ WRITE; DELETE FROM cases; COMMIT; SELECT 1",
        "SELECT set_config('transaction_read_only', 'off', false), wipe()",
    ],
)
def test_the_server_refuses_a_query_that_would_change_anything(url, query):
    with pytest.raises(InputError, match="only reads"):
        read(url, query)
    assert len(read(url, QUERY).frame) == len(CASES)


def test_a_password_works_however_it_is_given_and_no_failure_shows_it(url, monkeypatch):
    public, escaped = without_secrets(url), quote(PASSWORD, safe="")
    with pytest.raises(OutsiftError, match=VARIABLE):
        read(public, QUERY)
    for form in (url.replace(escaped, PASSWORD), f"{public}?password={escaped}"):
        assert len(read(form, QUERY).frame) == len(CASES)
    for wrong, words in (
        (url.replace(escaped, MARKER), "password authentication failed"),
        (f"{url}?sslmode=require", "refuses SSL"),
        (f"{url}?token={MARKER}", "token"),
        (f"{url}_gone", "does not exist"),
    ):
        with pytest.raises(OutsiftError, match=words) as raised:
            read(wrong, QUERY)
        assert MARKER not in "".join(traceback.format_exception(raised.value))
    monkeypatch.setenv(VARIABLE, f"sqlite:///other.db {url}")
    assert len(read(public, QUERY).frame) == len(CASES)


def test_no_way_to_run_leaves_the_password_anywhere(url, tmp_path, tmp_path_factory):
    environment, public = new_user(tmp_path / "home"), without_secrets(url)
    flags = ["--query", QUERY, "--target=label", "--labels=judged", "--classifier=j48", "--repeats=1"]
    printed = []

    def python(code, *arguments):
        command = [sys.executable, "-c", f"import json, sys, outsift; {code}", *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )
        printed.append(done.stdout + done.stderr)
        return done

    schedule = {"name": "often", "interval": "1h", "clean": {"source": url, **SETTINGS}}
    file = tmp_path_factory.mktemp("own") / "serve.yaml"
    file.write_text(yaml.safe_dump({"schedules": [schedule]}))
    with serving(tmp_path, environment, str(file), *on_free_ports()) as served:
        with pytest.raises(httpx.HTTPStatusError):
            served.submit(source=url, **SETTINGS)
        runs = [served.submit("often"), served.submit(source=public, **SETTINGS)]
        assert [served.finished(own)["state_type"] for own in runs] == ["COMPLETED"] * 2
        done = outsift("clean", url, *flags, "--out=results", cwd=tmp_path)
        printed.append(done.stdout + done.stderr)
        assert done.returncode == 0 and public in done.stdout
        call = "from outsift.flows import clean_flow; clean_flow(json.loads(sys.argv[1]))"
        assert python(call, json.dumps({"source": url + "_gone", **SETTINGS})).returncode == 1
        eventually(lambda: len(served.mlflow_runs("attributes.status != 'RUNNING'")) == 4)

    # A review needs neither the server nor the password, and the next run on the same query follows it.
    decide = "from outsift.api import open_review; open_review('results').decide(0, 'remove')"
    assert python(decide).returncode == 0, printed[-1]
    again = "print(outsift.audit(sys.argv[1], **json.loads(sys.argv[2]), out='again').summary.n_decided)"
    assert python(again, url, json.dumps(SETTINGS)).stdout.split() == ["1"]

    cleaned, removed = (
        pd.read_parquet(tmp_path / f"results/{own}.parquet") for own in ("cleaned", "removed")
    )
    assert len(removed) and sorted([*cleaned.x0, *removed.x0]) == sorted(CASES.x0)
    assert MARKER not in "".join(printed)
    assert holders(file.parent) == [file]
    assert {"prefect.db", "mlflow.db"} <= {path.name for path in tmp_path.rglob("*.db")}
    assert holders(tmp_path) == []
