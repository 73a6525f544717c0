"""The posterior of a Gaussian process that is seen through yes-or-no answers, by expectation propagation.

Rasmussen and Williams 2006, section 3.6, with all sites updated at once and the logistic link integrated numerically.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit, logsumexp

from outsift.arrays import Bools, Floats

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(32)
_STEP = 0.6  # sites that move together overshoot with a full step
_LEAST_STEP = 0.1
_TOLERANCE = 0.02  # in log-odds
_MAX_ROUNDS = 100


@dataclass(frozen=True)
class Posterior:
    """For a point whose prior covariances with the answers are c, the mean rises by c·pulls and the variance falls by
    |root·c|².
    """

    pulls: Floats  # (n,)
    root: Floats  # (n, n)
    log_predictive: float  # summed over the answers: the log probability of each, given the others
    log_evidence: float  # of all answers together, under the prior


def propagate(mean: Floats, covariance: Floats, yes: Bools) -> Posterior:
    """`mean` and `covariance` are the prior's, of the log-odds of a yes."""
    n, signs = len(yes), np.where(yes, 1.0, -1.0)[:, None]
    precision, shifted, moved, variance = np.zeros(n), np.zeros(n), np.zeros(n), covariance.diagonal()
    step, last_change = _STEP, np.zeros(n)
    for _ in range(_MAX_ROUNDS):
        # Each point as the other answers see it, and then with its own.
        others_variance = 1 / (1 / variance - precision)
        others_mean = others_variance * (moved / variance - shifted)
        nodes = others_mean[:, None] + np.sqrt(others_variance)[:, None] * _NODES
        joint = np.log(_WEIGHTS / _WEIGHTS.sum()) + log_expit(signs * (mean[:, None] + nodes))
        predictive = logsumexp(joint, axis=1)
        shares = np.exp(joint - predictive[:, None])
        own_mean = (shares * nodes).sum(axis=1)
        own_variance = np.minimum((shares * (nodes - own_mean[:, None]) ** 2).sum(axis=1), others_variance)
        precision += step * (1 / own_variance - 1 / others_variance - precision)
        shifted += step * (own_mean / own_variance - others_mean / others_variance - shifted)

        scale = np.sqrt(np.maximum(precision, 0))
        factor = np.linalg.cholesky(np.eye(n) + scale[:, None] * covariance * scale)
        root = np.linalg.inv(factor) * scale
        explained = root @ covariance
        pulls = shifted - root.T @ (explained @ shifted)
        before, moved = moved, covariance @ pulls
        variance = covariance.diagonal() - np.square(explained).sum(axis=0)
        change = moved - before
        if np.abs(change).max(initial=0) < _TOLERANCE * step / _STEP:
            break
        if change @ last_change < 0:  # it swings, as when many answers contradict a sure prior
            step = max(step / 2, _LEAST_STEP)
        last_change = change
    # Their equation 3.65, in a form that holds for sites without precision too.
    widening = 1 + precision * others_variance
    offsets = (
        others_mean * (precision * others_mean - 2 * shifted) - shifted**2 * others_variance
    ) / widening
    evidence = predictive - np.log(factor.diagonal()) + (shifted * moved + np.log(widening) + offsets) / 2
    return Posterior(pulls, root, float(predictive.sum()), float(evidence.sum()))
