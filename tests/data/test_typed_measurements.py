"""Thousands, periods and units, which must read alike in every format and never name rows."""

import datetime as dt
import email.utils

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from outsift.config import CleanConfig
from outsift.data.columns.roles import infer_dataset
from outsift.data.columns.spec import ColumnSpec
from outsift.data.encoding import FeatureMatrix
from outsift.data.sources import load_table
from outsift.data.sources.frames import table_from_frame
from outsift.errors import InputError
from tests.data.sheets import SUFFIXES, save_sheet
from tests.typed_cells import DAY, N, commas, day, from_file, from_frame, table

AMOUNTS = [137 + 113 * k for k in range(N)]
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
}
FRAMES = {"pandas": lambda frame: frame, "polars": pl.from_pandas, "arrow": pa.table}
FORMATS = [*WRITERS, *FRAMES]


def read(frame, form, folder, **options):
    config = CleanConfig(source="-", target="label", **options)
    if form in FRAMES:
        return infer_dataset(table_from_frame(FRAMES[form](frame)).frame, config)
    WRITERS[form](frame, path := folder / f"t.{form}")
    return infer_dataset(load_table(str(path), config).frame, config)


def numbers(features):
    assert features.x.dtype.kind in "iufmM"
    return FeatureMatrix.of(features[["x"]]).values[:, 0]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("unit", "amounts", "beside_points"),
    [
        (" €", AMOUNTS, False),
        (" €", AMOUNTS, True),
        (" €", [*range(1, N), 6987], True),
        (" €", [1000 + own for own in AMOUNTS], False),
        (" km", AMOUNTS, False),
        ("", AMOUNTS, True),
    ],
)
def test_dots_between_thousands_are_never_taken_for_decimals(tmp_path, form, unit, amounts, beside_points):
    frame = table(x=[commas(f"{own:,}") + unit for own in amounts])
    if beside_points:
        frame["width"] = [f"{k / 4}" for k in range(N)]
    with pytest.raises(InputError, match=r"In column 'x', .* may be \d\.\d+ or \d{4}.*decimal="):
        read(frame, form, tmp_path)
    features = read(frame, form, tmp_path, decimal="comma", use=["x"]).features
    assert features.x.tolist() == amounts
    assert not beside_points or features.width[1] == 0.25


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("cells", "last"),
    [
        ([*(f"{7 * k}" for k in range(N - 1)), ">1,000"], 1000),
        ([f"{own:,}" for own in AMOUNTS], AMOUNTS[-1]),
        ([f"${1000 + own:,}" for own in AMOUNTS], 1000 + AMOUNTS[-1]),
        ([*(f"{150 + 3 * k}" for k in range(N - 1)), "246.264"], 246.264),
        (["0", "-999", *(f"{1.101 + k / 50:.3f}" for k in range(N - 2))], 2.241),
    ],
)
def test_what_suits_decimal_points_is_read_without_a_question(tmp_path, form, cells, last):
    assert read(table(x=cells), form, tmp_path, use=["x"]).features.x.iloc[-1] == last


@pytest.mark.parametrize("form", FORMATS[1:])
def test_a_comma_before_three_digits_is_in_doubt_in_frames_as_in_typed_files(tmp_path, form):
    cells = [f"1,{101 + k} kg" if k % 3 else f"{300 + k} g" for k in range(N)]
    with pytest.raises(InputError, match=r"may be 1102 or 1\.102"):
        read(table(x=cells), form, tmp_path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_sheets_float_beside_text_keeps_its_value_under_decimal_commas(tmp_path, suffix):
    floats = [round(1.234 + k / 100, 3) for k in range(N - 1)]
    rows = [[own, f"{k},5", "ab"[k % 2]] for k, own in enumerate([*floats, "unknown"])]
    path = save_sheet(tmp_path / f"t{suffix}", [["x", "width", "label"], *rows])
    features = from_frame(load_table(path).frame).features
    assert (features.x[:-1].tolist(), features.width[1]) == (floats, 1.5)


def since_1970(*parts):
    return (dt.date(*parts) - dt.date(1970, 1, 1)).days


def stamp(k, hours):
    return dt.datetime.combine(day(k), dt.time(10), dt.timezone(dt.timedelta(hours=hours)))


# From a row's number: the cell, and its value in days or in the commonest unit.
TYPED = {
    "Apr-19": lambda k: (f"{dt.date(1970 + k, 1 + k % 12, 1):%b-%y}", since_1970(1970 + k, 1 + k % 12, 1)),
    "2012Q4": lambda k: (f"{2000 + k // 4}Q{1 + k % 4}", since_1970(2000 + k // 4, 1 + k % 4 * 3, 1)),
    "Q4 2012": lambda k: (f"Q{1 + k % 4} {2000 + k // 4}", since_1970(2000 + k // 4, 1 + k % 4 * 3, 1)),
    "2021-W02": lambda k: (f"{day(7 * k):%G-W%V}", 19_000 + 7 * k - day(0).weekday()),
    "5h 51m": lambda k: (f"{k // 7}h {k}m".removeprefix("0h "), (k // 7 * 60 + k) / 1440),
    "2 days, 3 sec": lambda k: (f"{k} days, {k % 9} sec", k + k % 9 / DAY),
    "RFC 822": lambda k: (email.utils.format_datetime(stamp(k, k % 3)), 19_000 + k + (10 - k % 3) / 24),
    "GMT": lambda k: (email.utils.format_datetime(stamp(k, 0), usegmt=True), 19_000 + k + 10 / 24),
    "EST": lambda k: (f"{day(k):%a, %d %b %Y} 10:00:00 EST", 19_000 + k + 15 / 24),
    "MB": lambda k: (f"{100 + k} MB", 100 + k),
    "MB and KB": lambda k: (f"{k} MB", k) if k % 3 else (f"{k} KB", k / 1000),
    "kg and g": lambda k: (f"{k / 2}kg", k / 2) if k % 3 else (f"{10 * k} g", k / 100),
    "years and months": lambda k: (f"{k} years", k) if k % 3 else (f"{k} months", k / 12),
}


@pytest.mark.parametrize("read", [from_frame, from_file])
@pytest.mark.parametrize("style", TYPED)
def test_periods_spans_and_mixed_units_have_their_values_in_new_rows_too(read, style):
    cells, values = zip(*map(TYPED[style], range(N)), strict=True)
    dataset = read(frame := table(x=cells))
    assert_allclose(numbers(dataset.features), values, rtol=1e-12)
    stored = ColumnSpec.from_json(dataset.spec.to_json())
    assert_allclose(numbers(stored.encode(frame[3:4])), values[3], rtol=1e-12)


@pytest.mark.parametrize(
    ("form", "role"),
    [
        *((own, "ignored") for own in ("{0}/{1}", "{0}/{1} mmHg", "{1}'{0}\"", "{0}x{1}x3 cm", "{1}-{0} kg")),
        *((own, "id") for own in ("2021/{0}", "{0}-{1}", "{1:04}/{0}", "{0}A{1}", "10.0.{1}.{0}")),
    ],
)
def test_amounts_that_make_no_one_number_are_no_id_and_codes_still_are(form, role):
    cells = [form.format(100 + k, low) for k, low in enumerate(np.resize([81, 95, 70], N))]
    assert from_frame(table(x=cells)).columns["x"].role == role
    assert from_frame(table(id=cells)).columns["id"].role == "id"
