"""A table of parts in real processes: killed and resumed, and on a Dask cluster that loses a worker."""

import json
import sys
from contextlib import ExitStack

import pandas as pd
import pytest

from outsift.service.processes import free_port
from tests.e2e.serving import eventually
from tests.processes import running
from tests.tables import blobs

pytestmark = pytest.mark.e2e

N_PARTS = 12
WITH_A_SMALL_SAMPLE = (
    "import sys; from outsift.batches import baseline; from outsift.cli import main; "
    "baseline._MAX_ROWS = 400; sys.exit(main())"
)


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("table"), blobs(400 * N_PARTS, noise=0.05)[0]
    for i in range(N_PARTS):
        frame[400 * i : 400 * (i + 1)].to_parquet(folder / f"part-{i}.parquet", index=False)
    flags = ["--target=label", "--labels=judged", "--classifier=j48", "--repeats=1", "--out=results"]
    return [sys.executable, "-c", WITH_A_SMALL_SAMPLE, "clean", str(folder), *flags]


@pytest.fixture(scope="module")
def unbroken(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    with running([*command, "--no-track"], folder) as run:
        return results(run, folder)


def results(run, folder):
    assert run.wait(600) == 0, (folder / "output.txt").read_text()
    files = [*folder.glob("results/*/*"), folder / "results/rows.parquet", folder / "results/cells.parquet"]
    assert len(files) == 2 * N_PARTS + 2 and not list(folder.glob(".outsift-*"))
    return {path.relative_to(folder): pd.read_parquet(path).to_csv() for path in files}


def finished(folder):
    return list(folder.glob(".outsift-parts-*/[0-9]*"))


def test_a_killed_run_goes_on_and_is_tracked(command, unbroken, tmp_path):
    with running([*command, "--no-track"], tmp_path) as run:
        eventually(lambda: finished(tmp_path))
        run.kill()
    assert not (tmp_path / "results").exists()
    with running(command, tmp_path) as run:
        assert results(run, tmp_path) == unbroken
    assert "Resuming" in (tmp_path / "output.txt").read_text()
    summary = json.loads((tmp_path / "results/summary.json").read_bytes())
    assert (
        summary["n_rows"] == 400 * N_PARTS and summary["mlflow"]["run_id"] and summary["evaluation"]["gains"]
    )


def test_dask_gives_the_same_though_a_worker_is_killed(command, unbroken, tmp_path):
    from distributed import Client

    dask, port = [sys.executable, "-m", "dask"], free_port()
    address = f"tcp://127.0.0.1:{port}"
    quiet = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    with ExitStack() as stack:
        stack.enter_context(running([*dask, "scheduler", f"--port={port}", *quiet], tmp_path / "scheduler"))
        worker = [*dask, "worker", address, "--nthreads=1", "--no-nanny", *quiet]
        first = stack.enter_context(running(worker, tmp_path / "first"))
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(1, timeout=120)
        run = stack.enter_context(running([*command, "--no-track", f"--scheduler={address}"], tmp_path))
        eventually(lambda: finished(tmp_path) or run.poll() is not None)
        first.kill()  # with it go the fitted models, and the parts that it was judging
        assert 0 < len(finished(tmp_path)) < N_PARTS, (tmp_path / "output.txt").read_text()
        stack.enter_context(running(worker, tmp_path / "second"))
        assert results(run, tmp_path) == unbroken
