"""Cleaned plus removed is the input, as other libraries write and read it."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from outsift.config.table import ColumnOptions
from outsift.data.sources import load_table
from outsift.data.sources.formats.new_cells import NewCell
from tests.data.sheets import SUFFIXES, save_sheet

arff = pytest.importorskip("arff")
NAMES = ["key", "size", "note", "label"]
AWKWARD = ["007", "=1+1", "<script>", "NA", "a,b;c", 'say "x"', "it's", "two\nlines", " é ", "1.50", "50%"]
AWKWARD += ["Total", "average", "note", "<r>x</r>", "\\", "1,2,3,4\nend"]
rows = st.lists(
    st.tuples(
        st.integers(-(10**9), 10**9),
        st.integers(-(10**6), 10**6).map(lambda number: number / 16 + 1 / 32),
        st.sampled_from(AWKWARD) | st.text("ab,;'\" é0", min_size=1).filter(str.strip),
        st.sampled_from(["yes", "No ", "None"]),
    ).map(list),
    min_size=4,
    max_size=12,
)


def store(path, table):
    frame = pd.DataFrame(table, columns=NAMES)
    if path.suffix in SUFFIXES:
        save_sheet(path, [NAMES, *table])
    elif path.suffix == ".json":
        frame.to_json(path, orient="records", indent=len(table) % 3, force_ascii=False)
    elif path.suffix == ".data":
        quoted = [[*row[:2], *('"' + cell.replace('"', '""') + '"' for cell in row[2:])] for row in table]
        path.write_text(
            "".join("{:>12} {:>14}  {:<15} {}\n".format(*row) for row in [NAMES, *quoted]), "utf-8"
        )
    elif path.suffix == ".parquet":
        frame.to_parquet(path)
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(dict(zip(NAMES, row, strict=True))) + "\n" for row in table))
    elif path.suffix == ".arff":
        attributes = list(zip(NAMES, ["REAL", "REAL", "STRING", ["yes", "No ", "None"]], strict=True))
        path.write_text(arff.dumps({"relation": "t", "attributes": attributes, "data": table}), "utf-8")
    else:
        frame.to_csv(path, index=False, sep="\t" if ".tsv" in path.name else ",")


def fetch(path):
    if path.suffix == ".xlsx":
        return [list(row) for row in openpyxl.load_workbook(path, data_only=True).active.values][1:]
    if path.suffix == ".parquet":
        return pd.read_parquet(path).to_numpy().tolist()
    if path.suffix == ".json":
        return [list(row.values()) for row in json.loads(path.read_bytes())]
    if path.suffix == ".jsonl":
        return [list(json.loads(line).values()) for line in path.read_text().splitlines()]
    if path.suffix == ".arff":
        return arff.loads(path.read_text("utf-8"))["data"]
    separator = "\t" if ".tsv" in path.name else r"\s+" if path.suffix == ".data" else ","
    return pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False).to_numpy().tolist()


@pytest.mark.parametrize(
    "suffix",
    [
        ".csv",
        ".tsv",
        ".csv.gz",
        ".tsv.bz2",
        ".csv.xz",
        ".csv.zip",
        ".data",
        *SUFFIXES,
        ".parquet",
        ".json",
        ".jsonl",
        ".arff",
    ],
)
@settings(max_examples=15, phases=[Phase.generate])
@given(table=rows, seed=st.integers(0, 99))
def test_the_parts_are_the_input_but_for_the_changes(tmp_path, suffix, table, seed):
    store(tmp_path / f"in{suffix}", table)
    expected = [list(row) for row in table] if suffix in SUFFIXES else fetch(tmp_path / f"in{suffix}")
    original = load_table(str(tmp_path / f"in{suffix}"), columns=ColumnOptions(target="label")).original
    suffix = ".xlsx" if suffix in SUFFIXES else suffix
    assert original.suffix == suffix
    assert original.cells(np.arange(len(table))).note.tolist() == [row[2] for row in table]
    size, note = table[-1][1:3]
    changes = {
        (1, "label"): NewCell(like=2),
        (1, "note"): NewCell(note),
        (0, "size"): NewCell(str(size), size),
    }
    expected[1][3], expected[1][2], expected[0][1] = expected[2][3], expected[-1][2], expected[-1][1]
    removed = np.random.default_rng(seed).random(len(table)) < 0.3
    for part in (np.flatnonzero(removed), np.flatnonzero(~removed)):
        original.write(tmp_path / f"out{suffix}", part, changes)
        assert fetch(tmp_path / f"out{suffix}") == [expected[row] for row in part]
