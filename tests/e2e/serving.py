"""`outsift serve` as a real process."""

import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass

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

    def prefect_api(self, path, **body):
        return httpx.post(f"{self.prefect}/api/{path}", json=body, trust_env=False).raise_for_status().json()

    def flow_run(self, run_id):
        return self.prefect_api("flow_runs/filter", flow_runs={"id": {"any_": [run_id]}})[0]

    def mlflow_client(self):
        from outsift.tracking.store import MlflowClient

        return MlflowClient(self.mlflow)

    def mlflow_runs(self, where=""):
        client = self.mlflow_client()
        return client.search_runs([found.experiment_id for found in client.search_experiments()], where)

    def mlflow_run_of(self, flow_run_id):
        (run,) = self.mlflow_runs(f"tags.prefect_run_id = '{flow_run_id}'")
        return run


@contextmanager
def serving(folder, environment, *arguments):
    ports, output = [free_port(), free_port()], folder / "serve.txt"
    command = [*OUTSIFT, "serve", *arguments, f"--prefect-port={ports[0]}", f"--mlflow-port={ports[1]}"]
    with output.open("w") as file:
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=file, stderr=subprocess.STDOUT)
    try:
        eventually(lambda: "Ctrl-C" in output.read_text() or process.poll() is not None)
        addresses = [f"http://127.0.0.1:{port}" for port in ports]
        assert all(address in output.read_text() for address in addresses), output.read_text()
        yield Served(process, *addresses)
    finally:
        if process.poll() is None:
            process.terminate()
            process.wait(60)
