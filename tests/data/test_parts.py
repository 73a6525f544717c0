"""A folder or a pattern of files as one table."""

import os
import pickle
import shutil
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from outsift import audit
from outsift.config.table import ColumnOptions, ReadOptions
from outsift.data.sources import load_table
from outsift.data.sources.parts import Parts, draw_sample, finding
from outsift.data.sources.source import Source
from outsift.errors import InputError
from tests.tables import blobs


def parts_of(source, **columns):
    return Parts.find(Source.parse(source), ReadOptions(), ColumnOptions(**columns))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def in_parquet(folder, frame, n_parts):
    for i, rows in enumerate(np.array_split(np.arange(len(frame)), n_parts)):
        frame.iloc[rows].to_parquet(folder / f"part-{i}.parquet", index=False)
    return parts_of(folder)


def test_parts_come_in_natural_order_without_markers_empty_days_or_results(tmp_path):
    others = ["_SUCCESS", ".part-1.csv.crc", "_temporary/0.csv", "README", "a.decisions.json", "notes.pdf"]
    others += ["run/summary.json", "run/report.html", "run/cleaned.csv"]
    write(tmp_path, dict.fromkeys(others, "x,y\n9,9\n") | {"part-3.csv": "a,b\n", "part-4.csv": ""})
    write(
        tmp_path,
        {"part-10.csv": "b;a\nz;3\n", "part-2.jsonl": '{"a": 2, "b": "y"}', "part-1.csv": "a,b\n1,x\n"},
    )
    table = load_table(str(tmp_path))
    assert table.frame.to_dict("list") == {"a": [1, 2, 3], "b": ["x", "y", "z"]}
    assert "'notes.pdf'" in table.notes[0]
    assert load_table(f"{tmp_path}/**/*.csv").frame.a.tolist() == [1, 3]


def test_a_real_name_is_no_pattern(tmp_path):
    write(tmp_path, {"a[1].csv": "x,y\n1,a\n", "a1.csv": "x,y\n2,a\n", "b[1]/c.csv": "x,y\n3,a\n"})
    found = [
        load_table(f"{tmp_path}/{own}").frame.x.tolist() for own in ("a[1].csv", "a[12].csv", "b[1]/*.csv")
    ]
    assert found == [[1], [2], [3]]


def test_folders_name_columns_which_stay_in_the_folders_when_a_part_is_written(tmp_path):
    folders = ["kind=a%2Fb/year=2024", "kind=__HIVE_DEFAULT_PARTITION__/year=2025"]
    parts = parts_of(
        write(tmp_path / "t", {f"{own}/0.csv": "x,y\n1.50,u\n" for own in folders}), target="kind"
    )
    blank, known = map(pickle.loads(pickle.dumps(parts)).read, parts.parts)
    assert blank.frame.kind.isna().all()
    assert known.original.cells(np.arange(1)).to_numpy().tolist() == [["1.50", "u", "a/b", "2024"]]
    assert known.original.cells(np.arange(1), ["year"]).year.tolist() == ["2024"]
    known.original.write(tmp_path / "out.csv", np.arange(1))
    assert (tmp_path / "out.csv").read_text() == "x,y\n1.50,u\n"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"1.csv": "a,b\n1,x\n", "2.csv": "a,c\n1,x\n"},
            "2.csv has other columns than 1.csv: it lacks 'b' and adds 'c'",
        ),
        ({"1.csv": "a,b\n1,x\n", "2.parquet": "torn"}, "the part 2.parquet as Parquet"),
        ({"1.csv": "a,b\n1,x\n", "2.json": "{"}, "In the part 2.json"),
        ({"_SUCCESS": ""}, "No file of"),
        ({"1.csv": "a,b\n"}, "has rows of data"),
        ({"_delta_log/0.json": "{}"}, "Delta table"),
    ],
)
def test_unusable_parts_are_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        load_table(str(write(tmp_path, files)))


def test_parts_are_read_as_the_whole_would_be(tmp_path):
    days = {"1.csv": "01/02/2024;1,5;\n", "2.csv": "13/02/2024;2 kg;x\n", "3.csv": "14/02/2024;2,25;\n"}
    frame = load_table(
        str(write(tmp_path, {name: f"day;mass;note\n{own}" for name, own in days.items()}))
    ).frame
    assert frame.day.dt.day.tolist() == [1, 13, 14]
    assert frame.mass.tolist() == ["1,5", "2 kg", "2,25"]
    assert frame.note.fillna("").tolist() == ["", "x", ""]


@pytest.mark.parametrize("row_group_size", [70, 1000])
def test_a_large_parquet_file_is_read_in_pieces(tmp_path, monkeypatch, row_group_size):
    frame = blobs(1000)[0].astype({"label": "category"})
    frame.to_parquet(tmp_path / "all.parquet", row_group_size=row_group_size)
    monkeypatch.setattr(finding, "PIECE_CELLS", 1500)
    parts = parts_of(tmp_path)
    assert [len(parts.read(own).frame) for own in parts.parts] == [250] * 4
    assert len({own.name for own in parts.parts}) == 4
    pd.testing.assert_frame_equal(load_table(str(tmp_path)).frame, frame)


def test_the_digest_follows_the_bytes_and_not_the_place(tmp_path):
    first = parts_of(write(tmp_path / "a", {"1.csv": "a,b\n1,x\n", "2.csv": "a,b\n2,x\n"})).digest
    os.utime(shutil.copytree(tmp_path / "a", tmp_path / "b") / "1.csv", (0, 0))
    assert parts_of(tmp_path / "b").digest == first
    assert parts_of(write(tmp_path / "b", {"2.csv": "a,b\n3,x\n"})).digest != first


@pytest.mark.parametrize("seed", range(3))
def test_a_sample_keeps_groups_whole_and_rare_classes_however_the_table_is_cut(tmp_path, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"row": np.arange(8000), "who": rng.integers(0, 1000, 8000), "label": "usual"})
    frame.loc[rng.choice(8000, 6, replace=False), "label"] = "rare"
    samples = []
    for n_parts in (1, 7):
        (folder := tmp_path / str(n_parts)).mkdir()
        samples.append(draw_sample(in_parquet(folder, frame, n_parts), 600, seed, "label", "who"))
    drawn = samples[1].table.frame
    assert 570 <= len(drawn) <= 600 and samples[1].n_rows == 8000
    assert (drawn.label == "rare").sum() == 6
    assert drawn.row.tolist() == frame.row[frame.who.isin(drawn.who)].tolist()
    assert drawn.row.tolist() == samples[1].positions.tolist() == samples[0].positions.tolist()


def test_one_huge_group_does_not_fill_the_sample_and_a_small_table_is_its_own(tmp_path):
    parts = in_parquet(tmp_path, pd.DataFrame({"who": np.r_[[0] * 5000, 1:300], "x": 1.5}), 3)
    assert (draw_sample(parts, 400, group="who").table.frame.who == 0).sum() == 20
    assert len(draw_sample(parts, 5299, group="who").positions) == 5299


def test_a_sample_is_even_and_never_holds_the_table(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200_000, 10))).add_prefix("x")
    parts = in_parquet(tmp_path, frame, 20)
    tracemalloc.start()
    sample = draw_sample(parts, 2000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < frame.memory_usage().sum() / 2
    assert np.abs(np.bincount(sample.positions // 50_000) - 500).max() < 70


def test_a_folder_is_cleaned_as_the_one_file_is(tmp_path):
    frame = blobs(noise=0.05)[0]
    in_parquet(tmp_path, frame, 3)
    frame.to_parquet(whole := tmp_path / "_whole.parquet")
    found = [audit(own, "label", "lof", evaluate=False).rows for own in (tmp_path, whole)]
    pd.testing.assert_frame_equal(*found)
