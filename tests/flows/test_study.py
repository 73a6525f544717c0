"""The flow in this process, on a real Prefect server and a real MLflow database."""

import json
import re
import uuid
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from outsift.config import StudyConfig
from outsift.errors import InputError
from outsift.flows import study_flow
from outsift.study import jobs
from outsift.study.checks import DatasetsFailedError
from outsift.tracking.store import Store, open_store
from tests.tables import blobs

pytestmark = pytest.mark.usefixtures("prefect")

QUICK = {"detectors": ["lof"], "rates": ["5%"], "classifiers": ["j48"], "folds": 2, "ground_truth": False}
HOSTILE = "=1+<img src=x onerror=alert(1)>{x}$a$"


def config_for(folder, datasets, **settings):
    return StudyConfig(
        **QUICK | settings, datasets=list(map(str, datasets)), out=str(folder / uuid.uuid4().hex)
    )


def table(folder, name, seed):
    blobs(80, gap=2, seed=seed)[0].to_csv(folder / f"{name}.csv", index=False)
    return folder / f"{name}.csv"


def artifact(run_id, name, folder):
    return open_store().client.download_artifacts(run_id, name, str(folder))


@pytest.fixture(scope="module")
def whole(prefect, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    datasets = ["sklearn:iris", table(folder, "plain", 1), table(folder, HOSTILE, 2)]
    return study_flow(config_for(folder, datasets, detectors=["rfoex", "lof"], ground_truth=True))


def test_the_folder(whole):
    assert {path.stem for path in whole.folder.glob("*.csv")} == {
        "datasets", "folds", "gains", "weights_1", "weights_2", "weights_all", "influence_top", "influence_all",
        "regression_all", "regression_best_six", "ranking", "ground_truth",
    }  # fmt: skip
    assert len(pd.read_csv(whole.folder / "folds.csv")) == 3 * 2 * (15 + 3)
    assert pd.read_csv(whole.folder / "weights_1.csv")["dataset"].tolist()[:3] == [
        "iris",
        "plain",
        f"'{HOSTILE}",
    ]
    page = (whole.folder / "report.html").read_text()
    assert page.count("<img") == len(list(whole.folder.glob("plots/*.svg"))) == 8
    assert "&lt;img src=x" in page and "with row number" not in page
    assert page.index("Too few datasets") < page.index("The weight regression of") < page.index("<table")
    assert not re.search(r"<td[^>]*>\s*</td>", page)


@pytest.mark.parametrize(("name", "chance"), [("regression_all", 0.2), ("regression_best_six", 0.4)])
def test_the_regressions_come_back_from_mlflow(whole, name, chance, tmp_path):
    run_id, own = whole.summary.mlflow.run_id, getattr(whole.tables, name)
    logged = pd.read_csv(artifact(run_id, f"tables/{name}.csv", tmp_path))
    columns = ["r2", "A", "B", "C", "random_gain", "held_out_r2", "held_out_gain"]
    pd.testing.assert_frame_equal(logged[columns], own[columns], check_dtype=False)
    metrics = open_store().client.get_run(run_id).data.metrics
    assert metrics[f"{name}.chance_r2"] == pytest.approx(chance)
    assert metrics[f"{name}.A"] == pytest.approx(own["A"].mean())


def test_the_children_can_be_compared(whole):
    client = open_store().client
    parent = client.get_run(whole.summary.mlflow.run_id).info
    children = client.search_runs([parent.experiment_id], f"tags.`mlflow.parentRunId` = '{parent.run_id}'")
    assert len(children) == 15 + 3 and {run.status for run in (parent, *(c.info for c in children))} == {
        "FINISHED"
    }
    assert len({frozenset(child.data.params) for child in children}) == 1
    (child,) = [child for child in children if child.info.run_name == "rfoex 103 at 5%"]
    accuracy = whole.tables.folds.groupby("method")["accuracy"].mean()
    assert child.data.metrics["accuracy_gain"] == pytest.approx(accuracy["rfoex 103"] - accuracy["none"])
    assert (child.data.params["w1"], child.data.params["w3"]) == ("1", "3")
    for param in ("weighting", "w1", "w2", "w3"):
        assert len({(each.data.params[param], each.data.params["detector"]) for each in children}) == len(
            {each.data.params[param] for each in children}
        ), f"a value of {param} is shared by two detectors"


def test_a_rerun_redoes_only_the_file_that_changed(tmp_path):
    datasets = [table(tmp_path, "a", 3), table(tmp_path, "b", 4)]
    first = study_flow(config_for(tmp_path, datasets, noise=["pair"]))
    table(tmp_path, "b", 5)
    second = study_flow(config_for(tmp_path, datasets, noise=["pair"]))
    fresh = study_flow(config_for(tmp_path, datasets, noise=["pair"], cache_days=0))
    assert [run.summary.n_folds_reused for run in (first, second, fresh)] == [0, 2, 0]
    assert second.tables.folds.equals(fresh.tables.folds) and not second.tables.folds.equals(
        first.tables.folds
    )
    assert set(fresh.tables.ranking["metric"]) == {"accuracy", "average_precision"}


def test_failed_datasets_are_shown_everywhere_while_the_others_finish(tmp_path, monkeypatch):
    def breaking(data, *rest, real=jobs.run_fold):
        if len(data) == 178:
            raise ZeroDivisionError("in a fold")
        return real(data, *rest)

    monkeypatch.setattr(jobs, "run_fold", breaking)
    # Made while the store is local, or its artifacts would go to ./mlruns.
    open_store().experiment_id("outsift-study")
    monkeypatch.setattr(Store, "is_local", False)
    (tmp_path / "flat.csv").write_text("x,label\n" + "1,secret\n" * 20)
    config = config_for(tmp_path, [tmp_path / "flat.csv", "sklearn:wine", "sklearn:iris"])
    state = study_flow(config, return_state=True)
    assert state.is_failed() and "2 of 3 datasets failed" in state.message
    with pytest.raises(DatasetsFailedError) as raised:
        state.result()
    folder = raised.value.folder
    summary = json.loads((folder / "summary.json").read_bytes())
    assert [(each["dataset"], each["error"]) for each in summary["failed"]] == [
        ("flat", "InputError"),
        ("wine", "ZeroDivisionError"),
    ]
    assert set(pd.read_csv(folder / "folds.csv")["dataset"]) == {"iris"}
    assert all(words in (folder / "report.html").read_text() for words in ("2 datasets failed", "secret"))
    client, run_id = open_store().client, summary["mlflow"]["run_id"]
    run = client.get_run(run_id)
    assert (run.info.status, run.data.metrics["n_datasets_failed"]) == ("FAILED", 2)
    (tmp_path / "sent").mkdir()
    artifact(run_id, "", tmp_path / "sent")
    sent = [path.read_bytes() for path in (tmp_path / "sent").rglob("*.*")]
    assert sent and not any(b"secret" in content for content in [*sent, str(run.data).encode()])


def test_nothing_is_written_when_every_dataset_fails(tmp_path):
    with pytest.raises(InputError, match="1 of 1 dataset failed"):
        study_flow(config_for(tmp_path, ["sklearn:unheard_of"]))
    assert list(tmp_path.iterdir()) == []


def test_the_plots_put_each_figure_where_its_axis_says(whole):
    def elements(name, tag):
        return list(ElementTree.parse(whole.folder / "plots" / f"{name}.svg").iterfind(f".//{{*}}{tag}"))

    def value_at(name, places):
        """Read off the axis, as a person would."""
        ticks = [each for each in elements(name, "text") if re.fullmatch(r"[+-]?[\d.]+", each.text)]
        scale = [float(each.get("x")[:-1]) for each in ticks], [float(each.text) for each in ticks]
        return np.interp([float(place[:-1]) for place in places], *scale)

    accuracy = whole.tables.folds.groupby("method")["accuracy"].mean()
    dots = elements("gains-none", "circle")
    methods = [each.text for each in elements("gains-none", "text")][: len(dots)]
    assert sorted(methods) == sorted(accuracy.index.drop("none"))
    drawn = value_at("gains-none", [dot.get("cx") for dot in dots])
    assert drawn == pytest.approx(100 * (accuracy[methods] - accuracy["none"]).to_numpy(), abs=0.01)
    stems = [group[0].get("x1") for group in elements("ranking-none-accuracy", "g")]
    assert value_at("ranking-none-accuracy", stems) == pytest.approx(
        list(whole.tables.ranking.mean_rank), abs=0.01
    )
