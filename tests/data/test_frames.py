import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import outsift
from outsift.data.sources.formats.new_cells import NewCell
from outsift.data.sources.frames import table_from_frame
from outsift.data.sources.source import Source
from outsift.errors import InputError

COLUMNS = {"x": [1.5, None, 3.0], "tags": [["a"], [], ["b", "c"]], "label": ["u", "v", None]}


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
def test_each_kind_of_frame_is_shown_and_written_back(make, tmp_path):
    table = table_from_frame(make(COLUMNS))
    assert table.frame.x.sum() == 4.5
    assert table.original.cells(np.array([1, 2])).to_numpy().tolist() == [
        ["", "[]", "v"],
        ["3.0", "['b', 'c']", ""],
    ]
    table.original.write(tmp_path / "out.parquet", np.array([0, 2]), {(2, "label"): NewCell(like=1)})
    written = pl.read_parquet(tmp_path / "out.parquet", columns=list(COLUMNS))
    assert written.rows() == [(1.5, ["a"], "u"), (3.0, ["b", "c"], "v")]
    assert table.digest == table_from_frame(make(COLUMNS)).digest
    assert table.digest != table_from_frame(make(COLUMNS | {"tags": [["a"], [], ["b"]]})).digest


def test_a_polars_category_is_declared():
    frame = pl.DataFrame({"label": pl.Series(["b", "a"], dtype=pl.Enum(["b", "a"]))})
    assert list(table_from_frame(frame).frame.label.cat.categories) == ["b", "a"]


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(["p", "q", "q"], name="label"),
        pd.RangeIndex(3),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["site", None]),
    ],
)
def test_an_untidy_pandas_frame_keeps_its_index(index, tmp_path):
    rows = [[1, 1j, {}, "u"], ["two", 2j, {}, "v"], [None, 3j, {}, "u"]]
    frame = pd.DataFrame(rows, index, columns=[0, "a", "a", "label"])
    table = table_from_frame(frame)
    frame.iloc[1, 3] = "changed later"
    assert list(table.frame) == ["0", "a", "a_2", "label"]
    table.original.write(tmp_path / "out.parquet", np.array([1, 2]))
    written = pd.read_parquet(tmp_path / "out.parquet")
    pd.testing.assert_index_equal(written.index, index[1:], exact="equiv")
    assert written.fillna("").to_numpy().tolist() == [["two", "2j", "{}", "v"], ["", "3j", "{}", "u"]]


@pytest.mark.parametrize(
    "thing", [np.eye(2), {"a": [1]}, pd.Series([1]), pl.Series([1]), pl.LazyFrame({"a": [1]})]
)
def test_anything_else_is_refused(thing):
    with pytest.raises(InputError, match=type(thing).__name__):
        table_from_frame(thing)


def test_a_source_has_one_identity_and_a_harmless_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Source.parse("./a.csv").identity == Source.parse(tmp_path / "a.csv").identity
    assert Source.parse("secret/\x1b[2Jpříjmení.csv").name == r"\x1b[2Jpříjmení.csv"
    assert Source.parse("C:/a.csv").kind == "file"
    remote = Source.parse("openml:37")
    assert (remote.kind, remote.key, remote.path, remote.identity) == ("openml", "37", None, "openml:37")


def test_a_source_needs_no_pandas():
    code = "import sys, outsift.data.sources.source; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_target_that_two_columns_share_is_refused():
    frame = pd.DataFrame([[1, "u", "v"]], columns=["x", "label", "label"])
    with pytest.raises(InputError, match="Columns 2 and 3"):
        outsift.audit(frame, target="label")
