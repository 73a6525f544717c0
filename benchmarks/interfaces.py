"""Each way of calling outsift, on tables of different shapes, and the command's start-up beside an empty flow's."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import pandas as pd

from benchmarks.common import parser, print_table, seconds
from benchmarks.isolated import run_command
from benchmarks.label_errors_speed import generated
from outsift import evaluate_cleaning, find_outliers
from outsift.service.processes import free_port

OUTSIFT = [sys.executable, "-m", "outsift"]
SHAPES = {
    "small: 1,000 × 20": (1000, 20),
    "large: 50,000 × 20": (50_000, 20),
    "wide: 200 × 5,000": (200, 5000),
    "26 classes: 5,000 × 16": (5000, 16, 26),
    "10,000 categories: 30,000 × 21": (30_000, 20, 2, 10_000),
}
STUDY = "{datasets: table.csv, detectors: rfoex, weightings: '111', rates: 3%, classifiers: j48, ground_truth: no}"
EMPTY_FLOW = """
import os
from outsift.environment import own_tracking_uri, prepare_environment
prepare_environment()
import mlflow, prefect

@prefect.flow
def empty():
    mlflow.set_tracking_uri(own_tracking_uri())
    with mlflow.start_run():
        mlflow.log_metric("nothing", 0)

empty()
"""


def table_of(shape: tuple[int, ...]) -> pd.DataFrame:
    case = generated("", *shape)
    frame = pd.DataFrame(case.X.values.round(5)).add_prefix("x")
    for name in frame.columns[case.X.schema.n_levels > 0]:
        frame[name] = "kind " + frame[name].astype(int).astype(str)
    return frame.assign(label=case.labels)


def start_up(folder: Path) -> None:
    table_of((1000, 20)).to_csv(folder / "table.csv", index=False)
    commands = {
        "`outsift --help`": ([*OUTSIFT, "--help"], 0),
        "A wrong column name": ([*OUTSIFT, "clean", "table.csv", "--target", "lable"], 2),
        "A default `clean` of 1,000 × 20": ([*OUTSIFT, "clean", "table.csv", "--target", "label"], 0),
        "An empty Prefect flow that logs one MLflow run": ([sys.executable, "-c", EMPTY_FLOW], 0),
    }
    # The first round creates the databases and is left out.
    rounds = [
        [run_command(line, folder, exit_code=code)[0] for line, code in commands.values()] for _ in range(4)
    ]
    medians = [statistics.median(times) for times in zip(*rounds[1:], strict=True)]
    rows = [[name, f"{took:.2f} s"] for name, took in zip(commands, medians, strict=True)]
    rows.append(["`clean` over the empty flow", f"{medians[2] / medians[3]:.2f}×"])
    print_table("Whole processes, on a temporary server (median of three)", ["Command", "Time"], rows)


@contextmanager
def served(folder: Path) -> Iterator[httpx.Client]:
    port = free_port()
    command = [*OUTSIFT, "serve", f"--prefect-port={port}", f"--mlflow-port={free_port()}"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stdout if "Ctrl-C" in line)
            with httpx.Client(base_url=f"http://127.0.0.1:{port}/api", timeout=60, trust_env=False) as api:
                yield api
        finally:
            process.terminate()


def trigger(api: httpx.Client) -> None:
    """What the dashboard's button does, until the run has completed."""
    deployment = api.get("deployments/name/clean/clean").json()["id"]
    parameters = {"config": {"source": "table.csv", "target": "label"}}
    run = api.post(f"deployments/{deployment}/create_flow_run", json={"parameters": parameters}).json()
    while run["state_type"] in ("SCHEDULED", "PENDING", "RUNNING"):
        time.sleep(0.25)
        run = api.get(f"flow_runs/{run['id']}").json()
    if run["state_type"] != "COMPLETED":
        raise SystemExit(run["state"]["message"])


def each_interface(folder: Path, api: httpx.Client, frame: pd.DataFrame) -> list[float]:
    frame.to_csv(folder / "table.csv", index=False)
    return [
        seconds(lambda: find_outliers(frame, "label")),
        seconds(lambda: evaluate_cleaning(frame, "label")),
        run_command([*OUTSIFT, "clean", "table.csv", "--target", "label"], folder)[0],
        seconds(lambda: trigger(api)),
        run_command([*OUTSIFT, "study", "study.yaml"], folder)[0],
    ]


def shapes(folder: Path) -> None:
    (folder / "study.yaml").write_text(STUDY)
    evaluate_cleaning(warm_up := table_of((300, 20)), "label")
    find_outliers(warm_up, "label")
    with served(folder) as api:
        rows = [
            [name, *(f"{took:.1f} s" for took in each_interface(folder, api, table_of(shape)))]
            for name, shape in SHAPES.items()
        ]
    header = ["Table", "`find_outliers`", "`evaluate_cleaning`", "`clean`", "Dashboard", "`study`"]
    print_table("Each interface, with `outsift serve` running", header, rows)


def main() -> None:
    parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.environ["OUTSIFT_HOME"] = f"{name}/home"
        start_up(Path(name))
        shapes(Path(name))


if __name__ == "__main__":
    main()
