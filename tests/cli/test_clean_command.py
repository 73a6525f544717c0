"""The command, as a process of its own."""

import json
import subprocess
import sys

import pytest

from tests.processes import outsift
from tests.tables import blobs


@pytest.fixture
def folder(tmp_path):
    blobs(noise=0.1)[0].to_csv(tmp_path / "table.csv", index=False)
    return tmp_path


def test_a_first_run_needs_no_server_and_ends_with_a_summary(folder):
    done = outsift("clean", "table.csv", "--target", "label", "--fail-above", "1%", cwd=folder)
    (results,) = (folder / "outsift-results").iterdir()
    summary = json.loads((results / "summary.json").read_text())
    assert done.returncode == 3, done.stderr
    assert f"{summary['n_flagged']} of 300 labels look wrong" in done.stdout
    assert str(results / "report.html") in done.stdout
    assert "over the limit of 1%" in done.stderr
    assert "Traceback" not in done.stderr
    assert {path.name for path in folder.iterdir()} == {"table.csv", "outsift-results", "home"}
    assert (folder / "home" / "prefect" / "prefect.db").exists()

    # In a home that is in use, the server starts while the table is read.
    before = set((folder / "home").rglob("*"))
    refused = outsift("clean", "table.csv", "--target", "lable", cwd=folder)
    assert (refused.returncode, len(refused.stderr.splitlines())) == (2, 1)
    assert set((folder / "home").rglob("*")) <= before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["table.csv", "--target", "lable"], "'label'"),
        (["absent.csv"], "absent.csv"),
        (["table.csv", "--remove", "5"], "Write it as 5%"),
        ([], "Name the table"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(arguments, message, folder):
    done = outsift("clean", *arguments, cwd=folder)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert message in done.stderr
    assert [path.name for path in folder.iterdir()] == ["table.csv"]


def test_the_library_loads_neither_prefect_nor_mlflow():
    code = "import sys, outsift; outsift.find_outliers; print({'prefect', 'mlflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
