import gzip
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from outsift.config.table import ColumnOptions, ReadOptions
from outsift.data import limits
from outsift.data.columns.roles import infer_dataset
from outsift.data.sources import load_table
from outsift.data.sources.formats.new_cells import NewCell
from outsift.errors import InputError

HEADER = "size,seen,town,label\n"
BODY = "1234.5,2024-01-13,Hill,a\n-2.25,2024-02-01,Bay,b\n,2024-03-02,Hill,a\n4.0,2024-04-03,Bay,b\n"
CLEAN = HEADER + BODY
EXPECTED = pd.DataFrame(
    {
        "size": [1234.5, -2.25, np.nan, 4.0],
        "seen": pd.to_datetime(["2024-01-13", "2024-02-01", "2024-03-02", "2024-04-03"]),
        "town": ["Hill", "Bay"] * 2,
        "label": ["a", "b"] * 2,
    }
)
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "sep line": "sep=|\n" + CLEAN.replace(",", "|"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Visits in 2024\n\nExported by,desk\n" + CLEAN,
    "group names": "Measures,,Other,\n" + CLEAN,
    "units": HEADER + "kg,,,\n" + BODY,
    "total": CLEAN + "\nTotal,,,\nSource: the desk\n",
    "spaces": CLEAN.replace(",", ", ").replace("Hill", '"Hill"'),
    "spelt numbers": CLEAN.replace("1234", '"1,234').replace(".5", '.5"').replace("-2.25", "(2.25)"),
    "gap word": CLEAN.replace("\n,", "\n#N/A,"),
    "day first": EXPECTED.to_csv(index=False, date_format="%d/%m/%y", lineterminator="\n"),
}


def load(tmp_path, content, name="t.csv", target="", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load_table(str(tmp_path / name), ReadOptions(**options), ColumnOptions(target=target))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_form_reads_as_the_clean_file_and_is_written_back_byte_for_byte(tmp_path, form, encoding):
    table = load(tmp_path, FORMS[form].encode(encoding))
    pd.testing.assert_frame_equal(table.frame, EXPECTED, check_dtype=False)
    table.original.write(tmp_path / "out.csv", np.arange(4))
    assert (tmp_path / "out.csv").read_bytes() == FORMS[form].encode(encoding)


def test_blank_rows_short_rows_stray_quotes_and_nul(tmp_path):
    table = load(
        tmp_path, 'x,label,note\n1,a,5" pipe\n,,\n \n2,b\n3,a,"two\nlines"\n4,b,x\0\n', separator=","
    )
    assert table.frame.note.fillna("-").tolist() == ['5" pipe', "-", "two\nlines", "x\0"]


def test_look_alikes_of_separators_and_units_are_data(tmp_path):
    tags = "tags,label\n" + "".join(f"a|b|c{i % 3}|d,{i % 2}\n" for i in range(30))
    assert load(tmp_path, tags, target="label").frame.shape == (30, 2)
    assert len(load(tmp_path, "x,label\nn/a,rare\n1,p\n2,q\n3,p\n4,q\n").frame) == 5
    wide = pd.DataFrame(np.full((3, 3000), 0.5)).add_prefix("c").to_csv(index=False, sep=";", decimal=",")
    assert load(tmp_path, "A title\n\n" + wide).frame.sum().sum() == 4500


def test_a_code_page_is_named_and_kept(tmp_path):
    data = CLEAN.replace("Hill", "Müller").encode("cp1252")
    table = load(tmp_path, data)
    table.original.write(tmp_path / "out.csv", np.arange(4))
    assert (table.frame.town[0], (tmp_path / "out.csv").read_bytes()) == ("Müller", data)
    assert "`encoding`" in table.notes[0]


def test_a_file_without_a_header_keeps_its_first_row(tmp_path):
    assert load(tmp_path, "5.1,3,a\n4.9,2,b\n4.7,1,a\n").frame.column_1.tolist() == [5.1, 4.9, 4.7]
    assert list(load(tmp_path, "0,1,2\n4.9,2,0\n4.7,1,1\n").frame) == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("cell", "flag", "option", "value"),
    [
        ("01/02/2024", "date_order=", {"date_order": "day-first"}, pd.Timestamp("2024-02-01")),
        ("01/02/2024", "date_order=", {"date_order": "month-first"}, pd.Timestamp("2024-01-02")),
        ("1,234", "decimal=", {"decimal": "comma"}, 1.234),
        ("1.234", "decimal=", {"decimal": "comma"}, 1234),
    ],
)
def test_an_ambiguous_cell_names_the_option_that_settles_it(tmp_path, cell, flag, option, value):
    text = f"x;n;label\n{cell};1;a\n{cell};2;b\n"
    with pytest.raises(InputError, match=f"'x', '{cell}'.*{flag}"):
        load(tmp_path, text)
    assert load(tmp_path, text, **option).frame.x[0] == value


@pytest.mark.parametrize(
    "labels",
    [["Mild", "NA", "None"], ["7", "007"], ["false", "true"], ["+", "-"], ["-1", "+1"], ["1.0", "2.50"]],
)
def test_labels_and_ids_keep_their_text(tmp_path, labels):
    rows = "".join(f"{i:03},{i / 7},{labels[i % len(labels)]}\n" for i in range(12))
    dataset = infer_dataset(load(tmp_path, "id,x,y\n" + rows, target="y").frame, ColumnOptions(target="y"))
    assert (list(dataset.classes), dataset.ids[7]) == (labels, "007")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "empty"),
        ("t.csv", HEADER, "no rows"),
        ("t.csv", CLEAN + "1,2024-01-01,Hill,East,a\n", "Line 6 .* 5 cells"),
        ("t.csv", CLEAN.replace("label", "lable"), "Did you mean 'lable'"),
        ("t.csv.gz", CLEAN, "Cannot unpack"),
        ("t.doc", CLEAN, "its ending"),
        ("t.xlsx", CLEAN, "as a workbook"),
        ("t.parquet", CLEAN, "as Parquet"),
        ("t.jsonl", '{"label": 1}\n[2]\n', "Line 2"),
        ("t.arff", "@attribute label {a}\n@data\na\nb\n", "Line 4 .*'b'"),
        ("t.arff", "@attribute label real\n@data\n1\nb\n", "Line 4 .*'b'"),
        ("t.arff", "@attribute label relational\n@data\n", "relational"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, content, name, "label")


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS", "MAX_BYTES"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1000 if limit == "MAX_BYTES" else 3)
    with pytest.raises(InputError, match="limit"):
        load(tmp_path, gzip.compress((HEADER + BODY * 100).encode()), "t.csv.gz")


def test_a_zip_must_hold_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("a.csv", CLEAN)
        archive.writestr("b.csv", CLEAN)
    with pytest.raises(InputError, match=r"'a\.csv', 'b\.csv'"):
        load_table(str(tmp_path / "t.zip"))


def test_sheets(tmp_path):
    book, path = openpyxl.Workbook(), str(tmp_path / "t.xlsx")
    book.active.append(["Read me"])
    for name in ("old", "new"):
        sheet = book.create_sheet(name)
        for row in ([None, "A title"], [], [None, "x", name], [None, 1, "a"], [None, 2.5, "b"]):
            sheet.append(row)
    book.save(path)
    with pytest.raises(InputError, match=r"'old', 'new'.*`sheet`"):
        load_table(path)
    assert load_table(path, ReadOptions(sheet="new")).frame.to_dict("list") == {
        "x": [1, 2.5],
        "new": ["a", "b"],
    }
    assert list(load_table(path, columns=ColumnOptions(target="old")).frame) == ["x", "old"]
    book["new"]["XFD1000000"] = 1
    book.save(path)
    with pytest.raises(InputError, match="limit"):
        load_table(path)


def test_arff_forms(tmp_path):
    text = """% a comment
@RELATION t
@attribute 'a b' integer [1,10]
@attribute seen DATE "yyyy-MM-dd HH:mm Z"
@attribute note string
@attribute class {z, 'y, y', unused}
@data
1, "2020-01-31 12:00 +0100", 'it\\'s', 'y, y' % why
{2 '?'}
?,?,?,z,{2}
"""
    table = load(tmp_path, text, "t.arff")
    assert list(table.frame[table.default_target].cat.categories) == ["z", "y, y", "unused"]
    assert table.frame.astype("str").fillna("").to_numpy().tolist() == [
        ["1.0", "2020-01-31 11:00:00", "it's", "y, y"],
        ["0.0", "", "?", "z"],
        ["", "", "", "z"],
    ]
    table.original.write(
        tmp_path / "out.arff", np.arange(3), {(row, "class"): NewCell(like=0) for row in (1, 2)}
    )
    assert (tmp_path / "out.arff").read_text().endswith("{2 '?',3 'y, y'}\n?,?,?,'y, y',{2}\n")


@pytest.mark.parametrize("name", ["quoted_anneal_many_missing", "sparse_australian", "string_titanic"])
def test_arff_agrees_with_liac_arff(shared, name):
    path = shared / f"data/arff_forms/{name}.arff"
    frame = load_table(str(path)).frame.astype(object)
    expected = pytest.importorskip("arff").loads(path.read_text())["data"]
    assert frame.where(frame.notna(), None).to_numpy().tolist() == expected


def test_bundled_tables_have_class_names():
    table = load_table("sklearn:iris")
    assert table.frame[table.default_target].value_counts()["setosa"] == 50
    assert table.original.cells(np.array([0])).iloc[0].tolist() == ["5.1", "3.5", "1.4", "0.2", "setosa"]
    with pytest.raises(InputError, match="'wine'"):
        load_table("sklearn:diabetes")


def test_a_csv_is_read_without_the_libraries_of_other_sources(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN)
    code = "import sys; from outsift.data.sources import load_table; load_table('t.csv'); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    loaded = set(done.stdout.split())
    others = {"pyarrow.parquet", "pyarrow.json", "python_calamine", "xlrd", "sqlalchemy", "openml", "yaml"}
    assert "pyarrow.csv" in loaded and not loaded & (others | {"sklearn", "scipy.stats"})
