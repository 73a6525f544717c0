"""`outsift serve` as a real process."""

import json
import re
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

from outsift.service.processes import free_port
from tests.processes import OUTSIFT


def eventually(look, seconds=240):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
    return found


@dataclass
class Served:
    process: psutil.Popen
    prefect: str
    mlflow: str
    printed: str
    tries: int = 1  # of a request that the server turns away as busy

    def request(self, method, path, body=None):
        for _ in range(self.tries):
            reply = httpx.request(
                method, f"{self.prefect}/api/{path}", json=body, trust_env=False, timeout=120
            )
            if reply.status_code != 503:
                break
        return reply.raise_for_status().content and reply.json()

    def prefect_api(self, path, **body):
        return self.request("POST", path, body)

    def deployments(self):
        found = self.prefect_api("deployments/filter")
        assert len({each["name"] for each in found}) == len(found)
        return {each["name"]: each for each in found}

    def submit(self, deployment="clean", run=None, **config):
        """Start a run as the form does, and return its id."""
        path = f"deployments/{self.deployments()[deployment]['id']}/create_flow_run"
        return self.prefect_api(path, parameters={"config": config} if config else {}, **run or {})["id"]

    def flow_run(self, run_id):
        return self.request("GET", f"flow_runs/{run_id}")

    def finished(self, run_id):
        eventually(lambda: self.flow_run(run_id)["state_type"] in ("COMPLETED", "FAILED", "CRASHED"))
        return self.flow_run(run_id)

    def runs_of(self, deployment, *states):
        where = {"deployment_id": {"any_": [self.deployments()[deployment]["id"]]}}
        return self.prefect_api("flow_runs/filter", flow_runs=where | (in_state(*states) if states else {}))

    def mlflow_client(self):
        from outsift.tracking.store import MlflowClient

        return MlflowClient(self.mlflow)

    def mlflow_runs(self, where=""):
        client = self.mlflow_client()
        return client.search_runs([found.experiment_id for found in client.search_experiments()], where)

    def mlflow_run_of(self, flow_run_id):
        (run,) = self.mlflow_runs(f"tags.prefect_run_id = '{flow_run_id}'")
        return run

    def summary_of(self, flow_run_id):
        folder = self.mlflow_run_of(flow_run_id).data.tags["results_folder"]
        return json.loads(Path(folder, "summary.json").read_bytes())


def in_state(*states):
    return {"state": {"type": {"any_": list(states)}}}


def on_free_ports():
    return [f"--prefect-port={free_port()}", f"--mlflow-port={free_port()}"]


@contextmanager
def serving(folder, environment, *arguments):
    """The addresses are those that it prints."""
    output = folder / "serve.txt"
    with output.open("w") as file:
        command = [*OUTSIFT, "serve", *arguments]
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=file, stderr=subprocess.STDOUT)
    try:
        eventually(lambda: "Ctrl-C" in output.read_text() or process.poll() is not None)
        printed = output.read_text()
        addresses = re.findall(r"^(?:Prefect|MLflow): +(http://127.0.0.1:\d+)", printed, re.MULTILINE)
        assert len(addresses) == 2, printed
        yield Served(process, *addresses, printed)
    finally:
        if process.poll() is None:
            process.terminate()
            process.wait(120)
