"""Dates as people and spreadsheets write them."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsift.data.cells.numerals import without_gaps

_TIME = r"([ T,]+\d{1,2}:\d\d.{0,22})?$"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR_FIRST = r"^\d{4}[-/.]\d\d?[-/.]\d\d?" + _TIME
_NAMED = rf"(?i)^(\d\d?[ .-]+{_MONTH}|{_MONTH}[ -]\d\d?)[ ,-]+(\d{{4}}|\d\d)" + _TIME
_YEAR_LAST = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)" + _TIME


def looks_like_dates(cells: pa.Array) -> bool:
    """Whether there is a filled cell, and each has the shape of a date."""
    cells = without_gaps(cells)
    return bool(pc.all(pc.match_substring_regex(cells, f"{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}")).as_py())


def readings(cells: pa.Array) -> dict[str, pd.DatetimeIndex]:
    """The cells as times in UTC, under each order of day and month in which they are all valid."""
    cells = without_gaps(cells)
    if not pc.any(pc.match_substring_regex(cells, _YEAR_LAST)).as_py():
        times = _parse(cells)
        return {} if times is None else {"day-first": times, "month-first": times}
    # Python's rule for two-digit years, which unlike dateutil's does not depend on today's date.
    for years, century in ((r"69|[7-9]\d", "19"), (r"\d\d", "20")):
        short = rf"^(\d\d?[-/.] ?\d\d?[-/.] ?)({years})($|[ T,])"
        cells = pc.replace_substring_regex(cells, short, rf"\1_{century}\2\3")
        cells = pc.replace_substring(cells, "_", "")
    found = {
        order: _parse(pc.replace_substring_regex(cells, _YEAR_LAST, iso))
        for order, iso in (("day-first", r"\3-\2-\1\4"), ("month-first", r"\3-\1-\2\4"))
    }
    # No country puts the month first between dots.
    if found["day-first"] is not None and pc.all(pc.match_substring_regex(cells, r"^\d\d?\.")).as_py():
        found["month-first"] = None
    return {order: times for order, times in found.items() if times is not None}


def _parse(cells: pa.Array) -> pd.DatetimeIndex | None:
    text = pd.Index(cells.to_pandas())
    times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    if times.isna().sum() > cells.null_count:
        # The general parser would quietly swap a thirteenth month with the day.
        if pc.any(pc.match_substring_regex(cells, r"^\d{4}[-/.](1[3-9]|[2-9]\d)")).as_py():
            return None
        times = pd.to_datetime(text, format="mixed", utc=True, errors="coerce")
    return times.tz_localize(None).as_unit("us") if times.isna().sum() == cells.null_count else None
