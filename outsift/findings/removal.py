"""From scores to the rows that go, without emptying a class."""

import numpy as np
import pandas as pd

from outsift.arrays import Bools, Ints
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Scores, count_at, ranking

DEFAULT_RATE = 0.03  # for a detector that only ranks


def select(
    rows: LabelledRows, scores: Scores, rate: float | None, beside: LabelledRows | None = None
) -> Bools:
    """The top `rate` of the rows, or without one those more likely wrong than right; both within the target's caps.

    The rows `beside` them are a reference's, which count towards the size of each class.
    """
    if rate is None and scores.odd is not None:
        return scores.odd
    if rate is None:
        likely = np.flatnonzero(scores.p_wrong > 0.5)
        order = _removable(rows, likely[ranking(scores.p_wrong[likely])], rate, beside)
    else:
        order = _removable(rows, ranking(scores.score), rate, beside)[: count_at(rate, len(rows))]
    chosen = np.zeros(len(rows), dtype=bool)
    chosen[order] = True
    return chosen


def _removable(rows: LabelledRows, order: Ints, rate: float | None, beside: LabelledRows | None) -> Ints:
    """Those of the rows in `order`, which has the oddest first, that may go. Of several equal rows, one stays."""
    sets = rows.equal[order]
    sizes = np.bincount(rows.equal)[sets]
    order = order[(sizes == 1) | (pd.Series(sets).groupby(sets).cumcount().to_numpy() < sizes - 1)]
    labels = rows.labels if beside is None else np.concatenate([rows.labels, beside.labels])
    strata = rows.target.strata(labels)[order]
    place_in_stratum = pd.Series(order).groupby(strata).cumcount().to_numpy()
    return np.asarray(order[place_in_stratum < rows.target.caps(labels, rate)[strata]])
