"""Quotes, separators and the rows around a table."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outsift.config.table import ColumnOptions, ReadOptions
from outsift.data.sources import load_table
from outsift.data.sources.formats.new_cells import NewCell
from outsift.errors import InputError

HEADER = "id,weight,town,label"
ROWS = [f"P{i:03},{50 + i * 1.25},{['Hill', 'Bay', 'Old Ford'][i % 3]},{'ab'[i % 2]}" for i in range(90)]


@pytest.fixture
def read(tmp_path):
    def read(lines, target="label", **options):
        (tmp_path / "t.csv").write_bytes(
            (lines if isinstance(lines, str) else "\n".join(lines) + "\n").encode()
        )
        return load_table(str(tmp_path / "t.csv"), ReadOptions(**options), ColumnOptions(target=target))

    return read


def shown(table):
    return table.original.cells(np.arange(len(table.frame))).to_numpy().tolist()


def with_towns(**towns):
    rows = [row.split(",") for row in ROWS]
    for key, town in towns.items():
        rows[int(key[1:])][2] = town
    return [HEADER, *map(",".join, rows)]


@pytest.mark.parametrize("closing", ["r4", "r5", "r80", None])
@pytest.mark.parametrize("text", ['Pipe 5"', '"Fine, then"'])
def test_a_stray_quote_is_refused_by_its_line(read, closing, text):
    with pytest.raises(InputError, match=r"Line 5 .*quote='none'"):
        read(with_towns(r3='"Big', **({closing: text} if closing else {})))


def test_the_setting_says_what_a_doubtful_quote_is(read):
    lines = with_towns(r3='"Big', r23='5"')
    assert read(lines, quote="none").frame.town[[3, 23]].tolist() == ['"Big', '5"']
    assert len(read(lines, quote='"').frame) == 70


def test_an_apostrophe_is_a_quote_only_if_the_setting_says_so(read):
    towns = {"r1": "'unknown'", "r70": "'t Hart", "r80": "O'Brien'"}
    frame = read(with_towns(**towns, r75='"Bay, East"')).frame
    assert frame.town[[1, 70, 80, 75]].tolist() == [*towns.values(), "Bay, East"]
    with pytest.raises(InputError, match=r"Line 4 .*`quote`"):
        read(with_towns(r2="'Bay, East'"))
    with pytest.raises(InputError, match="quote='single'"):
        read(["'" + line.replace(",", "','") + "'" for line in [HEADER, *ROWS]])
    assert read(with_towns(r2="'Bay, East'"), quote="single").frame.town[2] == "Bay, East"


def test_a_letter_in_a_cell_is_no_stray_quote(read):
    letter = "Dear Ann,\nthanks, and more\nYours,\nBo, in haste"
    for lines in (["text,label", *[f'"{letter}{i}",{i % 2}' for i in range(20)]],
                  ["label,text", *[f'{i % 2},"{letter}{i}"' for i in range(20)]]):  # fmt: skip
        assert read(lines).frame.text.tolist() == [f"{letter}{i}" for i in range(20)]


def test_backslashes_escape_only_where_the_standard_reading_fails(read):
    assert read(with_towns(r70=r'"C:\dir\"')).frame.town[70] == "C:\\dir\\"
    frame = read(with_towns(r70=r'"say \"x\", y"', r71=r'"5\""')).frame
    assert frame.town[[70, 71, 72]].tolist() == ['say "x", y', '5"', "Hill"]


@settings(max_examples=150)
@given(
    st.lists(st.lists(st.text("ab,;\t|'\" \\\n\ré", max_size=6), max_size=2), min_size=2, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_cells_are_what_the_csv_module_wrote(tmp_path, tails, separator, quoting):
    rows = [[str(i), "ab"[i % 2], *tail] for i, tail in enumerate(tails)]
    rows = [[f"x{cell}" if cell.startswith(" ") else cell for cell in row] for row in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["n", "label", "p", "q"], *rows])
    (tmp_path / "t.csv").write_bytes(text.getvalue().encode())
    table = load_table(str(tmp_path / "t.csv"), columns=ColumnOptions(target="label"))
    assert shown(table) == [row + [""] * (4 - len(row)) for row in rows]


@pytest.mark.parametrize("options", [{}, {"separator": "space"}])
@pytest.mark.parametrize(
    ("form", "ford"),
    [
        ("{:<6}{:>7} {:<10}{}", "Ford"),
        ("  {:>5}\t{:>7}\xa0{:>11} {}  ", '"Old Ford"'),
        ("{:<6}{:>6}  {:<10}{}", "Old Ford"),
    ],
)
def test_columns_lined_up_with_spaces(read, tmp_path, form, ford, options):
    lines = [form.format(*line.replace("Old Ford", ford).split(",")) for line in [HEADER, *ROWS]]
    table = read(lines, **options)
    assert shown(table) == [row.replace("Old Ford", ford.strip('"')).split(",") for row in ROWS]
    table.original.write(tmp_path / "out.csv", np.array([0, 2]), {(2, "label"): NewCell(like=1)})
    relabelled = "b".join(lines[3].rsplit("a", 1))
    assert (tmp_path / "out.csv").read_text("utf-8").splitlines() == [*lines[:2], relabelled]


def test_an_empty_cell_shows_between_single_spaces_but_not_between_aligned_ones(read):
    assert shown(read("x y label\n1  a\n2 3 b\n4 5 a\n"))[0] == ["1", "", "a"]
    with pytest.raises(InputError, match=r"Line 3 .* 2 cells"):
        read("x    y  label\n1    2  a\n10      b\n3   44  a\n5    6  b\n")


@pytest.mark.parametrize("size", [1, 3, 30])
@pytest.mark.parametrize("word", ["average", "Total"])
def test_a_class_may_be_named_like_a_total(read, size, word):
    rows = [f"{'poor' if i < 70 else word},{i % 7}.5,{i}" for i in range(70 + size)]
    assert len(read(["label,x,z", *rows]).frame) == 70 + size


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, "P999,-,-,", *ROWS],
        [HEADER, "P999,pending,,", *ROWS],
        [HEADER, ",unknown,,rare", *ROWS],
        [HEADER, ",<0.2,,", *ROWS],
        [HEADER, ",heavy,Bay,", *ROWS],
        [HEADER, *ROWS, ",,Old Ford,"],
        [HEADER, *ROWS, "P999"],
        [HEADER, *ROWS, ",,,a new class"],
        [HEADER, *ROWS, "Total,61.5,,a"],
        [HEADER, "P999,refused,Newtown,maybe", *ROWS],
        [HEADER, *ROWS, "X,,,"],
        [HEADER, *ROWS, ",12 kg,,"],
        [HEADER, *ROWS, ",,,not sure at all"],
        ["name,label", *[f"Ann {'L' * i}ee,{i % 2}" for i in range(90)], "Mary Ann Lee,"],
        ["label,x,z", *[f"kind,{i}.5,{i}" for i in range(90)], "mean,3.5,"],
        ["text,label", *[f"this is text number {i},{i % 2}" for i in range(90)], "Note: still to label,"],
    ],
    ids=range(16),
)
def test_a_row_that_could_be_data_is_data(read, lines):
    assert len(read(lines).frame) == 91


@pytest.mark.parametrize(
    "lines",
    [
        ["Target,label", "Rows,90", HEADER, *ROWS],
        [HEADER, ",kg,,", *ROWS],
        [HEADER, "Code of the patient,Weight in kg,Home town,Outcome", *ROWS],
        [HEADER, *ROWS, "Total,9506.25,,", "Average,105.6,,", "", "Source: the desk"],
        [HEADER, *ROWS[:40], HEADER, *ROWS[40:], "\ufeff" + HEADER],
        [HEADER, ",kg,,", *ROWS[:40], HEADER, ",kg,,", *ROWS[40:]],
    ],
    ids=range(6),
)
@pytest.mark.parametrize("target", ["label", "LABEL", ""])
def test_a_row_that_cannot_be_data_is_left_out_with_a_note(read, lines, target):
    table = read(lines, target)
    assert table.frame.equals(read([HEADER, *ROWS], target).frame)
    assert table.notes


def test_units_may_stand_above_dates(read):
    rows = [f"{i}.5,2024-01-{i + 1:02},{'ab'[i % 2]}" for i in range(20)]
    assert read(["x,day,label", "[kg],(yyyy-mm-dd),", *rows]).frame.equals(read(["x,day,label", *rows]).frame)


def test_a_full_row_of_sums_is_a_total(read):
    rows = [f"{'ab'[i % 2]};{i},5" for i in range(100)]
    assert len(read(["label;x", *rows, "Summe;5.000,0"]).frame) == 100


def test_no_row_of_a_file_without_a_header_is_taken_for_one(read):
    assert len(read(ROWS, "").frame) == 90
    assert len(read([",51.5,,", *ROWS], "", header_row="none").frame) == 91
    assert len(read([row.split(",", 2)[2] for row in ROWS], "").frame) == 90
    with pytest.raises(InputError, match="no column 'b'"):
        read([HEADER, *ROWS], "b")
    with pytest.raises(InputError, match=r"Row 6 .* look like data"):
        read([*ROWS[:5], HEADER, *ROWS[5:]])


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        (["id,Weight,,label", ",before,after,"], ["Weight before", "Weight after"]),
        ([",Before,After,", "id,kg,kg,label"], ["Before kg", "After kg"]),
    ],
)
def test_a_header_of_two_rows_tells_columns_apart(read, heading, names):
    frame = read([*heading, *[f"P{i},{i}.5,{i}.25,{'ab'[i % 2]}" for i in range(20)]]).frame
    assert (list(frame), len(frame)) == (["id", *names, "label"], 20)


def test_two_columns_with_the_targets_name_are_refused(read):
    with pytest.raises(InputError, match="Columns 3 and 4 are both named 'label'"):
        read(["id,weight,label ,label", *ROWS])
    assert list(read(["id,x,x,label", *ROWS]).frame) == ["id", "x", "x_2", "label"]


@pytest.mark.parametrize(
    ("above", "below"),
    [
        (["```csv"], ["```"]),
        (["Here are id, weight, town, label:", "", "```"], ["```", "", "Ask again, if, you, like."]),
    ],
)
def test_a_table_is_read_from_between_markdowns_fences(read, above, below):
    table = read([*above, HEADER, *ROWS, *below])
    assert table.frame.equals(read([HEADER, *ROWS]).frame)
    assert "fences" in table.notes[0]


def test_fences_within_a_cell_are_text_and_two_blocks_are_refused(read):
    code = "see\n```py\nx = 1\n```\nabove"
    assert read(with_towns(r3=f'"{code}"')).frame.town[3] == code
    with pytest.raises(InputError, match="lines 1 to 93, and from 94"):
        read(["```", HEADER, *ROWS, "```"] * 2)


@pytest.mark.parametrize("mark", ";,|")
def test_a_mark_within_quotes_does_not_separate_columns_that_are_lined_up(read, mark):
    lines = ["id  note    label", *(f'{i}   "a{mark} {i}"  {"xy"[i % 2]}' for i in range(4))]
    assert shown(read(lines, "")) == [[str(i), f"a{mark} {i}", "xy"[i % 2]] for i in range(4)]
