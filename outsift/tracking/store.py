"""Which MLflow store runs go to, and opening it."""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from outsift.environment import own_tracking_uri, redacted, running_service, set_defaults
from outsift.errors import OutsiftError
from outsift.home import home


@dataclass(frozen=True)
class Store:
    """`uri` is free of credentials. They stay inside `client`."""

    client: MlflowClient
    uri: str

    @property
    def is_local(self) -> bool:
        """Only files are surely on this machine: a loopback server can be a tunnel, or store artifacts elsewhere."""
        return urlsplit(self.uri).scheme in ("sqlite", "file", "")

    @property
    def ui(self) -> str:
        """The address of a web page for this store, or ""."""
        if self.uri.startswith("http"):
            return self.uri.rstrip("/")
        service = running_service()
        return service.mlflow if service and self.uri == own_tracking_uri() else ""

    def check(self) -> None:
        """Raise unless the store answers."""
        with explained(self.uri):
            self.client.search_experiments(max_results=1)

    def experiment_id(self, name: str) -> str:
        """Find the experiment, or create it."""
        if found := self.client.get_experiment_by_name(name):
            if found.lifecycle_stage == "deleted":
                raise OutsiftError(
                    f"The MLflow experiment {name!r} was deleted. Restore it, or name another with --experiment."
                )
            return str(found.experiment_id)
        # A local store would otherwise put its artifacts in ./mlruns, wherever that is.
        location = (home() / "mlflow" / "artifacts").as_uri() if self.is_local else None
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
    except (MlflowException, SQLAlchemyError, OSError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0][:400]
        raise OutsiftError(
            redacted(
                f"MLflow at {uri} cannot be used. Check that it is running and has disk space, "
                f"and check MLFLOW_TRACKING_URI and its credentials. It said: {cause}"
            )
        ) from None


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
    with explained(uri):
        (home() / "mlflow").mkdir(parents=True, exist_ok=True)
        # Two processes that create one database at the same time both crash.
        with FileLock(home() / "mlflow" / "create.lock"):
            return Store(MlflowClient(uri), redacted(uri))
