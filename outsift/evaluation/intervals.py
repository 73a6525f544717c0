"""Confidence intervals for a gain measured on overlapping training sets."""

import numpy as np
from scipy.special import stdtrit

from outsift.arrays import Floats, Ints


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


def row_interval(
    gains: Floats, weights: Floats, clusters: Ints, test_to_train: float
) -> tuple[float, float, float]:
    """The weighted mean of the per-row `gains`, each averaged over the repeats, and the ends of its 95 % interval.

    The variance of whole folds is mostly the luck of one fit, which repeats average out, so an interval built on
    it misses real gains on a small table. This one takes the variance between rows, or between the `clusters`
    of rows that move together, and widens it by all rows / training rows, which is what Nadeau and Bengio's
    correction comes to over many folds. `weights` add up to 1, and `clusters` are numbered from 0.
    """
    mean = float(weights @ gains)
    residuals = np.bincount(clusters, weights * (gains - mean))
    variance = (1 + test_to_train) * len(residuals) / (len(residuals) - 1) * (residuals @ residuals)
    margin = float(stdtrit(len(residuals) - 1, 0.975) * np.sqrt(variance))
    return mean, mean - margin, mean + margin
