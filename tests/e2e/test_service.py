"""One real `outsift serve`, used in every way that the manual describes. The last test stops it."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import httpx
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from tests.browser import new_page
from tests.e2e.serving import eventually, serving
from tests.processes import OUTSIFT, new_user, outsift
from tests.tables import blobs

pytestmark = pytest.mark.e2e

SCHEDULE = """
schedules:
  - name: each minute
    cron: "* * * * *"
    timezone: Europe/Prague
    clean: {source: scheduled.csv, target: label, out: scheduled, evaluate: false}
"""
QUICK = ["--target", "label", "--classifier", "j48", "--repeats", "1"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    frame = blobs(600, noise=0.2)[0]
    frame.insert(0, "row_id", [f"secret-{i:04}" for i in range(len(frame))])
    for name in ("table.csv", "scheduled.csv"):
        frame.to_csv(folder / name, index=False)
    (folder / "serve.yaml").write_text(SCHEDULE)
    return folder


@pytest.fixture(scope="module")
def served(folder):
    with serving(folder, new_user(folder / "home"), "serve.yaml") as served:
        yield served


def summary_in(folder):
    return json.loads((folder / "summary.json").read_text())


def picture(page, name, width=1440, height=900):
    """Set OUTSIFT_PICTURES=docs/images to renew the manual's pictures."""
    if folder := os.environ.get("OUTSIFT_PICTURES"):
        page.wait_for_timeout(3000)
        page.screenshot(path=Path(folder, name), clip={"x": 0, "y": 0, "width": width, "height": height})


def test_a_browser_starts_a_run_and_compares_it_with_one_from_the_shell(served, folder):
    done = outsift("clean", "table.csv", "--target=label", "--detector=rfoex", "--out=shell", cwd=folder)
    assert done.returncode == 0, done.stderr
    shell = summary_in(folder / "shell")["mlflow"]
    assert served.flow_run(shell["prefect_run_id"])["state_type"] == "COMPLETED"
    assert shell["url"].startswith(served.mlflow) and shell["url"] in done.stdout

    (deployment,) = served.prefect_api("deployments/filter", deployments={"name": {"any_": ["clean"]}})
    with new_page(1440, 900) as page:
        page.goto(f"{served.prefect}/deployments/deployment/{deployment['id']}/run")
        page.get_by_role("textbox", name="Table", exact=True).fill("table.csv")
        page.get_by_role("textbox", name="Target column").fill("label")
        picture(page, "dashboard-form.png")
        page.get_by_role("button", name="Submit").click()
        of_deployment = {"id": {"any_": [deployment["id"]]}}
        (started,) = eventually(lambda: served.prefect_api("flow_runs/filter", deployments=of_deployment))
        flow_run_id = started["id"]
        page.goto(f"{served.prefect}/runs/flow-run/{flow_run_id}?tab=Artifacts")
        eventually(lambda: served.flow_run(flow_run_id)["state_type"] in ("COMPLETED", "FAILED", "CRASHED"))
        page.reload()
        expect(page.get_by_text("Completed").first).to_be_visible(timeout=60_000)
        expect(page.get_by_text("clean-summary").first).to_be_visible(timeout=60_000)
        picture(page, "dashboard-run.png")
        assert served.flow_run(flow_run_id)["name"].startswith("table.csv consensus")

        runs = [served.mlflow_run_of(flow_run_id), served.mlflow_run_of(shell["prefect_run_id"])]
        ids = json.dumps([run.info.run_id for run in runs])
        experiments = json.dumps([runs[0].info.experiment_id])
        page.goto(
            f"{served.mlflow}/#/compare-runs?runs={ids}&experiments={experiments}&workflowType=machine_learning"
        )
        gain = page.get_by_role("link", name="accuracy_gain", exact=True)
        gain.scroll_into_view_if_needed()
        # The table is a grid of cells with no rows: a metric's values are the cells at its height.
        height = gain.bounding_box()["y"] + 5
        cells = page.get_by_text(re.compile(r"^-?[\d.e-]+$")).all()
        shown = [
            float(cell.inner_text()) for cell in cells if abs(cell.bounding_box()["y"] + 5 - height) < 12
        ]
        assert shown == pytest.approx([run.data.metrics["accuracy_gain"] for run in runs], abs=0.001)
        picture(page, "mlflow-compare.png", 1070, 700)

    artifacts = served.prefect_api("artifacts/filter", artifacts={"flow_run_id": {"any_": [flow_run_id]}})
    by_type = {artifact["key"] or artifact["type"]: artifact["data"] for artifact in artifacts}
    assert by_type["progress"] == 100
    assert "rows flagged" in by_type["clean-summary"]
    assert runs[0].info.run_id in by_type["mlflow-run"]
    assert flow_run_id in runs[0].data.tags["prefect_url"]


def test_the_logged_model_predicts_from_raw_rows(served, folder):
    import mlflow

    assert outsift("clean", "table.csv", *QUICK, "--out=model", cwd=folder).returncode == 0
    links = summary_in(folder / "model")["mlflow"]
    mlflow.set_tracking_uri(served.mlflow)
    model = mlflow.pyfunc.load_model(f"runs:/{links['run_id']}/model")
    new = blobs(seed=1)[0]
    assert (model.predict(new.drop(columns="label")) == new["label"]).mean() > 0.95


def test_a_cron_schedule_fires_by_itself_and_repeats_an_unchanged_result(served, folder):
    finished = "params.source = 'scheduled.csv' and attributes.status = 'FINISHED'"
    (repeat, *_) = eventually(lambda: served.mlflow_runs(f"{finished} and tags.repeats_run != ''"))
    first = served.mlflow_client().get_run(repeat.data.tags["repeats_run"])
    assert served.flow_run(first.data.tags["prefect_run_id"])["auto_scheduled"]
    assert repeat.data.metrics == first.data.metrics
    folders = {Path(run.data.tags["results_folder"]) for run in (first, repeat)}
    assert [path.parent for path in folders] == [folder / "scheduled"] * 2
    pd.testing.assert_frame_equal(*(pd.read_parquet(path / "rows.parquet") for path in folders))


def test_a_teams_servers_get_neither_rows_nor_credentials(served, folder):
    team = {
        "PREFECT_API_URL": f"{served.prefect}/api",
        "MLFLOW_TRACKING_URI": served.mlflow.replace("//", "//ada:hunter2@"),
    }
    environment = new_user(folder / "colleague") | team
    done = outsift(
        "clean", "table.csv", *QUICK, "--out=team", "--experiment=team", cwd=folder, env=environment
    )
    assert done.returncode == 0, done.stderr
    assert served.mlflow in done.stderr and "Set upload_rows" in " ".join(done.stdout.split())
    assert not list((folder / "colleague").rglob("*.db"))

    links = summary_in(folder / "team")["mlflow"]
    artifacts = Path(served.mlflow_client().download_artifacts(links["run_id"], ""))
    assert {path.name for path in artifacts.iterdir()} == {"proximity.png", "summary.json"}
    stored = [*artifacts.iterdir(), *(folder / "home").glob("*/*.db*")]
    assert not [path for path in stored if b"secret-" in path.read_bytes()]
    assert not [path for path in (*stored, *(folder / "team").iterdir()) if b"hunter2" in path.read_bytes()]
    assert "hunter2" not in done.stdout + done.stderr


def test_a_killed_run_is_closed_on_both_servers(served, folder):
    command = [*OUTSIFT, "clean", "table.csv", "--target=label", "--repeats=50", "--out=killed"]
    with subprocess.Popen(command, cwd=folder, env=new_user(folder / "home")) as process:
        (run,) = eventually(lambda: served.mlflow_runs("params.out = 'killed'"))
        process.kill()
    eventually(lambda: served.mlflow_client().get_run(run.info.run_id).info.status == "KILLED")
    assert served.flow_run(run.data.tags["prefect_run_id"])["state_type"] == "CRASHED"
    assert not (folder / "killed").exists()


def test_it_listens_on_loopback_and_refuses_other_sites(served):
    family = {process.pid for process in served.process.children(recursive=True)}
    sockets = [found for found in psutil.net_connections() if found.pid in family]
    assert {found.laddr.ip for found in sockets if found.status == "LISTEN"} == {"127.0.0.1"}
    for url in (f"{served.prefect}/api/flows/filter", f"{served.mlflow}/api/2.0/mlflow/experiments/search"):
        codes = [
            httpx.post(url, json={"max_results": 1} if "mlflow" in url else {}, headers=headers).status_code
            for headers in ({}, {"Origin": "https://other.example"}, {"Host": "other.example"})
        ]
        assert codes == [200, 403, 403]


def test_a_busy_port_and_a_second_service_are_named(served, folder):
    port = served.prefect.rpartition(":")[2]
    busy = outsift("serve", "--prefect-port", port, cwd=folder, env=new_user(folder / "other"))
    assert (busy.returncode, f"Port {port} " in busy.stderr, "--prefect-port" in busy.stderr) == (
        2,
        True,
        True,
    )
    second = outsift("serve", cwd=folder)
    assert (second.returncode, f"already runs at {served.prefect}" in second.stderr) == (2, True)


def test_sigterm_leaves_no_process(served):
    family = served.process.children(recursive=True)
    served.process.send_signal(signal.SIGTERM)
    assert served.process.wait(60) == 0
    assert len(family) >= 6
    living = {p.pid for p in psutil.process_iter(["status"]) if p.info["status"] != psutil.STATUS_ZOMBIE}
    assert not living & {process.pid for process in family}
