"""The metrics for numbers."""

from collections.abc import Mapping

import numpy as np

from outsift.arrays import Floats
from outsift.targets.base import Metric, Predictions

_MAX_ERROR = 1e60  # beyond it, the variance of the squared errors overflows


class Error(Metric):
    """A metric whose values are errors, negated. Its gain is reported as a share of the untouched error."""


def _less_absolute_error(truth: Floats, predicted: Predictions) -> Floats:
    return -np.minimum(np.abs(truth - predicted.values), _MAX_ERROR)


def _less_squared_error(truth: Floats, predicted: Predictions) -> Floats:
    return -np.square(_less_absolute_error(truth, predicted))


def _spearman_pseudo_values(truth: Floats, predicted: Predictions) -> Floats:
    """Values whose mean is Spearman's correlation, and whose variance is that of a correlation of these ranks."""
    u, v = _standard_ranks(truth), _standard_ranks(predicted.values)
    return np.asarray(u * v + np.mean(u * v) * (1 - (u * u + v * v) / 2))


def _standard_ranks(values: Floats) -> Floats:
    ordered = np.sort(values)
    ranks = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return np.asarray((ranks - ranks.mean()) / (ranks.std() or 1))


# Dropping a true tail lowers the absolute error, by moving a model from the mean towards the median. It does
# not make the model order the rows any better.
NUMBER_METRICS: Mapping[str, Metric] = {
    "mae": Error("mean absolute error", _less_absolute_error, guard="spearman"),
    "mse": Error("mean squared error", _less_squared_error, guard="spearman"),
    "spearman": Metric("rank correlation", _spearman_pseudo_values),
}
