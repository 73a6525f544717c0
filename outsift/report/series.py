"""Exports that differ only by the date in their path are one table at different times."""

import re

_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", "(?:1[0-2]|0[1-9])", r"(?:[12]\d|3[01]|0[1-9])"
_GAP = r"[-_. /\\]"
_MONTH_NAME = (
    "(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_TIME = r"(?:[T_ -]?[0-2]\d(?:[-_.:h]?[0-5]\d){1,2}Z?)?"
# The fullest forms come first, so that the 12 of `store_12_2024-03-01` stays the store's.
_DATES = [
    re.compile(rf"(?<!\d)(?:{form})(?!\d)", re.IGNORECASE)
    for form in (
        rf"{_YEAR}(?:{_MONTH}{_DAY}|({_GAP})\d\d?\1\d\d?){_TIME}",
        rf"(?:{_DAY}{_DAY}|\d\d?({_GAP})\d\d?\1){_YEAR}{_TIME}",
        rf"(?:\d\d?{_GAP}?)?{_MONTH_NAME}{_GAP}?(?:\d\d?,?{_GAP})?{_YEAR}|{_YEAR}{_GAP}?{_MONTH_NAME}(?:{_GAP}?\d\d?)?",
        rf"{_YEAR}{_GAP}?(?:{_MONTH}|[WQ]\d\d?)|(?<![a-z])[WQ]\d\d?{_GAP}?{_YEAR}",
        rf"{_DAY}([-.]){_DAY}\1\d\d|{_MONTH}[-.]{_YEAR}|{_YEAR}|{_MONTH_NAME}",
    )
]


def undated(path: str) -> str:
    """The path with `*` for each date: `sales_2024-03-01.csv` and `sales_20240401.csv` give `sales_*.csv`."""
    for date in _DATES:
        path = date.sub("*", path)
    return path
