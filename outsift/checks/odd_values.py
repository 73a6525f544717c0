"""Cells that cannot be real measurements: wild values, and codes such as −999 that stand for a gap."""

import numpy as np
import pandas as pd

from outsift.arrays import Bools, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.data.prepared import PreparedTable

_NINES = [
    99,
    999,
    9999,
    99_999,
    999_999,
    9_999_999,
    99_999_999,
    999_999_999,
    99.9,
    99.99,
    999.9,
    999.99,
    9999.9,
]
SENTINELS = frozenset([-1, -888, -8888, *_NINES, *(-nines for nines in _NINES)])

MIN_VALUES = 20
MAX_SENTINEL_SHARE = 0.2  # beyond it, the code is the column's convention
MAX_WILD_SHARE = 0.02
WILD_RATIO = 4.0  # how much farther from the median than the farthest usual value
WILD_SURPRISE = 12.0  # the least length of that jump, in the typical steps of the column's own tail
_TAIL = 30


def find_odd_values(dataset: PreparedTable) -> dict[int, str]:
    """Each labelled row with an odd cell, with the column, the value and the column's usual range."""
    rows = dataset.labelled
    labels = dataset.labels[rows]
    reasons = {row: reason for row, reason in dataset.unreadable.items() if dataset.labels[row] >= 0}
    for name, column in dataset.features.items():
        if column.dtype.kind not in "iufmM":
            continue
        is_time = column.dtype.kind in "mM"
        values = (FeatureMatrix.of(column.to_frame()).values[:, 0] if is_time else column.to_numpy(float))[
            rows
        ]
        low, high = _usual_range(values, sentinels=not is_time)
        odd = (values < low) | (values > high)
        if odd.any():
            usual = column.iloc[rows[(values >= low) & (values <= high)]]
            span = f"{_show(usual.min())} to {_show(usual.max())}"
            flagged = rows[_not_typical_of_class(odd, labels)]
            for row, value in zip(flagged.tolist(), column.iloc[flagged], strict=True):
                reason = f"{name} is {_show(value)}; its usual range is {span}."
                reasons[row] = f"{reasons.get(row, '')} {reason}".lstrip()
    return dict(sorted(reasons.items()))


def _usual_range(values: Floats, sentinels: bool) -> tuple[float, float]:
    ordered = np.sort(values[np.isfinite(values)])
    if len(ordered) < MIN_VALUES or np.isinf(values).mean() > MAX_SENTINEL_SHARE:
        return -np.inf, np.inf
    for sign in (1, -1) if sentinels else ():
        ordered = -_without_sentinels(ordered, sign)[::-1]
    distances = ordered - ordered[len(ordered) // 2]
    above, below = distances[distances > 0], -distances[distances < 0][::-1]
    most = max(int(MAX_WILD_SHARE * len(ordered)), 3)
    return ordered[_count_wild(below, above, most)], ordered[-1 - _count_wild(above, below, most)]


def _without_sentinels(ordered: Floats, sign: int) -> Floats:
    """Drop codes from the top of ascending values, which are the column's times `sign`."""
    while (code := round(float(sign * ordered[-1]), 4)) in SENTINELS:
        rest = ordered[: np.searchsorted(ordered, ordered[-1])]
        if len(rest) < (1 - MAX_SENTINEL_SHARE) * len(ordered):
            break
        gap, spread = ordered[-1] - rest[-1], rest[-1] - rest[len(rest) // 2]
        if code == -1:  # an ordinary value beside 0, 1, 2, but not beside ages or shares
            apart = sign < 0 and rest[-1] <= 0 and gap > spread / 2 and gap > 5 * _step(rest)
        else:
            apart = gap > max(spread, 5 * _step(rest)) or (code < 0 and sign < 0 and rest[-1] <= 0)
        if not apart:
            break
        ordered = rest
    return ordered


def _step(ordered: Floats) -> float:
    steps = np.diff(ordered)
    return float(np.median(steps[steps > 0])) if steps.any() else 1.0


def _count_wild(side: Floats, other: Floats, most: int) -> int:
    """How many of the ascending distances from the median lie beyond a jump that their tail cannot explain.

    In a power-law tail, k times the log step from the k-th largest distance to the next is exponential, with
    one mean for all k (Hill's estimator). So a heavy tail needs a longer jump, and the rows that sit on the
    median, such as the zeros of a sparse column, do not count.
    """
    distances = side if len(side) >= MIN_VALUES + most else np.sort(np.concatenate([side, other]))
    most = min(most, len(side), len(distances) - MIN_VALUES // 2)
    if most < 1:
        return 0
    # The smallest distance is added as the column's resolution, or a 4 among ones would be a jump.
    logs = np.log(distances[::-1][: most + _TAIL + 1] + distances[0])
    steps = logs[:-1] - logs[1:]
    scaled = steps * np.arange(1, len(logs))
    for k in np.flatnonzero(steps[:most] > np.log(WILD_RATIO))[::-1]:
        tail = steps[k + 1 :][: min(_TAIL, (len(distances) - k) // 2)]
        if scaled[k] > WILD_SURPRISE * np.mean(tail * np.arange(1, len(tail) + 1)):
            return int(np.count_nonzero(side > distances[-k - 2]))
    return 0


def _not_typical_of_class(odd: Bools, labels: Ints) -> Bools:
    """A far value that most rows of a class share is what marks that class."""
    sizes, far = np.bincount(labels), np.bincount(labels, odd)
    return np.asarray(odd & ~((far > 1) & (far > sizes / 2))[labels])


def _show(value: float | pd.Timestamp | pd.Timedelta) -> str:
    if isinstance(value, pd.Timedelta):
        return str(value).removeprefix("0 days ")
    return str(value.date()) if isinstance(value, pd.Timestamp) else f"{value:.8g}"
