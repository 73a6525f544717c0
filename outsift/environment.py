"""Which servers a run talks to. Prefect and MLflow read all this from the environment as they are imported."""

import json
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from outsift.home import home

NO_USAGE_REPORTS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
}
_OWN_SERVER = {
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
    "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": "",
}
# Tells an address that outsift put into PREFECT_API_URL, in this process or its parent, from the user's own.
_OWN_PREFECT = "OUTSIFT_OWN_PREFECT"


@dataclass(frozen=True)
class Service:
    """The addresses of a running `outsift serve`, each "" where it uses the team's server instead."""

    prefect: str
    mlflow: str
    results: str = ""  # of the server that hands out the runs' files


def service_lock() -> FileLock:
    """Held by `outsift serve` while it runs, so that a serve.json left by a killed one is not believed."""
    return FileLock(home() / "serve.lock")


def is_held(lock: FileLock) -> bool:
    """Whether someone else holds the lock now."""
    try:
        with lock.acquire(blocking=False):
            return False
    except Timeout:
        return True


def running_service() -> Service | None:
    """The `outsift serve` of this home, if there is one and it is ready."""
    record = home() / "serve.json"
    return Service(**json.loads(record.read_bytes())) if record.exists() and is_held(service_lock()) else None


def use_own_prefect(address: str) -> None:
    """Point this process and its children at a server that outsift started."""
    os.environ["PREFECT_API_URL"] = os.environ[_OWN_PREFECT] = f"{address}/api"
    bypass = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    os.environ["no_proxy"] = f"{bypass},127.0.0.1" if bypass else "127.0.0.1"


def is_own_prefect(api_url: str | None) -> bool:
    """Whether this Prefect keeps its records in outsift's home. No address means a temporary server."""
    return not api_url or api_url == os.environ.get(_OWN_PREFECT)


def own_tracking_file() -> Path:
    """The MLflow database in outsift's home."""
    return home() / "mlflow" / "mlflow.db"


def own_artifacts() -> Path:
    """Where the files of that database's runs are."""
    return own_tracking_file().with_name("artifacts")


def own_tracking_uri() -> str:
    """The database, as MLflow names it."""
    return f"sqlite:///{own_tracking_file().as_posix()}"


def set_defaults(variables: dict[str, str]) -> None:
    """Set those that the user has not."""
    os.environ.update({name: value for name, value in variables.items() if name not in os.environ})


def prepare_environment() -> None:
    """Turn usage reporting off and keep state under outsift's home, except where the user has chosen."""
    set_defaults(NO_USAGE_REPORTS)
    # A program that has imported Prefect already has its settings, and keeps them.
    if os.environ.get("PREFECT_API_URL") or "prefect" in sys.modules:
        return
    (home() / "prefect").mkdir(parents=True, exist_ok=True)
    set_defaults({"PREFECT_HOME": str(home() / "prefect"), **_OWN_SERVER})
    if (service := running_service()) and service.prefect:
        use_own_prefect(service.prefect)


def redacted(text: str) -> str:
    """The text without the `user:password@` of any address in it."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)
