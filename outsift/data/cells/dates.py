"""Dates as people and spreadsheets write them: `2024-03-31`, `31/3/24 14:30`, `31 Mar 2024` and `2024-03`."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Bools
from outsift.data.cells.parsed import Parsed, matching, only

_DAY, _MONTH, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:\d{4}|\d\d)"
_NAME = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_THEN = r"[-/.] ?"
_TIME = r"(?:[ T,]+\d{1,2}:\d\d.{0,22})?"

_ONLY_MONTH = rf"\d{{4}}[-/](?:0[1-9]|1[0-2])|{_MONTH}/(?:19|20)\d\d|{_NAME}[ -]\d{{4}}"
_NAMED = rf"(?:{_DAY}[ .-]+{_NAME}|{_NAME}[ -]{_DAY})[ ,-]+{_YEAR}"
_CLEAR = rf"\d{{4}}[-/.]{_MONTH}[-/.]{_DAY}|{_NAMED}"
_FORMS = {
    order: rf"^(?:(?:{_CLEAR}|{first}{_THEN}{second}{_THEN}{_YEAR}){_TIME}|{_ONLY_MONTH})$"
    for order, first, second in (("day-first", _DAY, _MONTH), ("month-first", _MONTH, _DAY))
}
_YEAR_LAST = rf"^(\d\d?){_THEN}(\d\d?){_THEN}"
_DAY_IS_MONTH = "^(?:" + "|".join(f"0?{number}{_THEN}0?{number}{_THEN}" for number in range(1, 13)) + ")"
_AS_ISO = {"day-first": r"\3-\2-\1", "month-first": r"\3-\1-\2"}
# Python's rule for two-digit years, which unlike dateutil's does not depend on today's date.
_CENTURIES = ((r"\d{4}", ""), (r"69|[7-9]\d", "19"), (r"\d\d", "20"))


def parse(cells: pa.Array) -> Parsed:
    """Times are in UTC, a month counts as its first day, and a day that the month lacks is null."""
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
            times[others] = _times(written[others], "mixed")
        return pa.array(times)

    return Parsed(
        {order: matching(cells, form) for order, form in _FORMS.items()},
        is_year_last & ~matching(cells, _DAY_IS_MONTH),
        ~matching(cells, f"^(?:{_ONLY_MONTH})$"),
        values,
    )


def _times(written: pd.Series, form: str) -> pd.Series:
    times = pd.to_datetime(written, format=form, utc=True, errors="coerce", cache=False)
    return times.dt.tz_localize(None).dt.as_unit("us")
