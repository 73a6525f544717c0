"""The chance that a new row is wrong, at the batch's own rate of errors.

A detector that was fitted to cleaned rows has seen next to no error, and would believe any label.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from outsift.arrays import Floats, Ints
from outsift.detectors.base import Scores
from outsift.targets import Target

_SUPPOSED_RATE = 0.03  # a detector's score is the log-odds of an error when about this share is wrong
_ROUNDS = 10
_SURE = 0.85  # the chance from which the rival is suggested


def at_own_rate(new: Scores, new_strata: Ints, usual: Floats, usual_strata: Ints, target: Target) -> Scores:
    """`usual` are the held-out scores of right rows. The model and the counts must both say that a row is wrong."""
    by_count = 1 - _local_false_discovery_rates(_p_values(new.score, new_strata, usual, usual_strata))
    rate = _SUPPOSED_RATE
    for _ in range(_ROUNDS):
        by_both = np.minimum(expit(new.score + logit(rate) - logit(_SUPPOSED_RATE)), by_count)
        rate = float(np.clip(by_both.mean(), _SUPPOSED_RATE, 0.5))
    p_wrong = np.maximum(new.p_wrong, by_both if new.excused is None else by_both * ~new.excused)
    suggested = np.where(~target.known(new.suggested) & (p_wrong >= _SURE), new.rival, new.suggested)
    return replace(new, p_wrong=p_wrong, suggested=suggested, ambiguous=new.ambiguous & ~(p_wrong > 0.5))


def _p_values(scores: Floats, strata: Ints, usual: Floats, usual_strata: Ints) -> Floats:
    """Conformal, and within each class, so that more rows of a hard class are no sign of errors."""
    p_values = np.ones(len(scores))
    for stratum in np.unique(strata):
        own, peers = strata == stratum, np.sort(usual[usual_strata == stratum])
        p_values[own] = 1 - np.searchsorted(peers, scores[own]) / (len(peers) + 1)
    return p_values


def _local_false_discovery_rates(p_values: Floats) -> Floats:
    """Right rows have a flat density of p-values. Grenander's estimate of the batch's shows how many more there are."""
    from scipy.optimize import isotonic_regression  # slow to import, and only a run with a reference needs it

    levels, place, counts = np.unique(p_values, return_inverse=True, return_counts=True)
    widths = isotonic_regression(np.diff(levels, prepend=0) / counts, weights=counts).x
    return np.asarray(np.minimum(len(p_values) * widths, 1)[place])
