"""The noise model: pooled members say what a row's true class is, and a flip matrix how labels stray from it.

    P(label j | x) = Σₖ q(k | x) · flips[k, j],   q = softmax(blend · Σₘ weightₘ · scoreₘ(x) + bias)

Everything is fitted to the given labels at once, by maximum posterior. Flips show as a floor: where the members
are surest of class k, other labels do not die out but level off at flips[k].
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize

from outsift.arrays import Bools, Floats
from outsift.detectors.consensus.sample import SMALL_CLASS, Sample

# The priors, in nats.
_WEIGHT_SPREAD = 25.0  # against members' weights that differ, relative to their sum
_SHARPNESS = (1.0, 0.15)  # shape and rate of a gamma prior on the sum of the weights
# Between classes that lie apart no row shows where the boundary is, and the likelihood would blur it, or push it into
# one class to pass off the flips there as overlap. So it is held sharp and midway.
_SHARPNESS_IF_APART = 4.0  # the least sum of the weights
_BIAS = (0.005, 2.0)  # against biases away from the log class shares: as a rule, and if all classes lie apart
_RATE = (3.0, 8.0, 30.0)  # against a rate near 0, against any rate, and steeply against one near guessing
_ROUTE = (1.5, 2.0)  # a route that carries c rows costs 1.5 · log(1 + c / 2), so that few routes are used
_BLEND = 6.0  # per unit of blending


@dataclass(frozen=True)
class NoiseModel:
    """A fitted model. Labels flip at one even rate, and besides along a few routes from one class to another."""

    weights: Floats  # (M,)
    bias: Floats  # (K,)
    blend: Floats | None  # (K, K), symmetric: draws the scores of classes that overlap towards each other
    flips: Floats  # (K, K): P(label is the column | true class is the row)
    routed: Floats  # (K, K): the part of `flips` that is due to routes

    def shares(self, scores: Floats) -> Floats:
        """(K, n) for standardised scores (M, K, n): q, the probability of each true class before the label is seen."""
        pooled = (self.weights @ scores.reshape(len(scores), -1)).reshape(scores.shape[1:])
        logits = (pooled if self.blend is None else self.blend @ pooled) + self.bias[:, None]
        odds = np.exp(np.maximum(logits - logits.max(axis=0), -600))  # never 0, so that its log is finite
        return np.asarray(odds / odds.sum(axis=0))

    def log_likelihood(self, sample: Sample) -> float:
        """Of the sample's labels."""
        joint = self.shares(sample.scores) * self.flips.take(sample.labels, axis=1)
        return float(sample.weights @ np.log(joint.sum(axis=0)))

    def clarity(self, sample: Sample) -> Floats:
        """(K,) the mean share that q gives a class on that class's true rows: 1 where it is fully separable."""
        shares = self.shares(sample.scores)
        return np.asarray(np.square(shares) @ sample.weights / (shares @ sample.weights + 1e-9))


class Posterior:
    """The negative log posterior over one vector: weights, biases, the even rate, routes and blends.

    The rate and the routes are square roots of row counts, which gives them all about the same curvature.
    """

    def __init__(self, sample: Sample, routes: Bools, blends: Bools, clean: bool = False) -> None:
        """`routes` and `blends` (K, K) mark the pairs of classes that may have one. `clean` allows next to no flips."""
        self.sample = sample
        self.all_apart = bool(sample.apart.all())
        n_members, n_classes, _ = sample.scores.shape
        self.sizes = sample.per_class(sample.weights)
        self.n = self.sizes.sum()
        self.routes, self.blends = np.nonzero(routes), np.nonzero(np.triu(blends | blends.T))
        self.bias_pull = np.where(self.all_apart & (self.sizes >= SMALL_CLASS), _BIAS[1], _BIAS[0])
        self.n_rivals = max(1, int((self.sizes >= SMALL_CLASS).sum()) - 1)
        # No class can have received more flips than it has rows.
        self.room = 0.8 * self.sizes / (self.n - self.sizes) if n_classes > 2 else np.ones(2)
        if clean:
            self.room = np.full(n_classes, 0.5 / self.n / (n_classes - 1))
        lengths = [n_members, n_classes, 1, len(self.routes[0]), len(self.blends[0])]
        ends = np.cumsum(lengths)
        self.parts = [slice(end - length, end) for end, length in zip(ends, lengths, strict=True)]
        self.steps = np.repeat([10, 7 * np.sqrt(n_classes), 2 * self.n**0.5, 2 * self.n**0.5, 3], lengths)
        self.steps /= np.sqrt(self.n)

    def start(self, like: NoiseModel | None, floors: Floats | None) -> Floats:
        """A neutral vector, or one that is sharper than `like` and has the odds `floors` (K, K) on its routes."""
        if like is None or floors is None:
            n_members = len(self.sample.scores)
            weights, bias, rate = np.full(n_members, 3 / n_members), np.log(self.sizes / self.n), 0.1
            routes = np.ones(len(self.routes[0]))
        else:
            weights, bias, rate = 1.5 * like.weights, like.bias, (1 - like.flips.diagonal().mean()) / 4
            routes = np.sqrt(floors[self.routes] * self.sizes[self.routes[0]])
            strayed = floors.max(axis=1) - floors.max(axis=0)
            bias = 1.5 * bias + 3 * strayed  # a class that loses rows is larger than it looks
        return np.concatenate(
            [weights, bias, [np.sqrt(rate * self.n)], routes, np.zeros(len(self.blends[0]))]
        )

    def fit(self, like: NoiseModel | None = None, floors: Floats | None = None) -> tuple[NoiseModel, float]:
        """The optimum nearest to `start(like, floors)`, and its cost in nats."""
        start = self.start(like, floors)
        low, high = np.zeros(len(start)), np.full(len(start), np.inf)
        weights, bias, rate, routes, blends = self.parts
        low[bias], low[rate], low[routes] = -np.inf, 0.1, 0.05
        low[weights] = self.all_apart * _SHARPNESS_IF_APART / len(self.sample.scores)
        high[rate] = np.sqrt(self.n * min(0.7 * self.n_rivals, 1.5))
        high[routes], high[blends] = np.sqrt(0.9 * self.sizes[self.routes[0]]), 0.5
        patience = int(np.clip(2e7 / self.sample.scores[0].size, 15, 150))  # less with hundreds of classes
        found = minimize(
            self._in_steps,
            start / self.steps,
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(low / self.steps, np.maximum(low, high) / self.steps),
            options={"ftol": 1e-8, "gtol": 0.03, "maxiter": patience, "maxcor": 15},
        )
        return self.model(found.x * self.steps), float(found.fun)

    def model(self, vector: Floats) -> NoiseModel:
        """What a vector stands for."""
        weights, bias, rate, routes, blends = (vector[part] for part in self.parts)
        routed, blend = np.zeros((len(bias), len(bias))), None
        routed[self.routes] = routes**2 / self.sizes[self.routes[0]]
        odds = routed + np.minimum(rate**2 / self.n / self.n_rivals, self.room)
        np.fill_diagonal(odds, 1)
        total = odds.sum(axis=1, keepdims=True)
        if len(blends):
            blend = np.zeros_like(odds)
            blend[self.blends] = blend[self.blends[::-1]] = blends
            np.fill_diagonal(blend, 1 - blend.sum(axis=1))
        return NoiseModel(weights, bias, blend, odds / total, routed / total)

    def cost(self, vector: Floats) -> tuple[float, Floats]:
        """The negative log posterior and its gradient."""
        misfit, misfit_slopes = self._misfit(vector)
        penalty, penalty_slopes = self._penalty(vector)
        return misfit + penalty, misfit_slopes + penalty_slopes

    def _in_steps(self, steps: Floats) -> tuple[float, Floats]:
        cost, slopes = self.cost(steps * self.steps)
        return cost, slopes * self.steps

    def _misfit(self, vector: Floats) -> tuple[float, Floats]:
        """The negative log likelihood and its gradient. `by_x` is the derivative by x."""
        sample, model = self.sample, self.model(vector)
        scores = sample.scores.reshape(len(sample.scores), -1)
        shares, to_label = model.shares(sample.scores), model.flips.take(sample.labels, axis=1)
        likelihood = (shares * to_label).sum(axis=0)
        pull = shares * (sample.weights / likelihood)
        by_logit = shares * sample.weights - pull * to_label
        by_flip = -sample.per_class(pull)
        by_odds = by_flip - (by_flip * model.flips).sum(axis=1, keepdims=True)
        by_odds *= model.flips.diagonal()[:, None]
        np.fill_diagonal(by_odds, 0)
        by_pooled, by_blend = by_logit, np.zeros(0)
        if model.blend is not None:
            by_pooled = model.blend @ by_logit
            by_entry = by_logit @ (model.weights @ scores).reshape(shares.shape).T
            by_entry -= by_entry.diagonal().copy()[:, None]
            by_blend = (by_entry + by_entry.T)[self.blends]
        rate, routes = vector[self.parts[2]], vector[self.parts[3]]
        per_rival = rate / self.n / self.n_rivals
        by_rate = 2 * per_rival * (by_odds.sum(axis=0) @ (rate * per_rival < self.room))
        by_route = 2 * routes * by_odds[self.routes] / self.sizes[self.routes[0]]
        slopes = np.concatenate(
            [scores @ by_pooled.ravel(), by_logit.sum(axis=1), by_rate, by_route, by_blend]
        )
        return float(-sample.weights @ np.log(likelihood)), slopes

    def _penalty(self, vector: Floats) -> tuple[float, Floats]:
        """The negative log prior and its gradient, a term for each part of the vector."""
        weights, bias, (root,), routes, blends = (vector[part] for part in self.parts)
        total = weights.sum() + 0.3
        uneven = (weights - (total - 0.3) / len(weights)) / total
        spread, shift = uneven @ uneven, bias - np.log(self.sizes / self.n)
        rate = root**2 / (self.n + root**2)
        wall = _RATE[2] * (2 * rate) ** 4
        costs = (
            _WEIGHT_SPREAD * spread / 2 + _SHARPNESS[1] * total - _SHARPNESS[0] * np.log(total),
            self.bias_pull @ shift**2 / 2,
            _RATE[1] * rate + wall - _RATE[0] * np.log(rate),
            _ROUTE[0] * np.log1p(routes**2 / _ROUTE[1]).sum(),
            _BLEND * blends.sum(),
        )
        slopes = (
            (_WEIGHT_SPREAD * (uneven - spread) - _SHARPNESS[0]) / total + _SHARPNESS[1],
            self.bias_pull * shift,
            [(_RATE[1] * rate + 4 * wall - _RATE[0]) * 2 * (1 - rate) / root],
            2 * _ROUTE[0] * routes / (_ROUTE[1] + routes**2),
            np.full(len(blends), _BLEND),
        )
        return float(sum(costs)), np.concatenate(slopes)
