"""Durations and times of day: `1:02:03`, `45:10.5`, `14:30` and `7:10 p.m.`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Bools, Floats
from outsift.data.cells.parsed import Parsed, mask, matching

_PARTS = (
    r"(?i)^(?P<minus>-?)(?:(?P<days>\d{1,5}) days?,? )?(?P<first>\d{1,4}):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d))?(?:[.,](?P<fraction>\d+))?(?: ?(?P<half>[ap])\.?m\.?)?$"
)


def parse(cells: pa.Array) -> Parsed:
    """A cell of two parts begins with "hours" or with "minutes". A time of day is the time since midnight."""
    parts = pc.extract_regex(cells, _PARTS)
    minus, days, first, second, third, fraction, half = (own.fill_null("") for own in parts.flatten())
    lead, has_half, has_fraction = _number(first), matching(half, "."), matching(fraction, ".")
    valid = mask(parts.is_valid()) & ~(has_half & (lead > 12))
    is_short = ~matching(third, ".") & ~has_half

    def values(begins_with: str, wanted: Bools) -> pa.Array:
        hours = np.where(has_half, lead % 12 + 12 * matching(half, "(?i)p"), lead)
        seconds = 3600 * (24 * _number(days) + hours) + 60 * _number(second) + _number(third)
        if begins_with == "minutes":
            seconds = np.where(is_short, seconds / 60, seconds)
        seconds = (seconds + _number(fraction, "0.")) * np.where(matching(minus, "-"), -1, 1)
        return pa.array(np.round(seconds * 1e6).astype("timedelta64[us]"), mask=~wanted)

    no_clock_shows = is_short & ((lead > 24) | has_fraction)
    return Parsed(
        {"hours": valid & ~no_clock_shows, "minutes": valid}, is_short, np.zeros_like(valid), values
    )


def _number(digits: pa.Array, prefix: str = "0") -> Floats:
    """An absent part is 0."""
    return np.asarray(pc.binary_replace_slice(digits, 0, 0, prefix).cast(pa.float64()))
