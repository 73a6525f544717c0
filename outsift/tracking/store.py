"""Which MLflow store runs go to, and opening it."""

import functools
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from outsift.environment import (
    own_artifacts,
    own_tracking_file,
    own_tracking_uri,
    redacted,
    running_service,
    set_defaults,
)
from outsift.errors import OutsiftError
from outsift.naming import setting
from outsift.tracking import database

AS_MODEL_TRAINING = "?workflowType=machine_learning"  # or the page opens in a view for chatbots, with no runs


def is_local_file(uri: str) -> bool:
    """Whether it surely names a file on this machine.

    A loopback server can be a tunnel, `//host/share` is another machine, and a bare word can be a service.
    """
    parts = urlsplit(uri.replace("\\", "/"))
    is_path = Path(uri).is_absolute() or uri.startswith(".")
    return not parts.netloc and (is_path or parts.scheme.partition("+")[0] in ("sqlite", "file"))


@dataclass(frozen=True)
class Store:
    """`uri` is free of credentials. They stay inside `client`."""

    client: MlflowClient
    uri: str

    @property
    def is_local(self) -> bool:
        """Whether its records stay on this machine."""
        return is_local_file(self.uri)

    @property
    def is_own(self) -> bool:
        """Whether it is the database in outsift's home."""
        return self.uri == own_tracking_uri()

    @property
    def ui(self) -> str:
        """The address of a web page for this store, or ""."""
        if self.uri.startswith("http"):
            return self.uri.rstrip("/")
        service = running_service()
        return service.mlflow if service and self.is_own else ""

    def runs_page(self, names: list[str]) -> str:
        """The page, under `ui`, that lists the runs of whichever of these experiments had the latest."""
        with explained(self.uri):
            found = [self.client.get_experiment_by_name(name) for name in dict.fromkeys(names)]
            if self.is_own and not any(found):  # in a new home, the page that the first runs will fill
                found = [self.client.get_experiment(self.experiment_id(names[0]))]
            ids = [each.experiment_id for each in found if each and each.lifecycle_stage == "active"]
            if not ids:
                return f"/#/experiments{AS_MODEL_TRAINING}"
            latest = self.client.search_runs(ids, max_results=1)
        return f"/#/experiments/{latest[0].info.experiment_id if latest else ids[0]}/runs{AS_MODEL_TRAINING}"

    def experiment_id(self, name: str) -> str:
        """Find the experiment, or create it."""
        if found := self.client.get_experiment_by_name(name):
            if found.lifecycle_stage == "deleted":
                raise OutsiftError(
                    f"The MLflow experiment {name!r} was deleted. "
                    f"Restore it, or name another with {setting('experiment')}."
                )
            if self.is_own:
                database.keep_artifacts_in_files(found.experiment_id)
            return str(found.experiment_id)
        # A local store would otherwise put its artifacts in ./mlruns, wherever that is.
        location = own_artifacts().as_uri() if self.is_local else None
        try:
            return self.client.create_experiment(
                name, location, {"mlflow.experimentKind": "custom_model_development"}
            )
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        return self.experiment_id(name)


@contextmanager
def explained(uri: str) -> Iterator[None]:
    """Turn a failure of the store into one message, which holds no credentials."""
    try:
        yield
    except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0][:400]
        remedy = (
            "Its database is from another version of MLflow."
            if "database schema" in cause
            else "Check that it is running and has disk space, and check MLFLOW_TRACKING_URI and its credentials."
        )
        raise OutsiftError(redacted(f"MLflow at {uri} cannot be used. {remedy} It said: {cause}")) from None


def open_store() -> Store:
    """`MLFLOW_TRACKING_URI`, or else a SQLite file in outsift's home."""
    return _open(os.environ.get("MLFLOW_TRACKING_URI") or own_tracking_uri())


@functools.cache
def _open(uri: str) -> Store:
    if uri != own_tracking_uri():
        # MLflow would sit on an unreachable server for minutes, and print its address with the credentials.
        set_defaults(
            {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true"}
        )
    # Two processes that create one database at the same time both crash.
    with explained(uri), FileLock(own_tracking_file().with_name("create.lock")):
        if uri == own_tracking_uri():
            database.migrate()
        return Store(MlflowClient(uri), redacted(uri))
