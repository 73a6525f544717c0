"""Where the ordinary values end."""

import numpy as np

from outsift.arrays import Floats

_STRETCH = 2.5  # steps that must be nearly empty
_LUCK = 1.5  # more steps, shared among the values beyond: one value lies far out by chance, ten do not
_OUTNUMBER = 2  # how many values must lie beyond the stretch for each one in it
_STEP_VALUES, _STEP_VALUES_PER_ODD = 30, 3


def fence(values: Floats, most_odd: float, least_step: float, tries: int = 1) -> float:
    """The end of the first nearly empty stretch in the upper tail, with at most the share `most_odd` past its start.

    A stretch is measured in steps: the mean excess of the values just below it. So a heavy tail needs a long one,
    and a tail that thins out smoothly has its fence beyond its last value. `least_step` gives tied values a step.
    `tries` is the number of columns that are searched in this way.
    """
    ordered = np.sort(values[~np.isnan(values)])
    if len(ordered) < 2:
        return np.inf
    above = np.arange(int(most_odd * len(ordered)) + 1)
    below = len(ordered) - above
    used = np.minimum(np.maximum(_STEP_VALUES_PER_ODD * above, _STEP_VALUES), below // 2)
    sums = np.append(0, ordered.cumsum())
    step = np.maximum((sums[below] - sums[below - used]) / used - ordered[below - used - 1], least_step)
    ends = ordered[below - 1] + step * (_STRETCH + (_LUCK + np.log(tries)) / np.maximum(above, 1))
    beyond = len(ordered) - np.searchsorted(ordered, ends, "right")
    return float(ends[beyond >= _OUTNUMBER * (above - beyond)].min())
