"""The flow in this process, on a real Prefect server and a real MLflow database."""

import hashlib
import json
import time
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from outsift import find_outliers
from outsift.config import CleanConfig
from outsift.errors import InputError, TooManyFlaggedError
from outsift.flows import clean_flow
from outsift.report import history
from outsift.tracking.store import open_store
from tests.tables import blobs, prices

pytestmark = pytest.mark.usefixtures("prefect")

QUICK = {"classifiers": ["j48"], "repeats": 1}


@pytest.fixture
def table(tmp_path):
    blobs(noise=0.1, gap=8)[0].to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def config_for(table, **settings):
    out = str(table.parent / uuid.uuid4().hex)
    return CleanConfig(**{"source": str(table), "target": "label", "out": out} | QUICK | settings)


def mlflow_run_of(state):
    client = open_store().client
    experiment = client.get_experiment_by_name("outsift-clean").experiment_id
    (run,) = client.search_runs([experiment], f"tags.prefect_run_id = '{state.state_details.flow_run_id}'")
    return run


def finished_tasks(flow_run_id, last):
    """The server records task runs a moment after they end."""
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter

    with get_client(sync_client=True) as client:
        for _ in range(300):
            runs = client.read_task_runs(flow_run_filter=FlowRunFilter(id={"any_": [flow_run_id]}))
            names = [run.name.rpartition("-")[0] for run in runs if run.state.is_completed()]
            if last in names:
                return names
            time.sleep(0.1)
    pytest.fail(f"only {names} were recorded")


def test_a_run_writes_its_files_and_can_be_read_back_from_both_servers(table):
    state = clean_flow(config_for(table), return_state=True)
    folder, run = state.result().folder, mlflow_run_of(state)
    summary, rows = (
        json.loads((folder / "summary.json").read_text()),
        pd.read_parquet(folder / "rows.parquet"),
    )

    header, *lines = table.read_text().splitlines()
    for name, keep in (("cleaned", ~rows["removed"]), ("removed", rows["removed"])):
        assert (folder / f"{name}.csv").read_text().splitlines() == [header, *np.array(lines)[keep]]
    assert len(np.intersect1d(rows["row"][rows["removed"]], blobs(noise=0.1, gap=8)[1])) >= 27
    pd.testing.assert_frame_equal(rows, find_outliers(table, "label"), check_dtype=False)

    digest = hashlib.sha256(table.read_bytes()).hexdigest()
    assert (summary["input_digest"], summary["mlflow"]["run_id"]) == (digest, run.info.run_id)
    assert run.info.status == "FINISHED"
    assert run.inputs.dataset_inputs[0].dataset.digest == digest[:32]
    assert (run.data.params["detector"], run.data.tags["verdict"]) == ("consensus", summary["verdict"])
    assert run.data.metrics["n_removed"] == summary["n_removed"] == rows["removed"].sum()
    assert run.data.metrics["accuracy_gain"] == summary["evaluation"]["gains"][0]["gain"]
    artifacts = {file.path for file in open_store().client.list_artifacts(run.info.run_id)}
    assert artifacts >= {"proximity.png", "summary.json", "rows.parquet", "report.html"}

    tasks = finished_tasks(state.state_details.flow_run_id, "log to MLflow")
    assert {"load", "compute proximities", "compute outlier factors", "remove"} < set(tasks)
    assert tasks.count("retrain") == 5


def test_a_failed_run_is_failed_on_both_servers_and_leaves_no_folder(table):
    state = clean_flow(config_for(table, target="lable"), return_state=True)
    assert state.is_failed()
    assert mlflow_run_of(state).info.status == "FAILED"
    assert list(table.parent.iterdir()) == [table]


def test_too_many_flags_fail_the_run_but_keep_its_results(table):
    config = config_for(table, fail_above="2%", evaluate=False)
    state = clean_flow(config, return_state=True)
    with pytest.raises(TooManyFlaggedError, match="over the limit of 2%"):
        state.result()
    assert mlflow_run_of(state).info.status == "FAILED"
    assert json.loads(Path(config.out, "summary.json").read_text())["verdict"] == "not_evaluated"
    with pytest.raises(InputError, match="never overwritten"):
        clean_flow(config)


def test_auto_removes_nothing_where_that_hurts_and_a_typed_rate_still_does(tmp_path):
    frame, _ = blobs(2000)
    pocket = pd.DataFrame(np.random.default_rng(1).normal(-40, 12, size=(50, 4)), columns=frame.columns[:4])
    pd.concat([frame, pocket.assign(label="yes")]).to_csv(tmp_path / "table.csv", index=False)
    auto, typed = (
        clean_flow(config_for(tmp_path / "table.csv", detector="iforest", remove=remove, repeats=2)).summary
        for remove in ("auto", "3%")
    )
    assert (auto.verdict, auto.kinds["outlier"], auto.n_removed) == ("hurts", 62, 0)
    assert (typed.verdict, typed.n_removed) == ("hurts", 62)


def test_an_unchanged_run_is_repeated_and_a_changed_one_says_what_changed(table):
    def run(**settings):
        state = clean_flow(
            config_for(table, skip_unchanged=True, evaluate=False, **settings), return_state=True
        )
        return state.result(), "repeats_run" in mlflow_run_of(state).data.tags

    (first, first_repeats), (second, second_repeats) = run(), run()
    assert (first_repeats, second_repeats) == (False, True)
    assert second.folder != first.folder
    assert (second.folder / "cleaned.csv").read_bytes() == (first.folder / "cleaned.csv").read_bytes()

    (first.folder / "cleaned.csv").write_text("edited by hand")
    third, repeats = run()
    assert not repeats
    assert (third.folder / "cleaned.csv").read_bytes() == (second.folder / "cleaned.csv").read_bytes()

    table.write_text(table.read_text() + "0.1,0.2,0.3,0.4,yes\n")
    fourth, repeats = run(seed=1)
    assert not repeats
    assert (
        "the data (1 row new or edited, 0 gone or edited); the settings (seed)" in fourth.summary.changes[0]
    )


def test_a_repeated_run_has_the_model_and_a_report_that_agrees_with_its_summary(table, monkeypatch):
    import mlflow

    clean_flow(config_for(table, seed=1, evaluate=False))
    computed, repeated = (clean_flow(config_for(table, skip_unchanged=True)) for _ in range(2))
    earlier, later = computed.summary.mlflow.run_id, repeated.summary.mlflow.run_id
    client = open_store().client
    assert client.get_run(later).data.tags["repeats_run"] == earlier

    first, second = ((run.folder / "report.html").read_text() for run in (computed, repeated))
    assert f"outsift review {repeated.folder}" in second
    for stale in (*computed.summary.changes, earlier, str(computed.folder)):
        assert stale in first and stale not in second
    assert repeated.summary.changes[0].startswith("Nothing has changed")
    assert repeated.summary.changes[0] in second and later in second

    assert {file.path for file in client.list_artifacts(later)} == {
        file.path for file in client.list_artifacts(earlier)
    }
    monkeypatch.setenv("MLFLOW_TRACKING_URI", open_store().uri)
    model, new = mlflow.pyfunc.load_model(f"runs:/{later}/model"), blobs(seed=1, gap=8)[0]
    assert model.metadata.run_id == later
    assert (model.predict(new.drop(columns="label")) == new["label"]).mean() > 0.95

    client.delete_logged_model(client.get_run(earlier).outputs.model_outputs[0].model_id)
    without_a_model_to_copy = clean_flow(config_for(table, skip_unchanged=True)).summary.mlflow.run_id
    assert "repeats_run" not in client.get_run(without_a_model_to_copy).data.tags


def test_an_export_is_compared_with_last_months(table):
    def run(name, more=""):
        table.with_name(name).write_text(table.read_text() + more)
        return clean_flow(config_for(table.with_name(name), evaluate=False, skip_unchanged=True)).summary

    assert run("shop_1_2024-03-31.csv").changes == ()
    assert run("shop_2_2024-03-31.csv").changes == ()
    april = run("shop_1_2024-04-30.csv", "0.1,0.2,0.3,0.4,yes\n")
    assert april.changes[0].endswith(
        "on shop_1_2024-03-31.csv: the data (1 row new or edited, 0 gone or edited)."
    )
    may = run("shop_1_2024-05-31.csv", "0.1,0.2,0.3,0.4,yes\n")
    assert may.changes[0].startswith("Nothing has changed") and "05-31" in may.name


def test_a_setting_that_the_last_run_did_not_know_has_not_changed_at_its_default(table):
    config = config_for(table, evaluate=False)
    clean_flow(config)
    last = history.last_run(config)
    del last.inputs.settings["seed"], last.inputs.settings["folds"]
    history.remember(config, "", last)
    assert (
        clean_flow(config_for(table, evaluate=False, folds=3))
        .summary.changes[0]
        .endswith(": the settings (folds).")
    )


def test_a_file_name_cannot_put_an_escape_sequence_into_a_runs_name(table):
    named = table.rename(table.with_name("a\x1b]0;title\x07.csv"))
    state = clean_flow(config_for(named, evaluate=False), return_state=True)
    assert mlflow_run_of(state).info.run_name.startswith("a\\x1b]0;title\\x07.csv consensus")


def test_numbers_and_a_table_without_a_target_are_logged_too(tmp_path):
    frame, slipped = prices(noise=0.05)
    frame.to_csv(table := tmp_path / "prices.csv", index=False)
    run = mlflow_run_of(clean_flow(config_for(table, target="price"), return_state=True))
    assert (run.data.tags["verdict"], run.data.metrics["n_removed"]) == ("helps", len(slipped))
    assert run.data.metrics["mae_gain_low"] > 0 and "random.mae_gain" in run.data.metrics
    assert run.data.metrics["target_mean"] == pytest.approx(frame.price.mean())
    assert open_store().client.get_run(run.info.run_id).outputs.model_outputs

    run = mlflow_run_of(clean_flow(config_for(table, target="", no_target=True), return_state=True))
    assert (run.info.status, run.data.tags["task"], run.data.metrics["n_removed"]) == ("FINISHED", "none", 0)
    files = {file.path for file in open_store().client.list_artifacts(run.info.run_id)}
    assert files >= {"cells.parquet", "proximity.png", "report.html"}


def test_drift_is_a_metric_in_every_run_and_can_fail_one(table):
    first = clean_flow(config_for(table, evaluate=False, reference="last"))
    batch = blobs(80, gap=8, seed=1)[0]
    batch.assign(x3=None).to_csv(table, index=False)
    failed = clean_flow(config_for(table, reference="last", fail_on_drift=True), return_state=True)
    run = mlflow_run_of(failed)
    assert (failed.is_failed(), run.data.tags["failure"]) == (True, "fail_on_drift")
    assert run.data.metrics["drift.column_empty"] == run.data.metrics["drift.column_empty.x3"] == 1

    batch.to_csv(table, index=False)
    passed = clean_flow(config_for(table, reference="last", fail_on_drift=True), return_state=True)
    assert mlflow_run_of(passed).data.metrics["drift.column_empty"] == 0
    assert passed.result().summary.reference_path == str(first.folder)
