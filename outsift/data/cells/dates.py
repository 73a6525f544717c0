"""Dates as people and spreadsheets write them: `2024-03-31`, `31/3/24 14:30`, `31 Mar 2024`, `Mar-24` and `2024Q1`."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Bools
from outsift.data.cells.parsed import Parsed, matching, only

_DAY, _MONTH, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:\d{4}|\d\d)"
_NAME = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_THEN = r"[-/.] ?"
_TIME = r"(?:[ T,]+\d{1,2}:\d\d.{0,22})?"

_WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? +)?"

_FULL_YEAR = r"((?:19|20)\d\d)"
_SHORT_MONTH = rf"({_NAME})-"
_QUARTER, _QUARTER_FIRST = rf"{_FULL_YEAR}[-/ ]?Q([1-4])", rf"Q([1-4])[-/ ]{_FULL_YEAR}"
_WEEK = rf"{_FULL_YEAR}[- ]?W(0[1-9]|[1-4]\d|5[0-3])"
_PERIOD = (
    rf"\d{{4}}[-/](?:0[1-9]|1[0-2])|{_MONTH}/{_FULL_YEAR}|{_NAME}[ -]\d{{4}}|{_SHORT_MONTH}\d\d"
    rf"|{_QUARTER}|{_QUARTER_FIRST}|{_WEEK}"
)
_NAMED = rf"{_WEEKDAY}(?:{_DAY}[ .-]+{_NAME}|{_NAME}[ -]{_DAY})[ ,-]+{_YEAR}"
_CLEAR = rf"\d{{4}}[-/.]{_MONTH}[-/.]{_DAY}|{_NAMED}"
_FORMS = {
    order: rf"^(?:(?:{_CLEAR}|{first}{_THEN}{second}{_THEN}{_YEAR}){_TIME}|{_PERIOD})$"
    for order, first, second in (("day-first", _DAY, _MONTH), ("month-first", _MONTH, _DAY))
}
_YEAR_LAST = rf"^(\d\d?){_THEN}(\d\d?){_THEN}"
_DAY_IS_MONTH = "^(?:" + "|".join(f"0?{number}{_THEN}0?{number}{_THEN}" for number in range(1, 13)) + ")"
_AS_ISO = {"day-first": r"\3-\2-\1", "month-first": r"\3-\1-\2"}
# Python's rule for two-digit years, which unlike dateutil's does not depend on today's date.
_CENTURIES = ((r"\d{4}", ""), (r"69|[7-9]\d", "19"), (r"\d\d", "20"))
_ZONES = {"EDT": 4, "EST": 5, "CDT": 5, "CST": 6, "MDT": 6, "MST": 7, "PDT": 7, "PST": 8}  # of RFC 822
# From what pandas would refuse or misread to what it reads.
_RESPELLINGS = (
    *((rf"^{_SHORT_MONTH}({years})$", rf"\1 {century}\2") for years, century in _CENTURIES),
    (f"^{_QUARTER_FIRST}$", r"\2Q\1"),
    *((rf"[-/ ]?Q{quarter}$", f"-{3 * quarter - 2:02}") for quarter in range(1, 5)),
    (f"^{_WEEK}$", r"\1-W\2-1"),
    *((f" {zone}$", f" -0{hours}00") for zone, hours in _ZONES.items()),
)
_TO_RESPELL = "|".join(pattern for pattern, _ in _RESPELLINGS)


def parse(cells: pa.Array) -> Parsed:
    """Times are in UTC, a period counts as its first day, and a day that the month lacks is null."""
    is_year_last = matching(cells, _YEAR_LAST)

    def values(order: str, wanted: Bools) -> pa.Array:
        text = only(cells, wanted)
        for years, century in _CENTURIES if is_year_last.any() else ():
            text = pc.replace_substring_regex(
                text, rf"{_YEAR_LAST}({years})($|[ T,])", rf"{century}{_AS_ISO[order]}\4"
            )
        written = text.to_pandas()
        times = _times(written, "ISO8601")
        if (others := times.isna() & written.notna()).any():
            times[others] = _other_times(written[others])
        return pa.array(times)

    return Parsed(
        {order: matching(cells, form) for order, form in _FORMS.items()},
        is_year_last & ~matching(cells, _DAY_IS_MONTH),
        ~matching(cells, f"^(?:{_PERIOD})$"),
        values,
    )


def _other_times(written: pd.Series) -> pd.Series:
    if not matching(pa.array(written.array), _TO_RESPELL).any():
        return _times(written, "mixed")
    for pattern, plain in _RESPELLINGS:
        written = written.str.replace(pattern, plain, regex=True)
    weeks = _times(written, "%G-W%V-%u")
    return weeks.fillna(_times(written[weeks.isna()], "mixed"))


def _times(written: pd.Series, form: str) -> pd.Series:
    times = pd.to_datetime(written, format=form, utc=True, errors="coerce", cache=False)
    return times.dt.tz_localize(None).dt.as_unit("us")
