"""Choosing a noise model: even flips, unless the labels clearly stray along routes between classes."""

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.detectors.consensus.pooling import NoiseModel, Posterior, Sample

_ROUTES_PER_CLASS = 4
_MAX_ONE_WAY = 0.45
_MAX_BOTH_WAYS = 0.6
_CLEAR = 0.9  # how sure of a class's rows the members must be on average, for its routes to come free
_OVERLAP_COST = 0.5


def fit_noise_model(sample: Sample) -> NoiseModel:
    """Fit with routes and without, and keep the more probable."""
    n_classes = sample.scores.shape[1]
    pairs = _likely_pairs(_anchor_odds(sample, sample.scores.sum(axis=0)))
    posterior = Posterior(sample, pairs, np.zeros(len(pairs[0]), dtype=bool))
    even, even_cost = posterior.fit(posterior.start(0.1, np.zeros((n_classes, n_classes)), None))
    # A gentle slope mimics a floor of flips well enough to hold the search, so it starts from the floors instead.
    floors = _anchor_odds(sample, even.shares(sample.scores))
    rate = float(1 - even.flips.diagonal().mean()) / 4
    allowed = np.ones(len(pairs[0]), dtype=bool)
    while allowed.any():
        posterior = Posterior(sample, pairs, allowed)
        routed, cost = posterior.fit(posterior.start(rate, floors, even))
        flips = routed.flips / (routed.flips + routed.flips.diagonal()[:, None])
        # Two classes whose labels mix like a coin toss overlap. That does not make either label wrong.
        overlapping = allowed & ((flips > _MAX_ONE_WAY) | (flips + flips.T > _MAX_BOTH_WAYS))[pairs]
        if not overlapping.any():
            return routed if cost + _overlap_cost(sample, routed) < even_cost else even
        allowed &= ~overlapping
    return even


def _anchor_odds(sample: Sample, scores: Floats) -> Floats:
    """(K, K): among the rows that score highest for a class, the odds of each label against its own."""
    odds = np.empty((len(scores), len(scores)))
    for k, size in enumerate(np.bincount(sample.labels)):
        top = np.argsort(-scores[k], kind="stable")[: max(3, int(0.6 * size))]
        counts = np.bincount(sample.labels[top], sample.weights[top], len(scores))
        odds[k] = np.minimum((counts + 0.3) / (counts[k] + 1), 0.8)
    return odds


def _likely_pairs(odds: Floats) -> tuple[Ints, Ints]:
    """For each true class, the few other labels that its rows carry most."""
    np.fill_diagonal(odds, -1)
    labels = np.argsort(-odds, axis=1, kind="stable")[:, : min(_ROUTES_PER_CLASS, len(odds) - 1)]
    return np.repeat(np.arange(len(odds)), labels.shape[1]), labels.ravel()


def _overlap_cost(sample: Sample, model: NoiseModel) -> float:
    """What routes must earn besides, in nats, where their class fades into the others.

    Many a real class never gets purer than 70 %, however the members rank it. On enough rows that ceiling would
    pass for a route, so the demand grows with the rows that the route claims.
    """
    shares = model.shares(sample.scores)
    sizes = shares @ sample.weights + 1e-9
    clarity = np.square(shares) @ sample.weights / sizes
    return float(_OVERLAP_COST * (sizes * model.routed.sum(axis=1)) @ np.maximum(_CLEAR - clarity, 0))
