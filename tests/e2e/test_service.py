"""One real `outsift serve`, used in every way that the manual describes. The last test stops it."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path
from uuid import uuid4

import httpx
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from outsift.service.processes import free_port
from tests.browser import new_page
from tests.e2e.serving import eventually, on_free_ports, serving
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
WEEKLY = (
    "schedules: [{name: weekly, interval: 7d, clean: {source: NAME.csv, target: label, evaluate: false}}]"
)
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
    with serving(folder, new_user(folder / "home"), "serve.yaml", *on_free_ports()) as served:
        yield served


def summary_in(folder):
    return json.loads((folder / "summary.json").read_text())


def picture(page, name, width, height, x=0, y=0):
    """Set OUTSIFT_PICTURES=docs/images to renew the manual's pictures."""
    if folder := os.environ.get("OUTSIFT_PICTURES"):
        page.wait_for_timeout(10_000)
        page.screenshot(path=Path(folder, name), clip={"x": x, "y": y, "width": width, "height": height})


def follow_the_links(page, results):
    """From a dashboard's page on a run, to its cleaned table and its report."""
    expect(page.get_by_text(f"The results are in {results}").first).to_be_visible(timeout=60_000)
    with page.expect_download() as download:
        page.get_by_role("link", name="cleaned.csv").first.click()
    assert Path(download.value.path()).read_bytes() == (results / "cleaned.csv").read_bytes()
    problems = []
    page.goto(page.get_by_role("link", name="report.html").first.evaluate("link => link.href"))
    page.on("console", lambda message: problems.append(message.text))
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_contain_text("table")
    assert (page.evaluate("origin"), problems) == ("null", [])  # its script runs, but not as the dashboard


def review_a_row(page, folder):
    """From the dashboard's summary to the review page, and back with the table's decisions as they were."""
    expect(page.get_by_text("Use cleaned.csv").first).to_be_visible(timeout=60_000)
    link = page.get_by_role("link", name="Review the rows").first.evaluate("link => link.href")
    with page.context.browser.new_page() as tab:
        tab.goto(link)
        expect(tab.get_by_role("heading", name="Is this label right?")).to_be_visible(timeout=120_000)
        tab.keyboard.press("r")
        expect(tab.locator("#said")).to_contain_text("removed. Saved.", timeout=60_000)
        assert '"remove"' in (folder / "table.decisions.json").read_text()
        tab.keyboard.press("u")
        expect(tab.locator("#said")).to_have_text("Undone.", timeout=60_000)
        assert httpx.get(link, trust_env=False).headers["location"] == tab.url


def test_a_browser_starts_a_run_and_compares_it_with_one_from_the_shell(served, folder):
    done = outsift("clean", "table.csv", "--target=label", "--detector=rfoex", "--out=shell", cwd=folder)
    assert done.returncode == 0, done.stderr
    shell = summary_in(folder / "shell")["mlflow"]
    assert served.flow_run(shell["prefect_run_id"])["state_type"] == "COMPLETED"
    assert shell["url"].startswith(served.mlflow) and shell["url"] in done.stdout

    with new_page(1440, 900) as page:
        page.goto(f"{served.prefect}/deployments/deployment/{served.deployments()['clean']['id']}/run")
        page.locator("input[name=name]").fill("march-export")
        page.get_by_role("textbox", name="Table", exact=True).fill("table.csv")
        page.get_by_role("textbox", name="Target column").fill("label")
        page.get_by_role("button", name="Submit").click()
        (started,) = eventually(lambda: served.runs_of("clean"))
        flow_run_id = started["id"]
        assert served.finished(flow_run_id)["name"] == "march-export"
        assert served.mlflow_run_of(flow_run_id).info.run_name == "march-export"
        results = Path(served.mlflow_run_of(flow_run_id).data.tags["results_folder"])

        page.goto(f"{served.prefect}/runs/flow-run/{flow_run_id}?tab=Logs")
        expect(page.get_by_text("5%: Scoring rows")).to_be_visible(timeout=60_000)
        of_run = {"flow_run_id": {"any_": [flow_run_id]}}
        for line in (f"The results are in {results}", f"{served.prefect}/results/{flow_run_id}/cleaned.csv"):
            eventually(lambda line=line: line in str(served.prefect_api("logs/filter", logs=of_run)), 60)
        page.goto(f"{served.prefect}/runs/flow-run/{flow_run_id}?tab=Artifacts")
        expect(page.get_by_text("100%: Done")).to_be_visible(timeout=60_000)
        picture(page, "dashboard-run.png", 1180, 716, x=260, y=110)  # below the tags, which name the machine
        page.get_by_text("clean-summary").first.click()
        review_a_row(page, folder)
        follow_the_links(page, results)

        page.goto(re.search(r"MLflow: +(\S+)", served.printed)[1])
        page.get_by_role("link", name="march-export").click()
        follow_the_links(page, results)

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
    assert "flagged" in by_type["clean-summary"]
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


def test_a_run_by_hand_hides_no_change_from_the_schedule(served, folder):
    (fired, *_) = eventually(lambda: served.runs_of("each minute", "COMPLETED"))
    assert fired["name"].startswith("scheduled.csv consensus 2")
    served.prefect_api(f"deployments/{fired['deployment_id']}/pause_deployment")
    eventually(lambda: not served.runs_of("each minute", "SCHEDULED", "PENDING", "RUNNING"))
    with (folder / "scheduled.csv").open("a") as table:
        table.write("secret-new,0.1,0.2,0.3,0.4,yes\n")

    by_hand = served.submit(source="scheduled.csv", target="label", evaluate=False, seed=1)
    assert re.fullmatch(r"scheduled.csv consensus .* \([a-z-]+\)", served.finished(by_hand)["name"])
    as_scheduled = served.submit("each minute", {"tags": fired["tags"]})  # sooner than waiting for the minute
    served.finished(as_scheduled)
    assert served.summary_of(as_scheduled)["changes"][0].endswith(
        ": the data (1 row new or edited, 0 gone or edited)."
    )


def test_errors_name_the_fields_of_the_form(served, folder):
    (folder / "taken").mkdir()
    (folder / "taken" / "summary.json").touch()
    runs = {
        "“Results folder”": served.submit(run={"name": "in\x1b[2Jred"}, source="table.csv", out="taken"),
        "“Target column”": served.submit(source="table.csv"),
        "“Rows to remove”": served.submit(source="table.csv", target="label", remove="90%"),
    }
    failed = {field: served.finished(run_id) for field, run_id in runs.items()}
    for field, run in failed.items():
        assert run["state_type"] == "FAILED"
        assert field in run["state"]["message"] and "--" not in run["state"]["message"]
    assert failed["“Results folder”"]["name"] == "in\\x1b[2Jred"


def test_an_experiment_made_in_the_page_takes_runs(served, folder):
    client = served.mlflow_client()
    client.create_experiment("from the page")  # the request that the page makes
    done = outsift("clean", "table.csv", *QUICK, "--experiment=from the page", "--out=page", cwd=folder)
    assert done.returncode == 0, done.stderr
    report = client.download_artifacts(summary_in(folder / "page")["mlflow"]["run_id"], "report.html")
    assert Path(report).read_bytes() == (folder / "page" / "report.html").read_bytes()


def test_only_a_runs_own_files_are_handed_out_and_not_to_other_sites(served, folder):
    run_id = summary_in(folder / "page")["mlflow"]["prefect_run_id"]
    (folder / "page" / "my notes.txt").touch()

    def get(name, run_id=run_id, **headers):
        return httpx.get(f"{served.prefect}/results/{run_id}/{name}", headers=headers, trust_env=False)

    assert get("cleaned.csv").content == (folder / "page" / "cleaned.csv").read_bytes()
    assert get("cleaned.csv").headers["Cross-Origin-Resource-Policy"] == "same-origin"
    assert [get("my notes.txt").status_code, get("cleaned.csv", uuid4()).status_code] == [404, 404]
    for headers in ({"Origin": served.mlflow}, {"Origin": "null"}, {"Host": "other.example"}):
        assert get("cleaned.csv", **headers).status_code == 403
    assert get("review", Origin=served.mlflow).status_code == 403
    (folder / "table.csv").rename(folder / "table moved.csv")
    assert "is gone" in eventually(lambda: (reply := get("review")).status_code != 200 and reply.text)
    (folder / "table moved.csv").rename(folder / "table.csv")
    (folder / "page").rename(folder / "page moved")
    assert "moved or deleted" in get("cleaned.csv").text


def test_two_people_share_one_server_and_one_moves_to_a_work_pool(served, folder):
    team = {"PREFECT_API_URL": f"{served.prefect}/api", "MLFLOW_TRACKING_URI": served.mlflow}
    people = {name: new_user(folder / name / "home") | team for name in ("ada", "bob")}
    for name in people:
        (folder / name).mkdir()
        (folder / name / "serve.yaml").write_text(WEEKLY.replace("NAME", name))
        (folder / name / f"{name}.csv").write_bytes((folder / "table.csv").read_bytes())
    flow_id = served.deployments()["clean"]["flow_id"]
    for name, source in (("weekly", "bob.csv"), ("monthly", "eve.csv")):  # as the first release leaves them
        stopped = {"paused": True, "tags": ["outsift"], "entrypoint": "outsift.flows.clean.clean_flow"}
        served.prefect_api(
            "deployments/", name=name, flow_id=flow_id, parameters={"config": {"source": source}}, **stopped
        )
    hosts = {name: each["tags"] for name, each in served.deployments().items() if name != "weekly"}

    def theirs(name):
        owner = (folder / name / "home" / "owner").read_text()
        weekly = "weekly" if name == "bob" else f"weekly ({owner})"
        return [served.deployments()[each] for each in (weekly, f"clean ({owner})", f"study ({owner})")]

    with serving(folder / "ada", people["ada"], "serve.yaml", f"--prefect-port={free_port()}"):
        with serving(folder / "bob", people["bob"], "serve.yaml", f"--prefect-port={free_port()}"):
            run_id = served.submit(theirs("ada")[0]["name"])
            assert [theirs(name)[0]["parameters"]["config"]["source"] for name in people] == [
                "ada.csv",
                "bob.csv",
            ]
        assert [[each["paused"] for each in theirs(name)] for name in people] == [[False] * 3, [True] * 3]
        assert served.finished(run_id)["state_type"] == "COMPLETED"
        link = re.search(
            r"\[cleaned.csv\]\((\S+)\)", served.mlflow_run_of(run_id).data.tags["mlflow.note.content"]
        )[1]
        assert not link.startswith(served.prefect) and "secret-" in httpx.get(link, trust_env=False).text

    before = theirs("bob")
    served.prefect_api("work_pools/", name="pool", type="process")
    done = outsift("serve", "serve.yaml", "--work-pool=pool", cwd=folder / "bob", env=people["bob"])
    assert done.returncode == 0, done.stderr
    assert [(each["id"], each["paused"], each["work_pool_name"]) for each in theirs("bob")] == [
        (each["id"], False, "pool") for each in before
    ]
    assert [each["schedule"] for each in theirs("bob")[0]["schedules"]] == [
        before[0]["schedules"][0]["schedule"]
    ]
    assert eventually(lambda: served.runs_of(before[0]["name"], "SCHEDULED"))
    with serving(folder / "bob", people["bob"], "serve.yaml", f"--prefect-port={free_port()}"):
        assert [each["work_pool_name"] for each in theirs("bob")] == [None] * 3
    assert len(served.deployments()) == len(hosts) + 6
    assert {name: served.deployments()[name]["tags"] for name in hosts} == hosts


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
    assert served.mlflow in done.stderr and "use --upload-rows" in " ".join(done.stdout.split())
    assert not list((folder / "colleague").rglob("*.db"))

    links = summary_in(folder / "team")["mlflow"]
    artifacts = Path(served.mlflow_client().download_artifacts(links["run_id"], ""))
    assert {path.name for path in artifacts.iterdir()} == {"proximity.png", "summary.json"}
    stored = [*artifacts.iterdir(), *(folder / "home").glob("*/*.db*")]
    assert not [path for path in stored if b"secret-" in path.read_bytes()]
    assert not [path for path in (*stored, *(folder / "team").iterdir()) if b"hunter2" in path.read_bytes()]
    assert "hunter2" not in done.stdout + done.stderr


def test_databricks_is_not_this_machine(served, folder):
    """MLflow's own server stands in for the workspace: both speak the same API."""
    workspace = {
        "DATABRICKS_HOST": served.mlflow,
        "DATABRICKS_TOKEN": "none",
        "MLFLOW_ENABLE_DB_SDK": "false",
    }
    environment = new_user(folder / "home") | workspace | {"MLFLOW_TRACKING_URI": "databricks"}
    done = outsift("clean", "table.csv", *QUICK, "--out=databricks", cwd=folder, env=environment)
    assert done.returncode == 0, done.stderr
    client, run_id = served.mlflow_client(), summary_in(folder / "databricks")["mlflow"]["run_id"]
    assert {file.path for file in client.list_artifacts(run_id)} == {"proximity.png", "summary.json"}
    assert not client.get_run(run_id).outputs.model_outputs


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
    busy = outsift(
        "serve",
        "--prefect-port",
        port,
        f"--mlflow-port={free_port()}",
        cwd=folder,
        env=new_user(folder / "other"),
    )
    assert (busy.returncode, f"Port {port} " in busy.stderr, "--prefect-port" in busy.stderr) == (
        2,
        True,
        True,
    )
    second = outsift("serve", *on_free_ports(), cwd=folder)
    assert (second.returncode, f"already runs at {served.prefect}" in second.stderr) == (2, True)


def test_sigterm_leaves_no_process(served):
    family = served.process.children(recursive=True)
    served.process.send_signal(signal.SIGTERM)
    assert served.process.wait(60) == 0
    assert len(family) >= 6
    living = {p.pid for p in psutil.process_iter(["status"]) if p.info["status"] != psutil.STATUS_ZOMBIE}
    assert not living & {process.pid for process in family}
