"""`outsift study` as a process: killed, on a Dask cluster, and on an OpenML suite."""

import json
import sys
from contextlib import ExitStack

import pytest

from outsift.service.processes import free_port
from tests.e2e.serving import eventually
from tests.openml_server import OpenMLServer
from tests.processes import OUTSIFT, new_user, outsift, running

pytestmark = pytest.mark.e2e

N_FOLDS = 20
STUDY = """
datasets: [sklearn:wine, sklearn:breast_cancer]
repeats: 2
noise: [uniform]
rates: [5%]
ground_truth: false
"""


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def kept(home):
    return {path.name: path.stat().st_mtime_ns for path in home.glob("cache/folds/*.parquet")}


def study(folder, *flags):
    (folder / "study.yaml").write_text(STUDY)
    done = outsift("study", "study.yaml", "--out", "results", *flags, cwd=folder)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "results" / "summary.json").read_bytes())


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert study(folder)["n_folds_computed"] == N_FOLDS
    assert len(tables(folder / "results")) == 11
    return tables(folder / "results")


def test_a_killed_study_resumes_and_repeats_no_finished_fold(unbroken, tmp_path):
    (tmp_path / "study.yaml").write_text(STUDY)
    with running([*OUTSIFT, "study", "study.yaml", "--out", "results"], tmp_path):
        eventually(lambda: len(kept(tmp_path / "home")) > N_FOLDS // 2)
    finished = kept(tmp_path / "home")
    assert len(finished) < N_FOLDS and not (tmp_path / "results").exists()

    summary = study(tmp_path)
    assert tables(tmp_path / "results") == unbroken
    after = kept(tmp_path / "home")
    assert finished.items() <= after.items() and len(after) == N_FOLDS + 2  # and each dataset's influence
    assert N_FOLDS // 2 - 1 <= summary["n_folds_reused"] == N_FOLDS - summary["n_folds_computed"]


def test_two_dask_workers_give_the_local_tables(unbroken, tmp_path):
    from distributed import Client

    dask, port = [sys.executable, "-m", "dask"], free_port()
    address = f"tcp://127.0.0.1:{port}"
    quiet = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    with ExitStack() as stack:
        stack.enter_context(running([*dask, "scheduler", f"--port={port}", *quiet], tmp_path / "scheduler"))
        for name in ("first", "second"):
            worker = [*dask, "worker", address, "--nthreads=1", "--no-nanny", *quiet]
            stack.enter_context(running(worker, tmp_path / name))
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        study(tmp_path, "--scheduler", address)
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert tables(tmp_path / "results") == unbroken
    assert min(executed.values()) > 0 and sum(executed.values()) == N_FOLDS + 2
    assert len(kept(tmp_path / "home")) == N_FOLDS + 2 and not list(tmp_path.glob("*/home/cache"))


def test_a_suite_with_a_dataset_that_is_gone(tmp_path):
    rows = "".join(f"{'ab'[i % 2]},{i % 2 + i / 100}\n" for i in range(40))
    arff = f"@relation r\n@attribute kind {{a,b}}\n@attribute x numeric\n@data\n{rows}"
    (tmp_path / "study.yaml").write_text(
        "{suite: mine, detectors: lof, classifiers: j48, ground_truth: false}"
    )
    with OpenMLServer() as server:
        server.add_suite("mine", [9, 7])
        server.add_dataset(7, "seven", arff, "kind")
        environment = new_user(tmp_path / "home") | {"OUTSIFT_OPENML_SERVER": server.url}
        done = outsift("study", "study.yaml", "--out", "results", cwd=tmp_path, env=environment)
    assert done.returncode == 1 and "1 of 2 datasets, 5 folds" in done.stdout
    assert "openml:9: OpenML has no dataset" in done.stderr and "Traceback" not in done.stderr
    (about,) = json.loads((tmp_path / "results" / "summary.json").read_bytes())["datasets"]
    assert (about["name"], about["target"], about["n_rows"]) == ("seven", "kind", 40)
