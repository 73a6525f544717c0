"""The rows of a query, as Parquet."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import UUID

import pyarrow as pa
from sqlalchemy import URL, Connection, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from outsift.config.passwords import VARIABLE, with_secrets
from outsift.data.cells.values import from_python
from outsift.data.limits import check_bytes, check_shape
from outsift.data.sources.read_only import BACKENDS, BATCH_ROWS, Backend
from outsift.data.sources.source import Source
from outsift.errors import InputError, OutsiftError
from outsift.naming import setting

_CONVERTED: dict[type, Callable[[Any], Any]] = {dict: json.dumps, UUID: str, memoryview: bytes}


def run_query(source: Source) -> pa.Table:
    """Nothing is committed. No error of a driver leaves here, since one might quote the password."""
    url = _url(source)
    with _connected(source, url) as connection:
        try:
            batches = list(_batches(BACKENDS[url.get_backend_name()], connection, source.query))
        except SQLAlchemyError as error:
            raise InputError(
                f"The query failed on {source.key}: {_said(error, url)}. "
                f"Check {setting('query')}: it must be one statement, which only reads."
            ) from None
    if not batches:
        raise InputError(f"The query gives no rows on {source.key}. Check {setting('query')}.")
    columns = [_joined([batch.column(j) for batch in batches]) for j in range(batches[0].num_columns)]
    return pa.table(columns, batches[0].schema.names)


def _url(source: Source) -> URL:
    try:
        url = make_url(re.sub(r"^postgres\b", "postgresql", with_secrets(source.key)))
    except (ArgumentError, ValueError):
        raise InputError(
            f"Cannot read {source.key} as a database's URL. Write it as postgresql://user:password@host:5432/name."
        ) from None
    if url.get_backend_name() not in BACKENDS:
        raise InputError(
            f"Cannot read from {source.key}. A URL must start with one of {', '.join(BACKENDS)}: "
            "the databases that can be made to refuse any change. Export the table to a file."
        )
    if not source.query:
        example = setting("query", '"SELECT * FROM orders"')
        raise InputError(f"{source.key} is a database, so it needs a query, as in {example}.")
    return url.set(database=str(source.database_file)) if source.database_file else url


@contextmanager
def _connected(source: Source, url: URL) -> Iterator[Connection]:
    try:
        connection = BACKENDS[url.get_backend_name()].engine(url).connect()
    except InputError:
        raise
    except (ImportError, ArgumentError) as error:
        raise InputError(
            f"The driver for {url.drivername} is missing: {_said(error, url)}. "
            "Install it with pip, or name another in the URL, as in mysql+pymysql://."
        ) from None
    except Exception as error:  # each driver has its own, and refuses a parameter with a TypeError
        has_secret = with_secrets(source.key) != source.key
        hint = f" For a password, put the whole URL into the environment variable {VARIABLE}." * (
            not has_secret
        )
        raise OutsiftError(f"Cannot connect to {source.key}: {_said(error, url)}.{hint}") from None
    with connection:
        yield connection


def _said(error: Exception, url: URL) -> str:
    """The database's own words, without the URL's secrets."""
    cause = getattr(error, "orig", error)
    fields = cause.args[0] if cause.args else None
    # pg8000 passes on PostgreSQL's fields, among which M is the message.
    words = fields.get("M", "") if isinstance(fields, dict) else str(cause)
    values = [value for own in url.normalized_query.values() for value in own]
    for secret in filter(None, [url.password, *values]):
        words = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", words)
    return " ".join(words.split()).rstrip(".") or type(cause).__name__


def _batches(backend: Backend, connection: Connection, query: str) -> Iterator[pa.RecordBatch]:
    n_rows = n_bytes = 0
    for result in backend.results(connection, query):
        before = n_rows
        for rows in result.partitions(BATCH_ROWS) if result.returns_rows else ():
            batch = pa.record_batch([_array(own) for own in zip(*rows, strict=True)], list(result.keys()))
            n_rows, n_bytes = n_rows + len(batch), n_bytes + batch.nbytes
            check_shape(n_rows, batch.num_columns)
            check_bytes(n_bytes, "The query's result")
            yield batch
        if n_rows == before:
            return


def _array(values: Sequence[Any]) -> pa.Array:
    """JSON objects and UUIDs become text."""
    if not _CONVERTED.keys().isdisjoint(map(type, values)):
        values = [_CONVERTED[type(own)](own) if type(own) in _CONVERTED else own for own in values]
    return from_python(values)


def _joined(chunks: list[pa.Array]) -> pa.Array:
    """One column's batches, whose types may differ: SQLite's can from row to row."""
    try:
        tables = [pa.table({"cells": own}) for own in chunks]
        return pa.concat_tables(tables, promote_options="permissive")["cells"].combine_chunks()
    except pa.ArrowException:
        return from_python([value for own in chunks for value in own.to_pylist()])
