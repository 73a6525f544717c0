"""Where the tail of a distribution ends."""

import numpy as np

from outsift.arrays import Floats

MIN_VALUES = 20
_FALSE_ALARMS = 0.002  # the share of a clean table's rows that a check may flag, if all tails are power laws
_NEAR, _FAR = 0.1, 0.02  # the two shares of a tail to which a power law is fitted
_MIN_BEYOND = 4  # values beyond the farther of them
_LEAST_INDEX = 0.2  # about that of a normal tail there, so that luck makes no tail lighter


def fence(distances: Floats, n_columns: int) -> float:
    """The distance that a clean table's cells are unlikely to pass, given a column's in ascending order."""
    far = max(_FAR, _MIN_BEYOND / len(distances))
    inner, outer = (
        distances[int((1 - min(share, 1)) * (len(distances) - 1))] for share in (far * _NEAR / _FAR, far)
    )
    if inner <= 0:
        return np.inf
    index = max(np.log(outer / inner) / np.log(_NEAR / _FAR), _LEAST_INDEX)
    index *= 1 + 1 / np.sqrt(far * len(distances))  # about its standard error
    return float(outer * (far * n_columns / _FALSE_ALARMS) ** index)
