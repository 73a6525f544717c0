"""What is typed for a cell, as each format stores it."""

import datetime as dt

import numpy as np
import openpyxl
import pandas as pd
import pytest

from outsift.errors import InputError
from outsift.review.typed_values import TypedValues
from tests.review.sheets import given_to

ARFF = "@relation t\n@attribute a {x,'y z'}\n@attribute b date yyyy/MM/dd\n@attribute label {no,yes}\n@data\n"


def stored(source, column, value):
    """The source, with its first row's cell changed."""
    given, out = given_to(source, use=column), source.with_stem("out")
    cell = TypedValues(given.table, given.dataset).cell(column, value)
    given.table.original.write(out, np.arange(len(given.table.frame)), {(0, column): cell})
    return out


def text_file(folder, name, top, line):
    """`line` has a place for a number from 10, and one for the label."""
    lines = [line.format(10 + i % 18, ("no", "yes")[i % 2]) for i in range(30)]
    (folder / name).write_text(top + "\n".join(lines) + "\n", "cp1252")
    return folder / name


@pytest.mark.parametrize(
    ("name", "top", "line", "column", "value", "expected"),
    [
        ("t.csv", "a;b;label\n", "{0},5;{0};{1}", "b", "2.5", "10,5;2,5;no"),
        ("t.csv", "a,b,label\n", "{0}.5,{0},{1}", "a", "1,250", "1250,10,no"),
        ("t.csv", "a,b,label\n", '"${0}.50",{0},{1}', "a", 7.2, '"$7.20",10,no'),
        ("t.csv", "a, b, label\n", "{0}, {0}.03.2024, {1}", "b", dt.date(2025, 1, 2), "10, 02.01.2025, no"),
        ("t.csv", "a,b,label\n", "{0}, x,{1}", "b", "x", "10,x,no"),
        ("t.csv", "a,b,label\n", "<{0},{0},{1}", "a", 5, "5,10,no"),
        ("t.data", "a  b  label\n", "{0}  {0}.5  {1}", "a", None, "?  10.5  no"),
        (
            "t.jsonl",
            "",
            '{{"a": {0},  "b": "{0}", "label": "{1}"}}',
            "a",
            "3",
            '{"a": 3,  "b": "10", "label": "no"}',
        ),
        (
            "t.jsonl",
            "",
            '{{"a": {0},  "b": "{0}", "label": "{1}"}}',
            "b",
            3,
            '{"a": 10,  "b": "3", "label": "no"}',
        ),
        ("t.arff", ARFF, "x,2024/03/{0},{1} % note", "a", "y z", "'y z',2024/03/10,no % note"),
        ("t.arff", ARFF, "{{1 2024/03/{0}, 2 {1}}}", "b", "2025-01-02", "{1 '2025/01/02',2 no}"),
    ],
)
def test_a_value_is_written_as_the_column_has_its_own(tmp_path, name, top, line, column, value, expected):
    source = text_file(tmp_path, name, top, line)
    lines = source.read_text().splitlines()
    lines[top.count("\n")] = expected
    assert stored(source, column, value).read_text().splitlines() == lines


@pytest.mark.parametrize(
    ("name", "top", "line", "value", "words"),
    [
        ("t.csv", "a,b,label\n", "{0},{0}.5,{1}", "12 kg", "it holds numbers, such as 10"),
        ("t.csv", "a,b,label\n", "{0},{0}.5,{1}", float("inf"), "it holds numbers"),
        ("t.csv", "a,b,label\n", "2024-03-{0},{0},{1}", "2024-02-30", "it holds dates"),
        ("t.csv", "a,b,label\n", "café à côté,{0},{1}", "東京", "lacks one of those letters"),
        ("t.csv", "a,b,label\n", "x,{0},{1}", "a\0b", "cannot be printed"),
        ("t.jsonl", "", '{{"a": true, "b": {0}, "label": "{1}"}}', "yes", "true or false"),
        ("t.arff", ARFF, "x,2024/03/{0},{1}", "w", "declared values are 'x', 'y z'"),
    ],
)
def test_what_a_column_cannot_hold_is_refused(tmp_path, name, top, line, value, words):
    given = given_to(text_file(tmp_path, name, top, line))
    with pytest.raises(InputError, match=f"The column 'a' cannot hold .*{words}"):
        TypedValues(given.table, given.dataset).cell("a", value)


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        ("A", "1,5", (1.5, "n", "0.00")),
        ("B", "2 Jan 2025", (dt.datetime(2025, 1, 2), "d", "dd.mm.yyyy")),
        ("C", "=1+1", ("=1+1", "s", "General")),
        ("C", "12", ("12", "s", "General")),
    ],
)
def test_a_workbooks_empty_cell_takes_its_columns_type_and_format(tmp_path, column, value, expected):
    book = openpyxl.Workbook()
    book.active.append([*"ABC", "label"])
    book.active.append([None, None, None, "no"])
    for i, day in enumerate(pd.date_range("2024-01-01", periods=29), 3):
        book.active.append([i / 4, day, "xyz"[i % 3], ("no", "yes")[i % 2]])
        book.active[f"A{i}"].number_format, book.active[f"B{i}"].number_format = "0.00", "dd.mm.yyyy"
    book.save(tmp_path / "t.xlsx")
    cell = openpyxl.load_workbook(stored(tmp_path / "t.xlsx", column, value)).active[f"{column}2"]
    assert (cell.value, cell.data_type, cell.number_format) == expected
