"""How right values scatter round the pooled forecast, and how often each kind of error happens."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.special import gammaln

from outsift.arrays import Array, Floats, Ints
from outsift.detectors.residuals.forecast import Forecast
from outsift.detectors.residuals.shape import Scale, Shape
from outsift.detectors.residuals.slips import FACTORS, FIRST_FACTOR, N_WAYS, RIGHT, SENTINEL, STRAY, WILD

_ROUNDS = 8
_FREEDOMS = (4.0, 6.0, 10.0)
_KNOTS = np.linspace(-2, 2, 5)
_SPREAD_RIDGE = 10.0
_MATTERS = 0.4  # deviations of the target. Another row's value that is nearer than this hardly is an error.
_WILD_WIDTH, _WILD_SPREADS = 1.5, 3  # a wild value is out by deviations of the target, and of its row
_PEERS = 200
_GRID = np.sinh(np.linspace(-3, 3, 121))
_TINY = 1e-300
# The share of the rows that is supposed to have gone each way, and the most rows that this counts for.
PRIOR = np.array([0, 0.005, 0.002, *[0.0002] * (N_WAYS - SENTINEL)])
_PRIOR_ROWS = 500


class Belief(NamedTuple):
    """Of each row's true value: the chance of each pile, and otherwise a Student's t on the scale."""

    centre: Floats
    spread: Floats
    piles: Floats  # (n, piles)

    def take(self, rows: Array | slice) -> "Belief":
        return Belief(*(own[rows] for own in self))


def student(errors: Floats, spread: Floats | float, freedom: float) -> Floats:
    """The density of Student's t."""
    height = np.exp(gammaln((freedom + 1) / 2) - gammaln(freedom / 2)) / np.sqrt(np.pi * freedom)
    distance = np.minimum(np.abs(errors / spread), 1e20)
    return np.asarray(height / spread * (1 + np.square(distance) / freedom) ** (-(freedom + 1) / 2))


@dataclass(frozen=True)
class Noise:
    shape: Shape
    scale: Scale
    weights: Floats  # (M,) of the members
    offset: float
    clue_means: Floats
    slopes: Floats  # from the clues to the logarithm of the spread
    freedom: float
    pile_curves: tuple[tuple[Floats, Floats], ...]  # for each pile, points from its forecast to its chance
    strays: Floats  # the density, at `_GRID`, of the value of a row drawn at random
    pile_shares: Floats

    def believe(self, forecast: Forecast) -> Belief:
        centre = forecast.members @ self.weights + self.offset
        spread = np.exp((_clues(forecast, centre) - self.clue_means) @ self.slopes[1:] + self.slopes[0])
        # A little over the deviation of rounding to the step, so that a count is never foreseen exactly.
        value = self.scale.back(centre)
        rounding = self.shape.step(value) * self.scale.slope(value) / 3
        piles = np.zeros_like(forecast.piles)
        for place, curve in enumerate(self.pile_curves):
            piles[:, place] = np.interp(forecast.piles[:, place], *curve)
        piles /= np.maximum(piles.sum(axis=1, keepdims=True) / 0.999, 1)
        return Belief(centre, np.sqrt(np.square([spread, rounding, forecast.beyond]).sum(axis=0)), piles)

    def density(self, belief: Belief, y: Floats) -> Floats:
        """Of plain values, per unit of the scale."""
        return student(self.scale(y) - belief.centre, belief.spread, self.freedom)

    def marginal(self, y: Floats) -> Floats:
        """How likely each value is for a row drawn at random."""
        density = (1 - self.pile_shares.sum()) * np.interp(self.scale(y), _GRID, self.strays, 0, 0)
        pile = self.shape.pile_of(y)
        return np.where(pile < 0, density, np.append(self.pile_shares, 0)[pile])

    def rarity(self, y: Floats, most: float) -> Floats:
        """How many times thinner the values lie here than if they were spread evenly over their range."""
        low, high = self.scale.back(np.array([-3.0, 3.0]))
        density = self.marginal(y) * self.scale.slope(y) * (high - low)
        return np.where(self.shape.pile_of(y) < 0, 1 / (density + 1 / most), 0)

    def if_multiplied(self, belief: Belief, y: Floats, factors: Floats) -> Floats:
        """(n, factors): the density of each value if it is that many times the true one."""
        share = (y != 0) * self.shape.is_plain(y) * (1 - belief.piles.sum(axis=1)) / self.scale.slope(y)
        true = y / factors[:, None]
        return np.asarray(
            (share * self.density(belief, true) * self.scale.slope(true) / np.abs(factors[:, None])).T
        )

    def likelihoods(self, belief: Belief, y: Floats) -> Floats:
        """(n, N_WAYS): how likely each value is if it went each way. The column for swaps is left at 0."""
        z, plain = self.scale(y), 1 - belief.piles.sum(axis=1)
        table = np.zeros((len(y), N_WAYS))
        table[:, RIGHT] = plain * self.density(belief, y) + _TINY
        table[:, STRAY] = marginal = self.marginal(y)
        table[:, STRAY] *= 1 - np.exp(-np.square(np.minimum(np.abs(z - belief.centre), 9) / _MATTERS))
        table[:, WILD] = student(z - belief.centre, np.hypot(_WILD_WIDTH, _WILD_SPREADS * belief.spread), 1)
        table[:, SENTINEL] = np.isin(y, self.shape.sentinels)
        table[:, FIRST_FACTOR:] = self.if_multiplied(belief, y, FACTORS)
        pile = self.shape.pile_of(y)
        rows = np.flatnonzero(pile >= 0)
        table[rows] = 0
        table[rows, RIGHT], table[rows, STRAY] = belief.piles[rows, pile[rows]], marginal[rows]
        return table


def fit_noise(forecast: Forecast, y: Floats, shape: Shape, scale: Scale) -> tuple[Noise, Floats]:
    """Maximum likelihood by expectation and maximisation. Also gives the rate of each way."""
    z, pile, plain = scale(y), shape.pile_of(y), shape.is_plain(y)
    n_members = forecast.members.shape[1]
    centre = forecast.members.mean(axis=1)
    clues = _clues(forecast, centre)
    slopes = np.append(np.log(np.quantile(np.abs(z - centre)[plain], 0.6) + 1e-4), np.zeros(clues.shape[1]))
    curves = tuple(_pile_curve(own, pile == place) for place, own in enumerate(forecast.piles.T))
    shares = np.bincount(pile + 1, minlength=len(curves) + 1)[1:] / len(y)
    equal = np.full(n_members, 1 / n_members)
    noise = Noise(shape, scale, equal, 0.0, clues[plain].mean(axis=0), slopes, 4.0, curves, 0 * _GRID, shares)
    rates = np.append(0.95, 5 * PRIOR[1:])
    for _ in range(_ROUNDS):
        belief = noise.believe(forecast)
        noise = replace(noise, strays=_strays(belief.take(plain), noise.freedom))
        table = noise.likelihoods(belief, y)
        rates = fit_rates(table, np.ones(len(y)), rates, 3)
        right = rates[RIGHT] * table[:, RIGHT] / (table @ rates)
        noise = _refitted(noise, forecast.take(plain), belief.take(plain), z[plain], right[plain] + 1e-9)
    return noise, rates


def fit_rates(table: Floats, weights: Floats, rates: Floats, rounds: int = 30) -> Floats:
    """The share of the rows that went each way. A way whose rate starts at 0 stays there."""
    supposed = (
        np.pad(PRIOR, (0, len(rates) - N_WAYS), mode="edge") * min(weights.sum(), _PRIOR_ROWS) * (rates > 0)
    )
    for _ in range(rounds):
        counts = rates * ((weights / (table @ rates)) @ table) + supposed
        rates = counts / counts.sum()
    return rates


def _clues(forecast: Forecast, centre: Floats) -> Floats:
    """What the spread may depend on: the size of the value, the rows like it, and the members' discord."""
    nearness = np.maximum(1 - np.abs(np.clip(centre, _KNOTS[0], _KNOTS[-1])[:, None] - _KNOTS), 0)
    discord = np.log(forecast.members.std(axis=1) + 0.02)
    return np.column_stack([nearness, 3 * forecast.roughness, discord])


def _refitted(noise: Noise, forecast: Forecast, belief: Belief, z: Floats, right: Floats) -> Noise:
    """One step for the pool, the spread and the tails, with each row counting as far as it is right."""
    errors = z - belief.centre
    freedom = max(_FREEDOMS, key=lambda own: right @ np.log(student(errors, belief.spread, own) + _TINY))
    squares = np.square(np.minimum(np.abs(errors / belief.spread), 1e6))
    pull = (freedom + 1) / (freedom + squares)
    say = right * pull / np.square(belief.spread)
    means, mean = np.average(forecast.members, axis=0, weights=say), np.average(z, weights=say)
    weights = nnls((forecast.members - means) * np.sqrt(say)[:, None], (z - mean) * np.sqrt(say))[0]
    design = np.column_stack([np.ones(len(z)), _clues(forecast, belief.centre) - noise.clue_means])
    ridge = np.append(1e-6, np.full(design.shape[1] - 1, _SPREAD_RIDGE))
    information = 2 * freedom / (freedom + 3) * (design.T * right) @ design + np.diag(ridge)
    step = np.linalg.solve(information, design.T @ (right * (pull * squares - 1)) - ridge * noise.slopes)
    slopes = noise.slopes + np.clip(step, -1, 1)
    return replace(
        noise, weights=weights, offset=float(mean - means @ weights), slopes=slopes, freedom=freedom
    )


def _strays(belief: Belief, freedom: float) -> Floats:
    """The model's own mixture over the rows, so that a bump which it cannot draw is no sign of strays."""
    order = np.argsort(belief.centre)
    peers: Ints = order[((np.arange(_PEERS) + 0.5) * len(order) / _PEERS).astype(int)]
    spread = np.hypot(belief.spread[peers], 0.1)
    return np.asarray(student(_GRID[:, None] - belief.centre[peers], spread, freedom).mean(axis=1))


def _pile_curve(forecast: Floats, inside: Array) -> tuple[Floats, Floats]:
    """The share of the rows that are in the pile, in bands of the forecast."""
    edges = np.unique([*np.quantile(forecast, [0.2, 0.4, 0.6, 0.8]), 0.03, 0.1, 0.3, 0.7, 0.9, 0.97])
    bands = np.unique(np.searchsorted(edges, forecast), return_inverse=True)[1]
    sizes = np.bincount(bands)
    shares = (np.bincount(bands, inside) + 2 * inside.mean()) / (sizes + 2)
    return np.bincount(bands, forecast) / sizes, shares
