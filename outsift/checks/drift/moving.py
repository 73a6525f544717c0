"""Columns that move on from one batch to the next by their nature: parts of dates, and counters."""

import numpy as np
import pandas as pd

from outsift.arrays import Floats
from outsift.data.columns.stamps import comes_in_runs, could_be_stamp
from outsift.data.names import words

_CALENDAR = {
    "date", "datetime", "timestamp", "year", "yr", "quarter", "season", "month", "mnth", "week", "weekday",
    "day", "dayofweek", "dayofyear", "dow", "doy", "hour",
}  # fmt: skip
_NUMBERING = {"no", "nr", "num", "number", "name", "index"}
_IN_ORDER = 0.9  # Spearman's correlation with the order of the rows
_LATE = 0.1  # of a batch's rows, which may come from before the reference's end
_MAX_LEAP = 3  # how far after the reference's end a batch may begin, in lengths of the reference


def is_calendar(name: str) -> bool:
    """As `month`, `order_year` and `week_no` are, and `hours_per_week` and `day_minutes` are not."""
    own = [word for word in words(name) if word not in _NUMBERING]
    return bool(own) and own[-1] in _CALENDAR and "per" not in own


def counts_on(reference: Floats, batch: Floats) -> bool:
    """Whether a clock or a counter goes on from where the reference ends. Its rows are in their own order."""
    from scipy.stats import spearmanr

    start, end, length = np.quantile(batch, _LATE), reference.max(), np.ptp(reference)
    if not (length and np.quantile(reference, 1 - _LATE) <= start <= end + _MAX_LEAP * length):
        return False
    if start >= end and could_be_stamp(pd.Series(reference)):
        return True
    return bool(abs(spearmanr(reference, np.arange(len(reference))).statistic) >= _IN_ORDER)


def takes_turns(reference: pd.Series, batch: pd.Series) -> bool:
    """Whether levels follow each other like the names of weeks or lots, and the batch just has the next few."""
    codes, levels = pd.factorize(reference)
    goes_back = batch.isin(levels[:-1]).mean() > _LATE
    return not goes_back and 2 * batch.nunique() <= len(levels) and len(levels) > 2 and comes_in_runs(codes)
