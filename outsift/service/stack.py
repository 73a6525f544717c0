"""All that `outsift serve` runs: Prefect's server, MLflow's, and the runner."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NoReturn

from filelock import Timeout

from outsift.config.clean import CleanConfig
from outsift.config.serve import ServeConfig
from outsift.config.study import StudyConfig
from outsift.environment import (
    Service,
    own_artifacts,
    own_tracking_uri,
    prepare_environment,
    redacted,
    running_service,
    service_lock,
)
from outsift.errors import InputError
from outsift.files import replace_file, room_in
from outsift.home import home
from outsift.service.ports import choose_ports, spare_port
from outsift.service.prefect_server import prefect_server
from outsift.service.processes import LOOPBACK, Child, child, outlast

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
        ports = choose_ports(
            config, ["prefect_port"] * (not team_prefect) + ["mlflow_port"] * (not team_mlflow)
        )
        # Prefect's server also hands out the results. Beside a team's, a small one does only that.
        results_port = ports.get("prefect_port") or spare_port(config.prefect_port, set(ports.values()))
        own = Service(*map(_address, (ports.get("prefect_port"), ports.get("mlflow_port"), results_port)))
        prepare_environment()
        wait_for_first = stack.enter_context(
            _results_server(results_port) if team_prefect else prefect_server(results_port, False)
        )
        from outsift.tracking.database import point_links_at  # slow, so it comes while Prefect starts
        from outsift.tracking.store import open_store

        store = open_store()
        runs_page = store.runs_page(_experiments(config))
        if store.is_own:
            point_links_at(own.results)
        mlflow = [] if team_mlflow else [stack.enter_context(_mlflow_server(ports["mlflow_port"]))]
        first = wait_for_first()
        replace_file(home() / "serve.json", json.dumps(asdict(own)).encode())
        runner = stack.enter_context(_runner(config))
        for server in mlflow:
            server.wait_for(ports["mlflow_port"])
        runner.wait_until(lambda: _READY in runner.log.read_text(errors="replace"))
        dashboard = own.prefect or redacted(str(team_prefect)).rstrip("/").removesuffix("/api")
        yield Stack(dashboard, store.ui + runs_page if store.ui else store.uri, [first, *mlflow, runner])


def _address(port: int | None) -> str:
    return f"http://{LOOPBACK}:{port}" if port else ""


def _log(name: str) -> Path:
    return home() / "logs" / f"{name}.log"


def _experiments(config: ServeConfig) -> list[str]:
    """Those that the deployments log to, unless the form says otherwise."""
    scheduled = [
        each.experiment for schedule in config.schedules for each in (schedule.clean, schedule.study) if each
    ]
    return scheduled + [model.model_fields["experiment"].default for model in (CleanConfig, StudyConfig)]


def _only_one() -> AbstractContextManager[object]:
    try:
        held = service_lock().acquire(timeout=1)  # another process may be looking at the lock just now
    except Timeout:
        where = f" at {service.prefect}" if (service := running_service()) and service.prefect else ""
        raise InputError(
            f"`outsift serve` already runs{where}. Stop it, or set another OUTSIFT_HOME."
        ) from None
    (home() / "serve.json").unlink(missing_ok=True)
    for name in ("runner", "mlflow", "results", "prefect"):
        outlast(_log(name))
    return held


@contextmanager
def _results_server(port: int) -> Iterator[Callable[[], Child]]:
    with child("The results' server", ["outsift.service.results", str(port)], _log("results"), {}) as server:
        yield lambda: server.wait_for(port)


def _mlflow_server(port: int) -> AbstractContextManager[Child]:
    hosts = [f"{name}:{port}" for name in (LOOPBACK, "localhost")]
    options = {
        "backend-store-uri": own_tracking_uri(),
        "artifacts-destination": own_artifacts().as_uri(),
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
    return child("MLflow's server", arguments, _log("mlflow"), settings)


def _runner(config: ServeConfig) -> AbstractContextManager[Child]:
    arguments = ["outsift.flows.runner", config.model_dump_json(include={"max_runs", "schedules"}), _READY]
    settings = {"PREFECT_RUNNER_POLL_FREQUENCY": os.environ.get("PREFECT_RUNNER_POLL_FREQUENCY", "1")}
    return child("The runner", arguments, _log("runner"), settings)
