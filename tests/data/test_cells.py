"""What cells mean: kinds, conventions and bad cells, from a file and from a DataFrame alike."""

import datetime as dt
import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import outsift
from outsift.data.encoding import FeatureMatrix
from outsift.data.sources import load_table
from outsift.errors import InputError
from tests.tables import blobs
from tests.typed_cells import STYLES, N, column, day, from_file, from_frame, table, tables, unreadable


def numbers(dataset, name="x"):
    """Times are in days."""
    assert dataset.features[name].dtype.kind in "iufmM"
    return FeatureMatrix.of(dataset.features[[name]]).values[:, 0]


both_ways = pytest.mark.parametrize("read", [from_frame, from_file])


BAD = ["unknown", "see note", "12..5", "2024-02-30", "31/31/2024", "7:75", "1o2", "=A1", "12 lb"]


@both_ways
@pytest.mark.parametrize("style", STYLES)
def test_a_measurement_as_people_type_it_is_a_feature_with_its_value(read, style):
    cells, values = column(style)
    dataset = read(table(x=cells))
    assert_allclose(numbers(dataset), values)
    assert not unreadable(table(x=cells), dataset)


@given(tables, st.sampled_from(",;\t"), st.lists(st.sampled_from([*BAD, "", "NA", "-"]), max_size=3))
def test_a_file_and_its_text_as_a_frame_give_the_same_features(drawn, sep, cells):
    styles, seed, mark = drawn
    frame = table(**{style: column(style, seed, mark)[0] for style in styles})
    frame.iloc[5 : 5 + len(cells), 0] = cells
    by_file, by_frame = from_file(frame, sep), from_frame(frame)
    assert_frame_equal(by_file.features, by_frame.features)
    assert by_file.columns == by_frame.columns


@both_ways
@given(tables, st.integers(1, N - 1), st.sampled_from(BAD))
def test_one_bad_cell_is_flagged_and_changes_no_other_value(read, drawn, row, bad):
    styles, seed, mark = drawn
    cells = {style: column(style, seed, mark) for style in styles}
    frame = table(**{style: own[0] for style, own in cells.items()})
    frame.iloc[row, 0] = bad
    dataset = read(frame)
    for style, (_, values) in cells.items():
        is_bad = (np.arange(N) == row) & (style == styles[0])
        assert_allclose(numbers(dataset, style), np.where(is_bad, np.nan, values))
    reasons = unreadable(frame, dataset)
    assert list(reasons) == [row]
    assert f"{styles[0]} is {bad!r}" in reasons[row]


THOUSANDS = [f"{1 + k % 7}.{101 + 13 * k}" for k in range(N)]
FIRSTS = [f"{1 + k % 12:02}/{1 + k // 12:02}/2024" for k in range(N)]


@both_ways
@pytest.mark.parametrize("form", ["{}", "{} €", "<{}"])
@pytest.mark.parametrize("witness", ["{},5", "{},5 kg", None])
def test_the_decimal_mark_holds_for_every_column(read, form, witness):
    frame = table(x=[form.format(cell) for cell in THOUSANDS])
    if witness:
        frame["other"] = [witness.format(k) for k in range(N)]
    dataset = read(frame, decimal="auto" if witness else "comma")
    assert numbers(dataset)[:2].tolist() == [1101, 2114]


@both_ways
@pytest.mark.parametrize("bad", [[], ["soon"]])
def test_dates_that_read_in_two_ways_are_refused_until_something_tells(read, bad):
    frame = table(x=FIRSTS[: N - len(bad)] + bad)
    with pytest.raises(InputError, match=r"'02/01/2024' \(data row 2\) may be 2 January .* date_order="):
        read(frame)
    assert read(frame, date_order="month-first").features.x[1] == pd.Timestamp("2024-02-01")
    assert read(frame.assign(other=column("slashes")[0])).features.x[1] == pd.Timestamp("2024-01-02")
    assert "x" not in read(frame, ignore=["x"]).features


@pytest.mark.parametrize("form", ["{}", "{} kg"])
def test_a_semicolon_file_has_no_standard_mark_with_or_without_a_unit(form):
    frame = table(x=[form.format(cell) for cell in THOUSANDS])
    with pytest.raises(InputError, match=r"may be 1\.101 or 1101.*decimal="):
        from_file(frame)
    assert numbers(from_file(frame, ","))[0] == numbers(from_frame(frame))[0] == 1.101


@both_ways
def test_a_stray_comma_does_not_multiply_its_column_by_a_thousand(read):
    frame = table(x=[*THOUSANDS[:-1], "2,5"])
    dataset = from_frame(frame) if read is from_frame else from_file(frame, ",")
    assert (numbers(dataset)[0], list(unreadable(frame, dataset))) == (1.101, [N - 1])


@both_ways
def test_a_column_that_rules_the_convention_out_has_its_own(read):
    mixed = [f"{k}{'.,'[k % 2]}5" for k in range(N)]
    dataset = read(table(x=THOUSANDS, gps=[f"{k / 8}" for k in range(N)], mixed=mixed), decimal="comma")
    assert dataset.features.loc[9, ["x", "gps", "mixed"]].tolist() == [3218, 1.125, 9.5]


def test_a_float_beside_text_keeps_its_value_under_decimal_commas():
    cells = pd.Series([*map(float, THOUSANDS[:-1]), "unknown"], dtype=object)
    assert numbers(from_frame(table(x=THOUSANDS).assign(x=cells), decimal="comma"))[0] == 1.101


@both_ways
def test_a_bad_cell_beside_a_common_placeholder_is_the_only_one_flagged(read):
    cells = ["pending" if k % 4 == 0 else f"{k / 2}" for k in range(N)]
    cells[7] = "3..5"
    frame = table(x=cells)
    assert unreadable(frame, read(frame)) == {
        7: f"x is '3..5', where {N * 3 // 4 - 1} other rows have numbers."
    }


@both_ways
@pytest.mark.parametrize(
    "levels",
    [
        ["<=50K", ">50K"],
        ["1st", "2nd", "3rd"],
        ["2", "4", "more"],
        ["18-29", "30-44", "> 60"],
        ["01", "02", "10"],
        ["0"] * 29 + ["a"],
        [f"{row}{seat}" for row in range(10, 25) for seat in "AB"],
    ],
)
def test_codes_and_bands_stay_categories(read, levels):
    features = read(table(x=np.resize(levels, N)), use=["x"]).features
    assert sorted(features.x.cat.categories) == sorted(set(levels))


@both_ways
@pytest.mark.parametrize(
    ("form", "role"),
    [("{} g", "feature"), ("{}k", "feature"), ("INV {}", "id"), ("{:06}", "id"), ("C{}", "id")],
)
def test_a_measurement_that_counts_up_is_no_id(read, form, role):
    assert read(table(x=[form.format(k) for k in range(100, 100 + N)])).columns["x"].role == role


def test_a_signed_key_keeps_every_digit_and_a_name_can_make_an_id():
    dataset = from_file(table(x=[f"+{10**17 + k % 7}" for k in range(N)], id=[f"{k}a" for k in range(N)]))
    assert (dataset.features.x[1], dataset.columns["id"].role) == (10**17 + 1, "id")


def test_an_offset_holds_for_its_own_cell_alone():
    cells = ["2024-03-01T12:00+02:00", "2024-03-01 12:00", "9999-12-31", "1 Mar 2024 1:00 PM"]
    expected = ["2024-03-01 10:00:00", "2024-03-01 12:00:00", "9999-12-31 00:00:00", "2024-03-01 13:00:00"]
    assert from_frame(table(x=cells)).features.x.map(str).tolist() == expected


def test_a_bad_cell_of_the_time_column_is_flagged():
    cells, days = column("iso")
    dataset = from_file(frame := table(x=["2023-02-29", *cells[1:]]), time="x")
    assert (list(unreadable(frame, dataset)), dataset.times[1:].tolist()) == ([0], list(days[1:]))


def test_censored_values_still_tell_the_classes_apart():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    level, limit = np.exp(rng.normal(2.5 * y - 1, 0.5)), rng.choice([0.2, 0.22, 0.25, 0.28, 0.3], 400)
    cells = [f"<{low}" if own < low else f"{own:.4f}" for own, low in zip(level, limit, strict=True)]
    frame = pd.DataFrame({"level": cells, "noise": rng.normal(size=400), "label": y ^ (np.arange(400) < 10)})
    assert (outsift.find_outliers(frame, "label")["kind"][:10] == "wrong_label").sum() >= 8


def test_every_arrow_type_reads_in_a_frame_as_in_a_parquet_file(tmp_path):
    frame, _ = blobs()
    small = [None, *np.random.default_rng(0).integers(0, 20, len(frame) - 1).tolist()]

    def of(make, kind=None):
        return pa.array([None if k is None else make(k) for k in small], kind)

    nested = {"list": of(lambda k: [k]), "struct": of(lambda k: {"a": k}), "bytes": of(bytes)}
    nested["map"] = of(lambda k: [("a", k)], pa.map_(pa.string(), pa.int8()))
    columns = {
        **{str(kind): of(int, kind) for kind in (pa.int8(), pa.uint64(), pa.float32())},
        **{str(kind): of(day, kind) for kind in (pa.date32(), pa.date64())},
        **{str(kind): of("{} kg".format, kind) for kind in (pa.string(), pa.string_view())},
        "huge": of(lambda k: 2**63 + 4096 * k, pa.uint64()),
        "half": of(float).cast(pa.float16()),
        "decimal": of(lambda k: decimal.Decimal(k) / 4),
        "stamp": of(lambda k: dt.datetime(2024, 1, 1, k), pa.timestamp("ms", "Europe/Prague")),
        "time": of(dt.time),
        "duration": of(dt.timedelta),
        "bool": of(lambda k: k > 9),
        "levels": of("v{}".format).dictionary_encode(),
        "label": pa.array(frame["label"].tolist()).dictionary_encode(),
    }
    arrow = pa.table(columns | nested)
    pq.write_table(arrow, tmp_path / "t.parquet")
    backed = arrow.to_pandas(types_mapper=pd.ArrowDtype)
    by_frame, by_file = from_frame(backed), from_frame(load_table(str(tmp_path / "t.parquet")).frame)
    assert list(by_frame.features) == list(by_file.features) == list(columns)[:-1]
    assert_allclose(*(FeatureMatrix.of(own.features).values for own in (by_frame, by_file)))
    assert [name for name, own in by_frame.features.items() if own.dtype == "category"] == ["bool", "levels"]
    assert {by_frame.columns[name].why for name in nested} == {"lists, records or bytes"}
    assert len(outsift.find_outliers(backed, "label")) == len(frame)
