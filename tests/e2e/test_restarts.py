"""One home, whose `outsift serve` is stopped in the middle of a run, in every way, and started again."""

import signal
import socket
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import pytest

from tests.browser import new_page
from tests.e2e.serving import eventually, in_state, on_free_ports, serving
from tests.processes import new_user, outsift
from tests.tables import blobs

pytestmark = pytest.mark.e2e

RELEASE = "dece2e6"
SCHEDULES = """
max_runs: 1
schedules:
  - name: weekly
    interval: 7d
    clean: {source: weekly.csv, target: label, out: weekly, evaluate: false}
  - name: leap days
    cron: "0 6 29 2-2 *"
    clean: {source: table.csv, target: label}
"""
UNDER_WAY = in_state("PENDING", "RUNNING", "CANCELLING")
SUBMIT_100 = """async ([path, body]) => {
    const request = {method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify(body)};
    return Promise.all(Array.from({length: 100}, async () => (await fetch(path, request)).status));
}"""


class Home:
    """Starting it again ends the `serve` before, if that still runs."""

    def __init__(self, folder):
        self.folder, self.stack, self.served = folder, ExitStack(), None
        blobs(60, noise=0.1)[0].to_csv(folder / "weekly.csv", index=False)
        blobs(3000, noise=0.2)[0].to_csv(folder / "table.csv", index=False)
        (folder / "serve.yaml").write_text(SCHEDULES)

    def start(self, ports=None, **variables):
        self.stack.close()
        self.ports = on_free_ports() if ports is None else ports
        environment = new_user(self.folder / "home") | variables
        self.served = self.stack.enter_context(serving(self.folder, environment, "serve.yaml", *self.ports))
        return self.served

    def running(self):
        return self.served if self.served and self.served.process.poll() is None else self.start()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("restarts"))
    with home.stack:
        yield home


@pytest.fixture
def release(tmp_path):
    """The environment in which `outsift` is the first release."""
    archive = subprocess.run(
        ["git", "archive", RELEASE, "outsift"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        check=False,
    )
    if archive.returncode:
        pytest.skip(f"needs the repository's history, for the release {RELEASE}")
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive.stdout, check=True)
    return {"PYTHONPATH": str(tmp_path)}


def long_run(served):
    run_id = served.submit(source="table.csv", target="label", repeats=50, folds=20)
    of_run = {"flow_run_id": {"any_": [run_id]}}
    eventually(lambda: served.prefect_api("task_runs/filter", task_runs=of_run | UNDER_WAY))
    return run_id


def assert_closed(served, run_id):
    assert served.flow_run(run_id)["state_type"] in ("CRASHED", "CANCELLED")
    assert served.mlflow_run_of(run_id).info.status == "KILLED"
    of_run = {"flow_run_id": {"any_": [run_id]}}
    assert not served.prefect_api("task_runs/filter", task_runs=of_run | UNDER_WAY)


def clock_of(deployment):
    (schedule,) = deployment["schedules"]
    return schedule["schedule"]


def test_a_home_of_the_first_release_opens_whole(home, release):
    old = home.start(**release)
    old.tries, home.served = 100, None
    done = old.submit("weekly")
    assert old.finished(done)["state_type"] == "COMPLETED"
    metrics, page = (
        old.mlflow_run_of(done).data.metrics,
        old.mlflow_client().create_experiment("from the page"),
    )
    stopped, before = long_run(old), old.deployments()
    assert before["weekly"]["tags"] == ["outsift"]  # so this is the release, which recorded no owner

    new = home.start()
    assert_closed(new, stopped)
    assert new.flow_run(done)["deployment_id"] == before["weekly"]["id"]
    assert new.mlflow_run_of(done).data.metrics == metrics
    assert Path(
        new.mlflow_client().download_artifacts(new.mlflow_run_of(done).info.run_id, "report.html")
    ).exists()
    after = new.deployments()
    assert {name: (each["id"], each["paused"]) for name, each in after.items()} == {
        name: (each["id"], False) for name, each in before.items()
    }
    assert clock_of(after["weekly"]) == clock_of(before["weekly"])
    assert clock_of(after["leap days"])["cron"] == "0 6 29 2 *"
    due = [run["expected_start_time"] for run in eventually(lambda: new.runs_of("weekly", "SCHEDULED"))]
    assert len(due) == len(set(due))

    with (home.folder / "weekly.csv").open("a") as table:
        table.write("0.1,0.2,0.3,0.4,no\n")
    arguments = ["--target=label", "--no-evaluate", "--experiment=from the page"]
    again = outsift("clean", "weekly.csv", *arguments, cwd=home.folder)
    assert again.returncode == 0, again.stderr
    assert "the data (1 row new or edited, 0 gone or edited); outsift or a library." in " ".join(
        again.stdout.split()
    )
    assert len(new.mlflow_client().search_runs([page])) == 1


def test_a_hundred_submissions_during_a_long_run_all_queue_and_ctrl_c_leaves_none_running(home):
    served = home.running()
    run_id, deployment = long_run(served), served.deployments()["clean"]["id"]
    with new_page() as page:  # the form's own request, from the form's page, six at a time
        page.goto(f"{served.prefect}/deployments/deployment/{deployment}/run")
        body = {"name": "queued", "parameters": {"config": {"source": "table.csv", "target": "label"}}}
        assert (
            page.evaluate(SUBMIT_100, [f"/api/deployments/{deployment}/create_flow_run", body]) == [201] * 100
        )
    queued = served.runs_of("clean", "SCHEDULED")
    assert (len(queued), served.flow_run(run_id)["state_type"]) == (100, "RUNNING")
    for run in queued:
        served.request("DELETE", f"flow_runs/{run['id']}")

    served.process.send_signal(signal.SIGINT)
    assert served.process.wait(120) == 0
    assert_closed(home.start(), run_id)


def test_after_a_kill_it_starts_again_at_once_and_makes_up_a_missed_interval(home):
    served = home.running()
    weekly, run_id = served.deployments()["weekly"], long_run(served)
    clock = clock_of(weekly) | {"anchor_date": f"{datetime.now(UTC) - timedelta(days=8):%Y-%m-%dT%H:%M:%SZ}"}
    path = f"deployments/{weekly['id']}/schedules/{weekly['schedules'][0]['id']}"
    served.request("PATCH", path, {"schedule": clock})
    earlier = {run["id"] for run in served.runs_of("weekly", "COMPLETED")}
    served.process.kill()
    served.process.wait()

    served = home.start(home.ports)
    assert_closed(served, run_id)
    assert clock_of(served.deployments()["weekly"]) == clock
    (made_up,) = eventually(lambda: {run["id"] for run in served.runs_of("weekly", "COMPLETED")} - earlier)
    assert served.flow_run(made_up)["name"].startswith("weekly.csv consensus")


def test_after_sigterm_it_starts_beside_whatever_has_its_default_ports(home):
    served = home.running()
    done = served.submit("weekly")
    served.finished(done)
    run_id, before = long_run(served), served.runs_of("weekly", "COMPLETED")
    never_began = served.submit(run={"state": {"type": "PENDING"}}, source="table.csv")
    with ExitStack() as busy:
        try:
            for port in (4200, 5000):
                busy.enter_context(socket.create_server(("127.0.0.1", port)))
        except OSError:
            pytest.skip("another program has a default port, which this test must hold itself")
        served = home.start([])
    assert not served.prefect.endswith(":4200") and not served.mlflow.endswith(":5000")
    assert_closed(served, run_id)
    assert served.flow_run(never_began)["state_type"] == "CRASHED"
    assert not served.prefect_api("flow_runs/filter", flow_runs=UNDER_WAY)
    assert not served.mlflow_runs("attributes.status = 'RUNNING'")

    now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}"
    assert len([run for run in served.runs_of("weekly") if run["expected_start_time"] < now]) == len(before)
    link = f"{served.prefect}/results/{done}/cleaned.csv"
    assert link in served.mlflow_run_of(done).data.tags["mlflow.note.content"]
    assert httpx.get(link, trust_env=False).text.startswith("x0,")
