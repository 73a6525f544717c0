"""Columns of text as numbers and dates, where every cell agrees. Any other text stays as it is."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsift.config.table import ReadOptions
from outsift.data.cells import dates, numerals
from outsift.errors import InputError

_SAMPLE = 200
_REMEDIES = {
    "point": "--decimal point or --decimal comma",
    "day-first": "--date-order day-first or --date-order month-first",
}


@dataclass(frozen=True)
class Ambiguous:
    """A column that reads in two ways, such as 1,234 or 01/02/2024."""

    readings: Mapping[str, Any]
    row: int
    example: str


def typed_frame(
    columns: Mapping[str, pa.Array], options: ReadOptions, as_text: Collection[str], separator: str = ""
) -> pd.DataFrame:
    """Type the text columns but those in `as_text`. What one column shows of the conventions settles others."""
    typed: dict[str, Any] = {}
    shown: set[str] = set()
    for name, cells in columns.items():
        if is_text(cells) and name not in as_text:
            typed[name], convention = interpret(cells)
            shown.add(convention)
        else:
            typed[name] = to_pandas(cells)
    for name, column in typed.items():
        if isinstance(column, Ambiguous):
            typed[name] = _settle(name, column, options, shown, separator)
    return pd.DataFrame(typed, copy=False)


def interpret(cells: pa.Array) -> tuple[Any, str]:
    """A column's values or an `Ambiguous`, and the decimal mark or date order that it proves, if any."""
    sample = cells[:_SAMPLE]
    try:
        plain = numerals.cast(_empty_as_null(cells))
        if pa.types.is_integer(plain.type) or _is_huge(plain):
            return to_pandas(cells if numerals.are_codes(_empty_as_null(cells)) else plain), ""
        if not pc.all(numerals.readable(_empty_as_null(sample), "comma"), min_count=0).as_py():
            return to_pandas(plain), "point"
    except pa.ArrowInvalid:
        pass
    for read in (_as_numbers, _as_dates):
        if readings := read(cells, sample):
            return _choose(readings, cells)
    return to_pandas(cells), ""


def is_text(cells: pa.Array) -> bool:
    """Whether the array holds strings that no schema declares as levels."""
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def from_python(values: Sequence[Any]) -> pa.Array:
    """Python values of one type as such, and a mixture as text."""
    if len({type(value) for value in values if value is not None} - {int}) <= 1:
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError):
            pass
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def to_pandas(cells: pa.Array) -> Any:
    """An array for a DataFrame. Empty text is a gap, and whole numbers stay whole beside gaps."""
    if is_text(cells):
        return pd.array(_empty_as_null(cells), dtype="str")
    if pa.types.is_decimal(cells.type) or pa.types.is_null(cells.type):
        cells = cells.cast(pa.float64())
    if pa.types.is_integer(cells.type) and cells.null_count:
        return pd.array(pd.arrays.ArrowExtensionArray(cells), dtype="Int64")
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return cells.to_numpy(zero_copy_only=False).copy()
    return cells.to_pandas(date_as_object=False).array


def _empty_as_null(cells: pa.Array) -> pa.Array:
    empty = pc.equal(pc.binary_length(cells), 0)
    return pc.if_else(empty, None, cells) if pc.any(empty).as_py() else cells


def _is_huge(plain: pa.Array) -> bool:
    return bool((pc.max(plain).as_py() or 0) >= 1e18)


def _as_numbers(cells: pa.Array, sample: pa.Array) -> dict[str, Any]:
    marks = list(numerals.MARKS)
    for part in (sample, cells):
        part = numerals.normalise(part)
        marks = [mark for mark in marks if pc.all(numerals.readable(part, mark), min_count=0).as_py()]
        if not marks:
            return {}
    # A column of nothing but NA and ? may be one of labels.
    if numerals.are_codes(part) or (part.null_count == len(part) > _empty_as_null(cells).null_count):
        return {}
    return {mark: to_pandas(numerals.parse(part, mark)) for mark in marks}


def _as_dates(cells: pa.Array, sample: pa.Array) -> dict[str, Any]:
    if not dates.looks_like_dates(sample if _empty_as_null(sample).null_count < len(sample) else cells):
        return {}
    codes, distinct = pd.factorize(to_pandas(cells))
    distinct = pa.array(distinct.tolist(), pa.string())
    if not dates.looks_like_dates(distinct):
        return {}
    return {
        order: times.array.take(codes, allow_fill=True) for order, times in dates.readings(distinct).items()
    }


def _choose(readings: dict[str, Any], cells: pa.Array) -> tuple[Any, str]:
    (convention, values), *others = readings.items()
    if not others:
        return values, convention
    first, second = pd.Series(values), pd.Series(others[0][1])
    differs = (first != second) & first.notna()
    if not differs.any():
        return values, ""
    row = int(differs.idxmax())
    return Ambiguous(readings, row, cells[row].as_py()), ""


def _settle(name: str, column: Ambiguous, options: ReadOptions, shown: set[str], separator: str) -> Any:
    for stated in ({options.decimal, options.date_order}, shown):
        if len(fitting := stated & set(column.readings)) == 1:
            return column.readings[fitting.pop()]
    # Countries with decimal commas separate cells with semicolons, and only there is 1.234 likely to be 1234.
    if "point" in column.readings and (separator == "," or ("." in column.example and separator != ";")):
        return column.readings["point"]
    first, second = (values[column.row] for values in column.readings.values())
    raise InputError(
        f"In column {name!r}, {column.example!r} (data row {column.row + 1}) may be {_plain(first)} or "
        f"{_plain(second)}, and no other cell tells which. Give {_REMEDIES[next(iter(column.readings))]}."
    )


def _plain(value: Any) -> str:
    return f"{value.day} {value.month_name()} {value.year}" if isinstance(value, pd.Timestamp) else str(value)
