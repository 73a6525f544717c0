import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import outsift
from outsift.errors import InputError, OutsiftError
from outsift.files import check_out, results_folder
from tests.runs import clean
from tests.tables import blobs


def test_a_folder_appears_only_when_whole(tmp_path):
    with results_folder(str(tmp_path / "out"), "t") as folder:
        (folder.path / "summary.json").touch()
        assert not (tmp_path / "out").exists()
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "summary.json"]
    with pytest.raises(InputError, match="earlier result"):
        check_out(str(tmp_path / "out"))


def test_a_full_disk_is_explained_and_leaves_nothing(tmp_path):
    with (
        pytest.raises(OutsiftError, match="No space left"),
        results_folder(str(tmp_path / "out"), "t") as folder,
    ):
        (folder.path / "half").touch()
        raise OSError(errno.ENOSPC, "No space left on device")
    assert not list(tmp_path.iterdir())


def test_two_runs_that_race_for_a_name_are_both_kept(tmp_path):
    with (
        results_folder(str(tmp_path / "out"), "t") as slow,
        results_folder(str(tmp_path / "out"), "t") as quick,
    ):
        (slow.path / "summary.json").write_text("slow")
        (quick.path / "summary.json").write_text("quick")
    assert [(folder.path / "summary.json").read_text() for folder in (slow, quick)] == ["slow", "quick"]


def test_a_folder_of_other_files_gets_a_folder_inside_it(tmp_path):
    (tmp_path / "notes.txt").touch()
    with results_folder(str(tmp_path), "../odd name") as folder:
        (folder.path / "summary.json").touch()
    assert folder.path.parent == tmp_path
    assert folder.path.name.startswith("odd-name-20")
    with pytest.raises(InputError, match="is a file"):
        check_out(str(tmp_path / "notes.txt" / "out"))


WRITER = """
import sys
from outsift.files import results_folder
with results_folder(sys.argv[1], "t") as folder:
    (folder.path / "cleaned.csv").write_text("rows")
    print(flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize(("killed", "later"), [("out", "out"), ("out", "other"), ("", ""), ("", "other")])
def test_a_killed_runs_rows_go_with_the_next_run_but_a_running_ones_stay(
    tmp_path, monkeypatch, killed, later
):
    monkeypatch.chdir(tmp_path)
    blobs(60)[0].to_csv("t.csv", index=False)
    with subprocess.Popen([sys.executable, "-c", WRITER, killed], stdin=-1, stdout=-1) as writer:
        writer.stdout.readline()
        clean("t.csv", "meanwhile", target="label", detector="lof")
        assert len(list(tmp_path.rglob(".*.partial/cleaned.csv"))) == 1
        writer.kill()
    outsift.audit("t.csv", "label", "lof", evaluate=False).save(later)
    assert not list(tmp_path.rglob(".*"))


def test_an_empty_folder_is_used_where_renaming_onto_it_fails_as_on_windows(tmp_path, monkeypatch):
    def rename(source, target):
        if target.exists():
            raise FileExistsError(errno.EEXIST, "Cannot create a file when that file already exists")
        os.replace(source, target)  # noqa: PTH105
        return target

    monkeypatch.setattr(Path, "rename", rename)
    (tmp_path / "results").mkdir()
    with results_folder(str(tmp_path / "results"), "t") as folder:
        (folder.path / "summary.json").touch()
    assert [path.name for path in tmp_path.rglob("*")] == ["results", "summary.json"]


def test_only_the_packages_own_files_make_the_code_fingerprint(tmp_path):
    package = shutil.copytree(
        Path(outsift.__file__).parent, tmp_path / "outsift", ignore=lambda *_: ["__pycache__"]
    )
    command = [
        sys.executable,
        "-c",
        "from outsift.version import code_fingerprint; print(code_fingerprint())",
    ]
    before, page = (
        subprocess.check_output(command, cwd=tmp_path),
        package / "report" / "templates" / "base.html",
    )
    for name in (".DS_Store", "Thumbs.db", "._api.py", "api.py~", "api.py.orig", ".ipynb_checkpoints/api.py"):
        (package / name).parent.mkdir(exist_ok=True)
        (package / name).write_text("litter")
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    assert subprocess.check_output(command, cwd=tmp_path) == before
    page.write_text("other")
    assert subprocess.check_output(command, cwd=tmp_path) != before
