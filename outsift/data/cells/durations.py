"""Durations and times of day: `1:02:03`, `45:10.5`, `5h 51m`, `14:30` and `7:10 p.m.`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Bools, Floats
from outsift.data.cells.parsed import Parsed, mask, matching, only

_PARTS = (
    r"(?i)^(?P<minus>-?)(?:(?P<days>\d{1,5}) days?,? )?(?P<first>\d{1,4}):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d))?(?:[.,](?P<fraction>\d+))?(?: ?(?P<half>[ap])\.?m\.?)?$"
)
_WORDS = {"d(?:ays?)?": 86_400, "h(?:ours?|rs?)?": 3600, "m(?:in(?:ute)?s?)?": 60, "s(?:ec(?:ond)?s?)?": 1}
# Lower case alone, since 3D and 12H are codes.
_IN_WORDS = (
    "^"
    + "".join(rf"(?:(?P<in{size}>\d{{1,5}}(?:\.\d\d?)?) ?{word},? ?)?" for word, size in _WORDS.items())
    + "$"
)


def parse(cells: pa.Array) -> Parsed:
    """A cell of two parts begins with "hours" or with "minutes". A time of day is the time since midnight."""
    parts = pc.extract_regex(cells, _PARTS)
    minus, days, first, second, third, fraction, half = (own.fill_null("") for own in parts.flatten())
    lead, has_half, has_fraction = _number(first), matching(half, "."), matching(fraction, ".")
    valid = mask(parts.is_valid()) & ~(has_half & (lead > 12))
    is_short = valid & ~matching(third, ".") & ~has_half
    worded = pc.extract_regex(only(cells, ~valid), _IN_WORDS)
    valid = valid | mask(worded.is_valid())

    def values(begins_with: str, wanted: Bools) -> pa.Array:
        hours = np.where(has_half, lead % 12 + 12 * matching(half, "(?i)p"), lead)
        seconds = 3600 * (24 * _number(days) + hours) + 60 * _number(second) + _number(third)
        if begins_with == "minutes":
            seconds = np.where(is_short, seconds / 60, seconds)
        for amounts, size in zip(worded.flatten(), _WORDS.values(), strict=True):
            if amounts.null_count < len(amounts):
                seconds = seconds + size * _number(amounts.fill_null(""))
        seconds = (seconds + _number(fraction, "0.")) * np.where(matching(minus, "-"), -1, 1)
        return pa.array(np.round(seconds * 1e6).astype("timedelta64[us]"), mask=~wanted)

    no_clock_shows = is_short & ((lead > 24) | has_fraction)
    return Parsed(
        {"hours": valid & ~no_clock_shows, "minutes": valid}, is_short, np.zeros_like(valid), values
    )


def _number(digits: pa.Array, prefix: str = "0") -> Floats:
    """An absent part is 0."""
    return np.asarray(pc.binary_replace_slice(digits, 0, 0, prefix).cast(pa.float64()))
