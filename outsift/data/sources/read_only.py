"""Running a user's query so that the database itself refuses to change anything. The SQL is never inspected."""

import sqlite3
import ssl
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, CursorResult, Engine, NullPool, create_engine, text

from outsift.errors import InputError

BATCH_ROWS = 50_000
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_OPEN_CURSOR = (
    "DO $$ DECLARE c refcursor := 'outsift'; "
    "BEGIN OPEN c NO SCROLL FOR EXECUTE current_setting('outsift.query'); END $$"
)


@dataclass(frozen=True)
class Backend:
    engine: Callable[[URL], Engine]
    results: Callable[[Connection, str], Iterator[CursorResult[Any]]]  # to be read until one has no rows


def _sqlite_engine(url: URL) -> Engine:
    """Read-only mode also keeps SQLite from making a missing file."""
    path = Path(url.database or "")
    if not path.is_file():
        raise InputError(
            f"There is no SQLite file {str(path)!r}. Write sqlite:///relative/path.db or sqlite:////absolute/path.db."
        )
    address = f"{path.resolve().as_uri()}?mode=ro"
    return create_engine("sqlite://", creator=lambda: sqlite3.connect(address, uri=True), poolclass=NullPool)


def _sqlite_results(connection: Connection, query: str) -> Iterator[CursorResult[Any]]:
    """A read-only file still allows ATTACH and VACUUM INTO, which write other files. SQLite's authorizer does not."""
    own: Any = connection.connection.driver_connection
    # A full-text or JSON table sets itself up through SQLite's own tables, which a read-only file never writes.
    own.set_authorizer(
        lambda action, name, *_: (
            sqlite3.SQLITE_OK
            if action in _READING or name in ("sqlite_master", "data_version", "page_size")
            else sqlite3.SQLITE_DENY
        )
    )
    yield connection.exec_driver_sql(query)


def _postgresql_engine(url: URL) -> Engine:
    if url.drivername not in ("postgresql", "postgresql+pg8000"):
        return create_engine(url, poolclass=NullPool)
    tls = _tls(str(url.query.get("sslmode", "prefer")), str(url.query.get("sslrootcert", "")))
    url = url.set(drivername="postgresql+pg8000").difference_update_query(["sslmode", "sslrootcert"])
    return create_engine(url, poolclass=NullPool, connect_args={"ssl_context": tls})


def _tls(mode: str, authority: str) -> ssl.SSLContext | bool | None:
    """libpq's `sslmode`, which hosted databases put into their URLs, as pg8000 takes it."""
    unverified = {"disable": False, "allow": None, "prefer": None} | ({} if authority else {"require": True})
    if mode in unverified:
        return unverified[mode]
    context = ssl.create_default_context(cafile=None if authority in ("", "system") else authority)
    context.check_hostname = mode not in ("require", "verify-ca")
    return context


def _postgresql_results(connection: Connection, query: str) -> Iterator[CursorResult[Any]]:
    """The query travels as a value and becomes a cursor, so it cannot end the transaction and go on outside it."""
    connection.exec_driver_sql("SET TRANSACTION READ ONLY")
    connection.execute(text("SELECT set_config('outsift.query', :query, true)"), {"query": query})
    connection.exec_driver_sql(_OPEN_CURSOR)
    while True:
        yield connection.exec_driver_sql(f"FETCH {BATCH_ROWS} FROM outsift")


def _mysql_results(connection: Connection, query: str) -> Iterator[CursorResult[Any]]:
    """A statement can lift the read-only mode for itself, so the server must first accept this one as a subquery."""
    connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")
    for statement in (f"SELECT EXISTS (\n{query}\n)", query):
        connection.execute(text("SET @query = :query"), {"query": statement})
        connection.exec_driver_sql("PREPARE outsift FROM @query")
    yield connection.exec_driver_sql("EXECUTE outsift", execution_options={"stream_results": True})


_MYSQL = Backend(lambda url: create_engine(url, poolclass=NullPool), _mysql_results)
BACKENDS = {
    "sqlite": Backend(_sqlite_engine, _sqlite_results),
    "postgresql": Backend(_postgresql_engine, _postgresql_results),
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
}
