"""Weighing two noise models: even flips alone, and with routes from one class to another."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from outsift.arrays import Bools, Floats
from outsift.detectors.consensus.pooling import NoiseModel, Posterior
from outsift.detectors.consensus.sample import Sample

PAIRS_PER_CLASS = 4
_MAX_BLENDED_CLASSES = 50
_LOPSIDED = 0.1  # odds
_MAX_ONE_WAY = (0.28, 0.45)  # from a class that fades into others, and from a clear one
CLEAR = 0.9  # the clarity from which a class counts as clear-cut
_OVERLAP_COST = 0.6  # nats per claimed row and per unit of clarity below that


@dataclass(frozen=True)
class NoiseFit:
    """Two models with their probabilities: even flips alone, and with routes."""

    models: tuple[tuple[float, NoiseModel], ...]
    blends: Bools  # (K, K): the pairs of classes that may overlap
    log_likelihood: float
    gain: float  # the nats by which they explain the labels better than no flips do

    def mean(self, read: Callable[[NoiseModel], Floats]) -> Floats:
        """Something of a model, averaged over the two."""
        return np.asarray(np.sum([p * read(model) for p, model in self.models], axis=0))


def fit_noise_models(sample: Sample) -> NoiseFit:
    pairs = _likely_pairs(_floors(sample, sample.scores.sum(axis=0)))
    none = np.zeros_like(pairs)
    blends = pairs & ~sample.apart & (2 < len(pairs) <= _MAX_BLENDED_CLASSES)
    clean, _ = Posterior(sample, none, blends, clean=True).fit()
    even, even_cost = Posterior(sample, none, blends).fit()
    routed, routed_cost = _fit_routes(sample, pairs, blends, even)
    chance = float(expit(even_cost - routed_cost - _overlap_cost(sample, routed)))
    models = (1 - chance, even), (chance, routed)
    fit = sum(p * model.log_likelihood(sample) for p, model in models)
    return NoiseFit(models, blends, fit, fit - clean.log_likelihood(sample))


def fit_one_route(sample: Sample, fit: NoiseFit, route: tuple[int, int]) -> NoiseModel:
    """The best model in which labels flip from one class to one other, and in no other way."""
    routes, even = np.zeros_like(fit.blends), fit.models[0][1]
    routes[route] = True
    posterior = Posterior(sample, routes, fit.blends, clean=True)
    return posterior.fit(even, _floors(sample, even.shares(sample.scores)))[0]


def _fit_routes(sample: Sample, routes: Bools, blends: Bools, even: NoiseModel) -> tuple[NoiseModel, float]:
    # A gentle slope mimics a floor of flips well enough to hold the search. So the search starts from the floors,
    # and may not blend two classes of which only one strays into the other.
    floors = _floors(sample, even.shares(sample.scores))
    lopsided = np.abs(floors - floors.T) > _LOPSIDED + np.minimum(floors, floors.T)
    while True:
        model, cost = Posterior(sample, routes, blends & ~lopsided).fit(even, floors)
        flips = model.flips / (model.flips + model.flips.diagonal()[:, None])
        # Two classes whose labels mix like a coin toss overlap. That does not make either label wrong.
        most = np.interp(model.clarity(sample), (CLEAR - 0.05, CLEAR + 0.03), _MAX_ONE_WAY)[:, None]
        overlapping = (model.routed > 0.1) & (flips > most)
        if not overlapping.any():
            return model, cost
        routes, lopsided = routes & ~overlapping, lopsided & ~(overlapping | overlapping.T)


def _floors(sample: Sample, scores: Floats) -> Floats:
    """(K, K): among the rows that score highest for a class, the odds of each label against its own."""
    odds = np.empty((len(scores), len(scores)))
    for k, size in enumerate(np.bincount(sample.labels)):
        top = np.argsort(-scores[k], kind="stable")[: max(3, int(0.6 * size))]
        counts = np.bincount(sample.labels[top], sample.weights[top], len(scores))
        odds[k] = np.minimum((counts + 0.3) / (counts[k] + 1), 0.8)
    np.fill_diagonal(odds, 0)
    return odds


def _likely_pairs(floors: Floats) -> Bools:
    """(K, K): for each true class, the few other labels that its rows carry most."""
    places = np.argsort(np.argsort(-floors, axis=1, kind="stable"), axis=1)
    return np.asarray(places < min(PAIRS_PER_CLASS, len(floors) - 1))


def _overlap_cost(sample: Sample, model: NoiseModel) -> float:
    """The nats that routes must earn besides.

    Many a real class fades into the others and never gets purer than 70 %. On enough rows that ceiling would pass
    for a route, so the demand grows with the rows that the route claims.
    """
    claimed = model.shares(sample.scores) @ sample.weights * model.routed.sum(axis=1)
    return float(_OVERLAP_COST * claimed @ np.maximum(CLEAR - model.clarity(sample), 0))
