"""What the command prints, when names hold control characters or letters that the stream lacks."""

import logging
import re
import signal
import subprocess
import time

import pandas as pd
import pytest

from outsift.cli import main
from outsift.cli.closing import print_table
from outsift.cli.running import progress_bar
from tests.processes import OUTSIFT, new_user, outsift
from tests.review.sheets import sheet_for
from tests.runs import clean
from tests.tables import blobs

EVIL = "\x1b]0;title\x07\x1b[2J\x9b\u202e"
SHOWN = r"\x1b]0;title\x07\x1b[2J\x9b\u202e"
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
QUICK = ["--target", "label", "--no-track", "--no-evaluate", "--detector", "lof"]


def test_no_control_character_of_a_name_reaches_the_summary(tmp_path):
    frame = blobs(80)[0].assign(**{f"column{EVIL}\n": 1})
    frame.loc[0, "label"] = f"class{EVIL}"
    frame.to_csv(tmp_path / f"file{EVIL}.csv", index=False)
    done = outsift("clean", f"file{EVIL}.csv", *QUICK, "--out", f"out{EVIL}", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert not CONTROLS.search(done.stdout + done.stderr)
    assert all(f"{name}{SHOWN}" in done.stdout for name in ("file", "column", "out"))
    assert "MLflow" not in done.stdout


def test_nor_an_error_a_log_line_the_progress_bar_or_a_table(tmp_path, capsys, monkeypatch):
    (tmp_path / f"{EVIL}.csv").touch()
    assert main(["clean", str(tmp_path / f"{EVIL}.csv"), *QUICK]) == 2
    print_table([["a", "b", "c"], [EVIL, "", ""]])
    printed = capsys.readouterr()
    assert SHOWN in printed.out and SHOWN in printed.err and not CONTROLS.search("".join(printed))

    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(logging.getLogger("outsift"), "propagate", True)  # so that it is put back
    with progress_bar():
        logging.getLogger("outsift.any").warning("log%s", EVIL)
        logging.getLogger("outsift.any").debug("bar%s", EVIL, extra={"done": 0.5})
    shown = capsys.readouterr().err
    assert f"log{SHOWN}" in shown and f"bar{SHOWN}" in shown and "\x1b]" not in shown


@pytest.mark.parametrize(
    ("narrow", "expected"),
    [
        ({"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, "příjmení".encode()),
        ({"PYTHONIOENCODING": "cp1252"}, b"p\\u0159\xedjmen\xed"),
    ],
)
def test_piped_output_takes_any_letter(tmp_path, narrow, expected):
    blobs(80)[0].assign(příjmení="Novák").to_csv(tmp_path / "t.csv", index=False)
    environment = new_user(tmp_path / "home") | narrow
    assert expected in subprocess.check_output(
        [*OUTSIFT, "clean", "t.csv", *QUICK], cwd=tmp_path, env=environment
    )


def test_a_run_that_is_terminated_while_writing_leaves_no_rows(tmp_path):
    blobs(600)[0].to_csv(tmp_path / "t.csv", index=False)
    with subprocess.Popen(
        [*OUTSIFT, "clean", "t.csv", *QUICK], cwd=tmp_path, env=new_user(tmp_path / "home")
    ) as run:
        while run.poll() is None and not list(tmp_path.glob("outsift-results/.*/cleaned.csv")):
            time.sleep(0.005)
        run.terminate()
    assert run.returncode == 128 + signal.SIGTERM
    assert not list((tmp_path / "outsift-results").iterdir())


def test_changes_csv_holds_no_formula(tmp_path):
    frame = blobs(80)[0].replace({"yes": "=1+1", "no": "-1"}).assign(id=[f"@{i}" for i in range(80)])
    frame.to_csv(tmp_path / "t.csv", index=False)
    sheet = sheet_for(tmp_path / "t.csv", {0: "=1+1", 1: "-1"}, tmp_path / "sheet.csv")
    clean(tmp_path / "t.csv", tmp_path / "out", target="label", detector="lof", decisions=str(sheet))
    changes = (tmp_path / "out" / "changes.csv").read_text().splitlines()
    assert changes[1:] == ["0,'@0,-1,'=1+1,label,-1,'=1+1", "1,'@1,'=1+1,-1,label,'=1+1,-1"]
    assert pd.read_csv(tmp_path / "out" / "cleaned.csv").label[:2].tolist() == ["=1+1", "-1"]
