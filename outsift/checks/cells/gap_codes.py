"""Numbers and dates that stand for a gap: −999, 9999-12-31, or a blood pressure of 0."""

import numpy as np

from outsift.arrays import Bools, Floats, Ints
from outsift.data.sentinels import CUSTOMARY

_DATES = np.array(["0001-01-01", "1753-01-01", "1899-12-30", "1900-01-01", "9999-12-31"], "datetime64[D]")
_CUSTOMARY = CUSTOMARY | set(_DATES.astype(np.int64).tolist())  # dates come as days
_MAX_SHARE = 0.2  # beyond it, the code is the column's convention
_MAX_CODES = 3  # at one end, as in 97, 98 and 99
_MIN_REPEATS = 5  # of a code that is not customary
_MAX_STRAYS = 0.25  # other values near the codes, for each row that has one
_CHANCE = 2e-4  # that the other values keep so far from a code; a few tiers of prices may well do so
# The empty stretch, as a share of the way to the median. A sensor's limit has values right up to it.
_MOAT, _MOAT_OF_CUSTOMARY = 0.5, 0.2
_MOAT_OF_ZERO = 1 / 3  # which is enough however many values lie behind it, as with ages from 18
_STEPS_BELOW_ZERO = 5
_PLAINLY_NEGATIVE = -99  # however coarse the column's steps are
_OUTERMOST = 30  # distinct values


def find_gap_codes(ordered: Floats) -> tuple[Floats, Floats]:
    """The codes among ascending values, and the values between them."""
    edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    values, counts = ordered[edges[:-1]], edges[1:] - edges[:-1]
    median = ordered[len(ordered) // 2]
    high = values[_far_spikes(values, counts, median, 1)]
    low = values[::-1][_far_spikes(-values[::-1], counts[::-1], -median, -1)]
    if not len(low) and _is_lone_negative(values, counts):
        low = values[:1]
    if not len(low) and not len(high):
        return low, ordered
    first = np.searchsorted(ordered, low.max(initial=-np.inf), "right")
    return np.append(low, high), ordered[first : np.searchsorted(ordered, high.min(initial=np.inf))]


def _are_customary(values: Floats) -> Bools:
    return np.array([round(value, 4) in _CUSTOMARY for value in values.tolist()], bool)


def _far_spikes(values: Floats, counts: Ints, median: float, sign: int) -> Ints:
    """The places of the codes at the top of ascending distinct values, which are the column's times `sign`."""
    first = max(len(values) - _OUTERMOST, int(values.searchsorted(median, "right")))
    moats = (values[first:] - values[first - 1 : -1]) / (values[first:] - median)
    if not (moats >= _MOAT_OF_CUSTOMARY).any():  # the narrowest that counts, and most columns have none
        return np.empty(0, np.int64)
    spikes: Ints = first + np.flatnonzero(
        _are_customary(sign * values[first:]) | (counts[first:] >= _MIN_REPEATS)
    )
    for innermost in range(max(len(spikes) - _MAX_CODES, 0), len(spikes)):
        codes = spikes[innermost:]
        if counts[codes].sum() <= _MAX_SHARE * counts.sum() and _stand_apart(
            codes, values, counts, median, sign
        ):
            return codes
    return spikes[:0]


def _stand_apart(codes: Ints, values: Floats, counts: Ints, median: float, sign: int) -> bool:
    """Whether an empty stretch parts the codes from the other values, and few of those are near."""
    code, n_coded = values[codes[0]], counts[codes].sum()
    moat = (code - values[codes[0] - 1]) / (code - median)
    n_body = np.searchsorted(values, median / 2 + code / 2, "right")  # those nearer to the median
    filled = (values[n_body - 1] - values[0]) / (code - values[0])
    if n_body < 2 or filled**n_body > _CHANCE:
        return False
    if (
        code == 0
        and n_coded >= _MIN_REPEATS
        and moat >= _MOAT_OF_ZERO
        and counts[codes[0] :].sum() == n_coded
    ):
        return True
    least = _MOAT_OF_CUSTOMARY if _are_customary(sign * values[codes[:1]])[0] else _MOAT
    return bool(moat >= least and counts[n_body:].sum() - n_coded <= _MAX_STRAYS * n_coded)


def _is_lone_negative(values: Floats, counts: Ints) -> bool:
    """Such as −1 beside ages or −999 beside incomes, but not −1 beside 0, 1 and 2."""
    if len(values) <= _OUTERMOST or not values[0] < 0 <= values[1] or counts[0] > _MAX_SHARE * counts.sum():
        return False
    apart = values[1] - values[0] > _STEPS_BELOW_ZERO * np.median(np.diff(values[1:_OUTERMOST]))
    return bool(
        (_are_customary(values[:1])[0] or counts[0] >= _MIN_REPEATS)
        and (apart or values[0] <= _PLAINLY_NEGATIVE)
    )
