"""From scores to the rows that go, without emptying a class."""

import numpy as np
import pandas as pd

from outsift.arrays import Bools, Floats, Ints
from outsift.config.clean import DetectOptions
from outsift.data.columns.labels import RARE_BELOW
from outsift.data.equal_rows import first_equal_row
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Scores, count_at, ranking

DEFAULT_RATE = 0.03  # for a detector that only ranks


def select(data: LabelledRows, scores: Scores, options: DetectOptions) -> Bools:
    """The rows that the settings would remove."""
    twins = first_equal_row(data.X.values)
    if (rate := rate_of(scores, options)) is None:
        return auto_removal(scores.p_wrong, data.labels, twins)
    return rate_removal(scores.score, data.labels, rate, twins)


def rate_of(scores: Scores, options: DetectOptions) -> float | None:
    """The share of rows to remove, or None where `p_wrong` decides."""
    return DEFAULT_RATE if options.rate is None and not scores.has_chances else options.rate


def auto_removal(p_wrong: Floats, labels: Ints, twins: Ints | None = None) -> Bools:
    """The rows more likely wrong than right, the surest first, up to half of each class."""
    order = _removable(p_wrong, labels, np.bincount(labels) // 2, twins)
    return _mask(order[p_wrong[order] > 0.5], len(labels))


def rate_removal(score: Floats, labels: Ints, rate: float, twins: Ints | None = None) -> Bools:
    """The top `rate` of the rows, passing over those whose class has lost three times that share."""
    sizes = np.bincount(labels)
    caps = np.minimum(np.floor(np.round(3 * rate * sizes, 9)).astype(int), sizes - 1)
    return _mask(_removable(score, labels, caps, twins)[: count_at(rate, len(labels))], len(labels))


def _removable(score: Floats, labels: Ints, caps: Ints, twins: Ints | None) -> Ints:
    """The rows that may go, oddest first. Rows that share a value of `twins` are equal, and one of them stays."""
    order = ranking(score)
    if twins is not None:
        sets = pd.Series(twins[order])
        order = order[sets.duplicated(keep="last") | ~sets.duplicated(keep=False)]
    caps = np.where(np.bincount(labels) < RARE_BELOW, 0, caps)
    place_in_class = pd.Series(order).groupby(labels[order]).cumcount().to_numpy()
    return np.asarray(order[place_in_class < caps[labels[order]]])


def _mask(rows: Ints, n: int) -> Bools:
    mask = np.zeros(n, dtype=bool)
    mask[rows] = True
    return mask
