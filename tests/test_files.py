import errno

import pytest

from outsift.errors import InputError, OutsiftError
from outsift.files import check_out, results_folder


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
