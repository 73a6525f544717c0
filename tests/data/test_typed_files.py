"""Workbooks, Parquet and JSON."""

import datetime as dt
import json
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import outsift
from outsift.config.table import ColumnOptions
from outsift.data.limits import MAX_NESTING
from outsift.data.sources import load_table
from outsift.data.sources.formats.new_cells import NewCell
from outsift.data.sources.frames import table_from_frame
from outsift.errors import InputError
from tests.data.sheets import SUFFIXES, save_sheet

LABEL = ColumnOptions(target="label")


def written(table, tmp_path, rows=None, relabels=None):
    path = tmp_path / f"out{table.original.suffix}"
    changes = {(row, "label"): NewCell(like=other) for row, other in (relabels or {}).items()}
    table.original.write(path, np.arange(len(table.frame)) if rows is None else np.array(rows), changes)
    return path


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_merged_cells_and_number_formats(tmp_path, suffix):
    rows = [
        ["Visits", None, None, None],
        ["zip", "Weight", None, "label"],
        [None, "before", "after", None],
        *([1230 + i // 2, 1.5, 2.5, {0: "a", 4: "b"}.get(i)] for i in range(8)),
    ]
    merges = [(0, 0, 0, 3), (1, 2, 0, 0), (1, 1, 1, 2), (1, 2, 3, 3), (3, 6, 3, 3), (7, 10, 3, 3)]
    table = load_table(save_sheet(tmp_path / f"t{suffix}", rows, merges, zip_column=0), columns=LABEL)
    assert list(table.frame) == ["zip", "before", "after", "label"]
    assert table.frame.label.tolist() == [*"aaaabbbb"]
    last = list(openpyxl.load_workbook(written(table, tmp_path, [1, 7])).active.rows)[3:]
    assert [(row[0].value, row[0].number_format, row[3].value) for row in last] == [
        (1230, "00000", "a"),
        (1233, "00000", "b"),
    ]


@pytest.mark.filterwarnings("ignore:Title is more")
def test_a_sheet_comes_back_as_it_looked(tmp_path):
    values = [
        "<r>x</r>",
        "=1+1",
        True,
        dt.time(2, 49),
        dt.timedelta(hours=30),
        dt.datetime(1900, 1, 15, 1),
        "a",
    ]
    path = save_sheet(tmp_path / "t.xlsx", [[*"pqrstu", "label"], values, values], name="n" * 40)
    before, after = (
        [(cell.value, cell.number_format) for row in openpyxl.load_workbook(own).active.rows for cell in row]
        for own in (path, written(load_table(path, columns=LABEL), tmp_path))
    )
    assert after == before


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_cell_keeps_its_tab(tmp_path, suffix):
    table = load_table(save_sheet(tmp_path / f"t{suffix}", [["x", "label"], ["p\tq", "a"]]), columns=LABEL)
    assert openpyxl.load_workbook(written(table, tmp_path)).active["A2"].value == "p\tq"


def test_bins_of_a_frame_are_written_back_as_text(tmp_path):
    frame = pd.DataFrame({"age": pd.cut([np.nan, 5, 30], [0.5, 18.5, 65.5]), "label": [*"aba"]})
    stored = pq.read_table(written(table_from_frame(frame), tmp_path))
    assert stored["age"].to_pylist() == [None, "(0.5, 18.5]", "(18.5, 65.5]"]


def test_a_number_keeps_its_seventeenth_digit(tmp_path):
    table = load_table(save_sheet(tmp_path / "t.xls", [["x", "label"], [0.1 + 0.2, "a"]]))
    assert openpyxl.load_workbook(written(table, tmp_path)).active["A2"].value == 0.1 + 0.2


def test_what_could_not_be_written_back_is_refused_on_reading(tmp_path):
    with pytest.raises(InputError, match="written back: it has 40,000 characters"):
        load_table(save_sheet(tmp_path / "t.ods", [["x", "label"], ["y" * 40_000, "a"]]))
    with pytest.raises(InputError, match="written back as Parquet"):
        table_from_frame(pa.table({"x": [{}], "label": ["a"]}))


COLUMNS = {
    "string view": pa.array(["a", None], pa.string_view()),
    "binary view": pa.array([b"\xff", None], pa.binary_view()),
    "uint64": pa.array([2**63 + 7, None], pa.uint64()),
    "list": pa.array([["a"], None]),
    "struct": pa.array([{"a": [1]}, None]),
    "map": pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int8())),
    "vector": pa.array([[1, 2], [3, 4]], pa.list_(pa.float32(), 2)),
    "decimal": pa.array([Decimal("1.10"), None]),
    "half": pa.array(np.float16([1.5, 2])),
    "null": pa.nulls(2),
    "bool": pa.array([True, None]),
    "time": pa.array([1, None], pa.time64("ns")),
    "duration": pa.array([1, None], pa.duration("ms")),
    "zoned": pa.array([1, None], pa.timestamp("ns", "Asia/Tokyo")),
    "last day": pa.array([dt.date(9999, 12, 31), None]),
    "uuid": pa.array([b"0" * 16, None], pa.uuid()),
}


def test_every_parquet_type_is_audited_and_written_back(tmp_path):
    rng = np.random.default_rng(0)
    columns = {name: pa.concat_arrays([cells] * 20) for name, cells in COLUMNS.items()}
    pq.write_table(pa.table(columns | {"x": rng.random(40), "label": [*"aabb"] * 10}), tmp_path / "t.parquet")
    outsift.audit(str(tmp_path / "t.parquet"), target="label", evaluate=False).save(tmp_path / "out")
    parts = [pq.read_table(tmp_path / f"out/{part}.parquet") for part in ("cleaned", "removed")]
    stored = pq.read_table(tmp_path / "t.parquet")
    rows = {x: stored[i : i + 1] for i, x in enumerate(stored["x"].to_pylist())}
    both = pa.concat_tables(parts)
    assert all(both[i : i + 1].equals(rows.pop(x)) for i, x in enumerate(both["x"].to_pylist()))
    assert not rows


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("mapper", [None, pd.ArrowDtype])
def test_every_type_in_a_pandas_frame_is_shown_and_written_back(tmp_path, kind, mapper):
    cells = COLUMNS[kind].cast(pa.time64("us"), safe=False) if kind == "time" else COLUMNS[kind]
    table = table_from_frame(pa.table({"x": cells, "label": ["a", "b"]}).to_pandas(types_mapper=mapper))
    assert table.original.cells(np.array([0, 1])).label.tolist() == ["a", "b"]
    assert pq.read_table(written(table, tmp_path, [1], {1: 0}))["label"].to_pylist() == ["a"]


def test_sparks_times_keep_their_year_and_their_nanoseconds(tmp_path):
    stored = pa.table(
        {"far": [dt.datetime(9999, 12, 31)], "fine": pa.array([1], "timestamp[ns]"), "label": ["a"]}
    )
    pq.write_table(stored, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    table = load_table(str(tmp_path / "t.parquet"))
    assert table.frame.far[0].year == 9999
    assert pq.read_table(written(table, tmp_path)).equals(stored)


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
@pytest.mark.parametrize("is_array", [False, True])
def test_json_with_an_empty_key_and_half_an_emoji(tmp_path, name, is_array):
    rows = [{"": 1, "t\udc00": "é\ud83d", "label": "a"}, {"": 2, "t\udc00": "😀\\ud83d", "l": ["\ud83d"]}]
    (tmp_path / name).write_text(json.dumps(rows, indent=1) if is_array else "\n".join(map(json.dumps, rows)))
    table = load_table(str(tmp_path / name))
    assert table.frame["t\ufffd"].tolist() == ["é\ufffd", "😀\\ud83d"]
    assert table.original.cells(np.arange(2)).column_1.tolist() == ["1", "2"]
    assert json.loads(written(table, tmp_path, [1], {1: 0}).read_text()) in (
        rows[1] | {"label": "a"},
        [rows[1] | {"label": "a"}],
    )


@pytest.mark.parametrize("form", ["{}\n", "[{}]"])
def test_the_nesting_limit(tmp_path, form):
    def read(depth):
        cell = "[" * depth + json.dumps("[" * 99) + "]" * depth
        (tmp_path / "t.jsonl").write_text(form.format(f'{{"label": "a", "m": {cell}}}'))
        return load_table(str(tmp_path / "t.jsonl"))

    assert len(read(MAX_NESTING).frame) == 1
    for depth in (MAX_NESTING + 1, 100_000):
        with pytest.raises(InputError, match=f"limit of {MAX_NESTING} levels"):
            read(depth)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[]", "no rows"),
        ('[{"a": 1},\n2]', "Expecting an object: line 2"),
        ('[{"a": 1}', "Expecting a comma"),
        ('{"a": {"0": 1}}', "orient='records'"),
        ('null\n{"a": 1}', "Line 1"),
    ],
)
def test_other_json_is_refused(tmp_path, text, message):
    (tmp_path / "t.json").write_text(text)
    with pytest.raises(InputError, match=message):
        load_table(str(tmp_path / "t.json"))
