"""Rows of one unit may accuse each other, though they may never vouch for each other."""

import numpy as np
import pandas as pd

from outsift.arrays import Floats, Ints


def outvoted_odds(units: Ints, labels: Ints, rival: Ints, p_wrong: Floats) -> Floats:
    """(n,) factors of at least 1 on the odds of being wrong: above 1 where more of a row's unit has its rival label.

    What that is worth depends on whether true labels vary within units, so it is read from the table: how much
    oftener the rows that seem wrong are outvoted than those that seem right. Only the root of that ratio is used,
    because the members have often seen the same thing in the features.
    """
    voting = np.bincount(units)[units] > 2
    factors = np.ones(len(units))
    if not voting.any():
        return factors
    keys = units[voting] * (labels.max() + 1)
    counts = pd.Series(keys + labels[voting]).value_counts()
    own, other = (counts.reindex(keys + some[voting], fill_value=0).to_numpy() for some in (labels, rival))
    outvoted, wrong = other > own, p_wrong[voting]
    if_right = ((1 - wrong) @ outvoted + 1) / ((1 - wrong).sum() + 1)
    if_wrong = (wrong @ outvoted + if_right) / (wrong.sum() + 1)
    factors[voting] = np.where(outvoted, np.sqrt(max(if_wrong / if_right, 1)), 1)
    return factors
