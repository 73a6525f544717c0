"""All that `outsift serve` runs: Prefect's server, MLflow's, and the runner."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import asdict, dataclass
from typing import NoReturn

from filelock import Timeout

from outsift.config.serve import ServeConfig
from outsift.environment import (
    Service,
    own_tracking_uri,
    prepare_environment,
    redacted,
    running_service,
    service_lock,
)
from outsift.errors import InputError
from outsift.files import replace_file, room_in
from outsift.home import home
from outsift.service.prefect_server import prefect_server
from outsift.service.processes import LOOPBACK, Child, child, free_port

_READY = "The deployments are registered."


@dataclass(frozen=True)
class Stack:
    """The addresses of the two web pages, and the processes behind them."""

    prefect: str
    mlflow: str
    children: list[Child]

    def watch(self) -> NoReturn:
        """Wait, and raise when a process stops."""
        while True:
            time.sleep(0.5)
            for process in self.children:
                process.check()


@contextmanager
def serving(config: ServeConfig) -> Iterator[Stack]:
    """Start whichever servers the environment does not name, then the runner. They stop in the opposite order."""
    team_prefect, team_mlflow = os.environ.get("PREFECT_API_URL"), os.environ.get("MLFLOW_TRACKING_URI")
    with ExitStack() as stack:
        stack.enter_context(room_in(home()))
        stack.enter_context(_only_one())
        own = Service(
            "" if team_prefect else f"http://{LOOPBACK}:{free_port(config.prefect_port, '--prefect-port')}",
            "" if team_mlflow else f"http://{LOOPBACK}:{free_port(config.mlflow_port, '--mlflow-port')}",
        )
        prepare_environment()
        wait_for_prefect = (
            None if team_prefect else stack.enter_context(prefect_server(config.prefect_port, False))
        )
        from outsift.tracking.store import open_store  # slow, so it comes while Prefect starts

        store = open_store()
        store.check()
        mlflow = [] if team_mlflow else [stack.enter_context(_mlflow_server(config.mlflow_port))]
        prefect = [wait_for_prefect()] if wait_for_prefect else []
        replace_file(home() / "serve.json", json.dumps(asdict(own)).encode())
        runner = stack.enter_context(_runner(config))
        for server in mlflow:
            server.wait_for(config.mlflow_port)
        runner.wait_until(lambda: _READY in runner.log.read_text(errors="replace"))
        dashboard = own.prefect or redacted(str(team_prefect)).rstrip("/").removesuffix("/api")
        yield Stack(dashboard, store.ui or store.uri, [*prefect, *mlflow, runner])


@contextmanager
def _only_one() -> Iterator[None]:
    lock, record = service_lock(), home() / "serve.json"
    try:
        lock.acquire(timeout=1)  # another process may be looking at the lock just now
    except Timeout:
        where = f" at {service.prefect}" if (service := running_service()) and service.prefect else ""
        raise InputError(
            f"`outsift serve` already runs{where}. Stop it, or set another OUTSIFT_HOME."
        ) from None
    try:
        record.unlink(missing_ok=True)
        yield
    finally:
        record.unlink(missing_ok=True)
        lock.release()


def _mlflow_server(port: int) -> AbstractContextManager[Child]:
    hosts = [f"{name}:{port}" for name in (LOOPBACK, "localhost")]
    options = {
        "backend-store-uri": own_tracking_uri(),
        "artifacts-destination": (home() / "mlflow" / "artifacts").as_uri(),
        "host": LOOPBACK,
        "port": port,
        "allowed-hosts": ",".join(hosts),
        "cors-allowed-origins": ",".join(f"http://{host}" for host in hosts),
        "workers": 1,  # with the jobs turned off below, a sixth of the default's memory
    }
    arguments = ["mlflow", "server", *(f"--{name}={value}" for name, value in options.items())]
    settings = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_ASSISTANT_SANDBOX": "true",  # or whoever opens the page could run commands as this user
    }
    return child("MLflow's server", arguments, home() / "logs" / "mlflow.log", settings)


def _runner(config: ServeConfig) -> AbstractContextManager[Child]:
    arguments = ["outsift.flows.deployments", config.model_dump_json(), _READY]
    settings = {"PREFECT_RUNNER_POLL_FREQUENCY": os.environ.get("PREFECT_RUNNER_POLL_FREQUENCY", "1")}
    return child("The runner", arguments, home() / "logs" / "runner.log", settings)
