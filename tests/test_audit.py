"""`outsift.audit`: one result, whichever way the table comes and whichever interface runs it."""

import html
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.naive_bayes import GaussianNB

from outsift import audit, explain_rows, find_outliers
from outsift.cli import main
from outsift.config import CleanConfig
from outsift.errors import InputError
from outsift.report.advice import advice
from tests.runs import read_excel
from tests.tables import blobs, prices

QUICK = {"classifiers": ["j48"], "repeats": 1}


@pytest.fixture(scope="module")
def table():
    frame, flipped = blobs(noise=0.1, gap=8)
    return frame.assign(shop=np.resize(["north", "south", "east"], 300)), flipped


@pytest.mark.usefixtures("prefect")
def test_the_flow_the_untracked_command_and_python_write_the_same(table, tmp_path):
    from outsift.flows import clean_flow

    table[0].to_csv(source := tmp_path / "t.csv", index=False)
    folders = [tmp_path / name for name in ("flow", "command", "python")]
    clean_flow(CleanConfig(source=str(source), target="label", out=str(folders[0]), **QUICK))
    flags = [
        "--target",
        "label",
        "--classifier",
        "j48",
        "--repeats",
        "1",
        "--no-track",
        "--out",
        str(folders[1]),
    ]
    assert main(["clean", str(source), *flags]) == 0
    assert audit(source, "label", **QUICK).save(folders[2]) == folders[2]

    def written(folder):
        summary = json.loads((folder / "summary.json").read_text())
        files = {path.name: path.read_bytes() for path in folder.iterdir()}
        same = [files[name] for name in ("rows.parquet", "cleaned.csv", "removed.csv")]
        return set(files), same, summary["evaluation"], summary["kinds"]

    assert written(folders[0]) == written(folders[1]) == written(folders[2])


@pytest.mark.parametrize("target", ["--target=label", "--target=x0", "--no-target"])
def test_a_run_without_tracking_or_a_verdict_loads_none_of_the_slow_libraries(tmp_path, target):
    blobs(noise=0.1)[0].to_csv(tmp_path / "table.csv", index=False)
    program = (
        "import sys; from outsift.cli import main; "
        f"sys.exit(main(['clean', 'table.csv', '{target}', '--no-track', '--no-evaluate']) "
        "or list({'prefect', 'mlflow', 'sklearn', 'scipy.stats'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "MLflow" not in done.stdout


@pytest.mark.parametrize(
    "convert", [pd.DataFrame, pl.from_pandas, pa.table], ids=["pandas", "polars", "arrow"]
)
def test_any_frame_gives_the_same_rows_and_gets_its_own_type_back(table, convert, tmp_path):
    frame, _ = table
    given = convert(frame)
    result = audit(given, "label", evaluate=False, out=tmp_path / "first")
    pd.testing.assert_frame_equal(result.rows, find_outliers(frame, "label"))
    removed = result.rows["removed"].to_numpy()
    assert type(result.cleaned) is type(result.removed) is type(given)
    assert np.array_equal(np.asarray(result.removed["x0"]), frame.x0[removed])
    assert np.array_equal(pd.read_parquet(tmp_path / "first" / "cleaned.parquet").x0, frame.x0[~removed])

    sheet = read_excel(tmp_path / "first" / "review.xlsx").astype({"decision": object, "new_label": object})
    sheet.loc[0, ["decision", "new_label"]] = "relabel", sheet.suggested_label[0]
    sheet.to_excel(tmp_path / "filled.xlsx", index=False)
    mended = audit(given, "label", evaluate=False, decisions=tmp_path / "filled.xlsx").cleaned
    row = sheet.row_number[0] - 1
    labels = dict(zip(np.asarray(mended["x0"]), np.asarray(mended["label"]), strict=True))
    assert labels[frame.x0[row]] == sheet.suggested_label[0] != frame.label[row]
    assert np.asarray(given["label"])[row] == frame.label[row]  # the caller's table is untouched


def test_a_reason_names_rows_as_the_index_does(table):
    frame = table[0].set_axis([f"case-{i * 7}" for i in range(300)])
    result = audit(frame, "label", evaluate=False)
    reasons = result.rows["reason"].dropna()
    named = [pair for reason in reasons for pair in re.findall(r"row (case-\d+) \((\w+)\)", reason)]
    assert len(named) == 3 * len(reasons) and all(frame.label[name] == label for name, label in named)
    assert result.removed.index.equals(frame.index[result.rows["removed"]])


def test_a_notebook_shows_the_report_in_a_frame_of_its_own(table):
    result = audit(table[0].rename(columns={"x0": '"><script>'}), "label", evaluate=False)
    (page,) = re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"[^<>]*></iframe>', result._repr_html_()).groups()
    assert f"{result.summary.n_removed} of 300 labels look wrong" in html.unescape(page)
    assert "labels look wrong" in repr(result)


def test_a_mask_goes_by_its_index(table):
    frame = table[0].set_axis(np.arange(300)[::-1])
    mask = (frame.x0 > 7.5).sort_index()
    assert [why.row for why in explain_rows(frame, "label", mask)] == np.flatnonzero(frame.x0 > 7.5).tolist()
    with pytest.raises(InputError, match="another index"):
        explain_rows(frame, "label", mask.set_axis(np.arange(300) + 5))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "lable"}, r"given as `target`"),
        ({"no_target": True}, r"`target` or `no_target`, not both"),
        ({"weights": "103"}, r"consensus does not use `weights`.*detector='rfoex'"),
        ({"detector": "rfoex", "per_class": True}, r"rfoex does not use `per_class`"),
        ({"experiment": "mine"}, r"`experiment` is for runs that log to MLflow"),
        ({"sheet": "Sheet1"}, r"`sheet` is for reading a file"),
        ({"labels": "facts"}, r"'auto', 'judged' or 'observed'"),
    ],
)
def test_errors_name_keywords_and_no_setting_is_ignored(table, settings, message):
    with pytest.raises(InputError, match=message) as error:
        audit(table[0], **{"target": "label"} | settings)
    assert "--" not in str(error.value)


def test_labels_of_mixed_types_can_be_saved(table, tmp_path):
    frame = table[0].assign(label=table[0].label.map({"yes": 1, "no": "b"}).astype(object))
    saved = pd.read_parquet(audit(frame, "label", evaluate=False).save(tmp_path / "out") / "rows.parquet")
    assert saved["label"].tolist() == frame.label.astype(str).tolist()


def test_a_column_goes_by_its_own_name_of_any_type_and_one_classifier_needs_no_list(table):
    day = pd.Timestamp("2024-01-01")
    frame = table[0].set_axis([("x", 0), 1, 2.5, day, ("y", ""), "Shop"], axis=1)
    result = audit(frame, ("y", ""), ignore=[day, "shop"], classifiers=GaussianNB(), repeats=1)
    assert list(result.summary.columns.values()) == [*["feature"] * 3, "ignored", "target", "ignored"]
    assert result.evaluation.gain(classifier="GaussianNB").value > 0.85
    assert not any("Set aside" in fact for fact in advice(result.summary).facts)


def test_a_stream_that_can_be_read_once_still_gives_its_cleaned_rows(table):
    result = audit(pa.table(table[0]).to_reader(), "label", evaluate=False)
    assert result.cleaned.num_rows == 300 - result.summary.n_removed


def test_columns_of_ticks_are_not_constant():
    ticks = np.random.default_rng(0).random((200, 3)) < 0.5
    frame = pd.DataFrame(np.where(ticks, 1, np.nan)).assign(label=ticks[:, 0] & ticks[:, 1])
    assert set(find_outliers(frame, "label").attrs["columns"].values()) == {"feature", "target"}


def test_a_files_numeric_target_comes_back_as_numbers(tmp_path):
    frame, slipped = prices(noise=0.05)
    frame.assign(price=frame.price + 0.5).to_csv(tmp_path / "t.csv", sep=";", decimal=",", index=False)
    result = audit(tmp_path / "t.csv", "price", evaluate=False)
    assert result.cleaned.price.tolist() == (frame.price.drop(slipped) + 0.5).tolist()


def test_the_findings_are_logged_before_the_verdict(caplog):
    frame, flipped = blobs(noise=0.05, gap=9)
    with caplog.at_level("DEBUG", "outsift.steps"):
        audit(frame, "label", classifiers="j48", repeats=1)
    said = [record.getMessage() for record in caplog.records]
    counts, worst = said[said.index("Retraining") - 4 :][:2]
    assert f"Likely wrong labels: {len(flipped)}." in counts
    assert int(worst.split()[1]) in flipped
