"""Where the ordinary values end."""

import numpy as np

from outsift.arrays import Floats

_STRETCH = 2.5  # steps that must be nearly empty
_LUCK = 1.5  # more steps, shared among the values past its start: one lies far out by chance, ten do not
_OUTNUMBER = 4  # how many values must lie beyond the stretch for each one in it
_STEP_VALUES, _STEP_VALUES_PER_ODD = 60, 6
_CROWD_STEP = 0.4  # of the last ordinary value: the least step when as many values as allowed are odd
_A_FEW = 3  # values may be odd in a table of any size


def fence(values: Floats, most_odd: float, least_step: float, tries: int = 1) -> float:
    """The end of the first nearly empty stretch in the top share `most_odd` of the values, which are not negative.

    A stretch is measured in steps: the mean excess of the values just below it. So a heavy tail needs a long one,
    and a tail that thins out smoothly has its fence beyond its last value. `least_step` gives tied values a step.
    `tries` is the number of columns that are searched in this way.
    """
    ordered = np.sort(values[~np.isnan(values)])
    n = len(ordered)
    if n <= 2 * _A_FEW:
        return np.inf
    above = np.arange(max(int(most_odd * n), _A_FEW) + 1)
    below, last = n - above, ordered[n - 1 - above]
    used = np.minimum(np.maximum(_STEP_VALUES_PER_ODD * above, _STEP_VALUES), below // 2)
    sums = np.append(0, ordered.cumsum())
    excess = (sums[below] - sums[below - used]) / used - ordered[below - used - 1]
    step = np.maximum(np.maximum(excess, least_step), _CROWD_STEP * last * above / above[-1])
    ends = last + step * (_STRETCH + (_LUCK + np.log(tries) / 2) / np.maximum(above, 1))
    beyond = n - np.searchsorted(ordered, ends, "right")
    return float(ends[beyond >= _OUTNUMBER * (above - beyond)].min())
