"""Values that lie beyond a jump which the column's own tail cannot explain."""

import numpy as np

from outsift.arrays import Floats
from outsift.checks.cells.tails import MIN_VALUES, fence

_MAX_SHARE = 0.02
_TAIL = 30
_JUMP = 2.0  # how much farther from the median than the farthest usual value, if beyond the fence too
_LIGHT_JUMP = 3.0  # the same after a tail as light as a normal one
_NORMAL_MEDIAN = 0.6745  # distance, in standard deviations
_LONG_JUMP = 4.0  # the same after any tail
_SURPRISE = 12.0  # the least length of that jump, in the typical steps of the column's own tail


def without_wild(ordered: Floats, n_columns: int) -> Floats:
    """The ascending values that are not wild."""
    distances = ordered - ordered[len(ordered) // 2]
    above, below = (
        distances[distances.searchsorted(0, "right") :],
        -distances[: distances.searchsorted(0)][::-1],
    )
    most = max(int(_MAX_SHARE * len(ordered)), 3)
    low, high = (
        _count_wild(side, other, most, n_columns) for side, other in ((below, above), (above, below))
    )
    return ordered[low : len(ordered) - high]


def _count_wild(side: Floats, other: Floats, most: int, n_columns: int) -> int:
    """How many of the ascending distances from the median are wild.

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
    for k in np.flatnonzero(steps[:most] > np.log(_JUMP))[::-1]:
        tail = steps[k + 1 :][: min(_TAIL, (len(distances) - k) // 2)]
        usual_step = np.mean(tail * np.arange(1, len(tail) + 1))
        surprises = steps[k] > np.log(_LONG_JUMP) and (k + 1) * steps[k] > _SURPRISE * usual_step
        ends = steps[k] > np.log(_LIGHT_JUMP) and _is_light(distances[: -k - 1])
        if surprises or ends or distances[-k - 1] > fence(distances[: -k - 1] + distances[0], n_columns):
            return int(np.count_nonzero(side > distances[-k - 2]))
    return 0


def _is_light(distances: Floats) -> bool:
    """Whether ascending distances end where n normal ones nearly always have, at √(2 ln 2n) deviations."""
    n = len(distances)
    return bool(distances[-1] < np.sqrt(2 * np.log(2 * n)) * distances[n // 2] / _NORMAL_MEDIAN)
