"""Confidence intervals for a gain measured on overlapping training sets."""

import numpy as np
from scipy.special import stdtrit

from outsift.arrays import Floats


def corrected_interval(gains: Floats, test_to_train: float) -> tuple[float, float, float]:
    """The mean of the per-fold `gains`, and the ends of its 95 % interval.

    Folds share training rows, so their gains are not independent and a plain t interval is too narrow.
    Nadeau and Bengio (2003) add the ratio of test to training rows to the 1 / folds in the variance.
    """
    mean = float(np.mean(gains))
    margin = stdtrit(len(gains) - 1, 0.975) * np.sqrt(
        (1 / len(gains) + test_to_train) * np.var(gains, ddof=1)
    )
    return mean, mean - float(margin), mean + float(margin)
