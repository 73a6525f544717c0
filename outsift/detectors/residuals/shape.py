"""What the target's values show by themselves: sentinels, piles, their step, and a scale that suits them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from outsift.arrays import Bools, Floats, Ints
from outsift.data.sentinels import CUSTOMARY

_CODES = np.array(sorted(CUSTOMARY), dtype=float)
_PILE_RATIO = 3  # a pile has this many times the rows of any value near it
_NEAR = 3  # different values on each side
_MIN_PILE = 0.01  # of the rows, at 0 or at an end of the range
_COMMON = 0.2  # of the rows: a value that so many have is a pile anywhere, and never an error
_MIN_ROWS = 10  # in a pile, and outside all piles
_FAR = 10  # times the largest of a handful of values
_BEYOND_CHANCE = 2.5  # standard errors
_STRETCHES = 100
_SMALLEST = 0.02  # of the rows: a scale may be logarithmic down to their values
_MAX_DECIMALS = 8
_MAX_LOG = 700  # of a float
_TRIED = 2.0 ** np.array([-7, -4, -2, -1, 0, 1, 6])  # bends, as multiples of the typical size


@dataclass(frozen=True)
class Shape:
    sentinels: (
        Floats  # the customary codes for a gap that lie far from the values, whether or not a row has them
    )
    piles: Floats  # values that far more rows have than any near them, such as 0 or a cap
    steps: Floats  # (2, places): values, ascending, and the usual distance between neighbouring ones there
    decimals: int | None  # those that nearly all values keep to, if they are rounded at all

    @classmethod
    def of(cls, y: Floats) -> "Shape":
        values, counts = np.unique(y, return_counts=True)
        codes = _far_codes(values, counts)
        too_many = counts[np.isin(values, codes)].sum() >= _COMMON * len(y)
        sentinels = np.setdiff1d(codes, values) if too_many else codes
        kept = ~np.isin(values, sentinels)
        values, counts = values[kept], counts[kept]
        piles = _piles(values, counts)
        # A few stray values between the steps of a count must not make the steps look finer.
        typical = np.quantile(counts, 0.5, weights=counts * ~np.isin(values, piles), method="inverted_cdf")
        common = values[counts >= typical / _PILE_RATIO**2]
        return cls(sentinels, piles, _steps(common if len(common) > 2 else values), _decimals(y))

    def step(self, y: Floats) -> Floats:
        """How finely values of this size are written: 1 for a count."""
        return np.asarray(np.interp(y, *self.steps))

    def with_caps(self, y: Floats, expected: Floats) -> "Shape":
        """A sentinel such as 99999 or 0 is a cap or a floor instead, if the columns put its rows at that end."""
        found = np.intersect1d(self.sentinels[self.sentinels >= 0], y)
        if not len(found):
            return self
        ranks = (pd.Series(expected).rank().to_numpy() - 0.5) / len(y) - 0.5
        leans = np.array([ranks[y == own].sum() * np.sqrt(12 / np.sum(y == own)) for own in found])
        caps = found[leans * np.sign(found - np.median(y)) > _BEYOND_CHANCE]
        return replace(self, sentinels=np.setdiff1d(self.sentinels, caps), piles=np.append(self.piles, caps))

    def pile_of(self, y: Floats) -> Ints:
        """Each value's place in `piles`, or −1."""
        return np.asarray((y[:, None] == self.piles) @ np.arange(1, len(self.piles) + 1) - 1)

    def is_plain(self, y: Floats) -> Bools:
        return ~np.isin(y, np.concatenate([self.sentinels, self.piles]))

    def rounded(self, values: Floats) -> Floats:
        """As the column writes its values."""
        return values if self.decimals is None else np.asarray(np.round(values, self.decimals) + 0.0)


def _steps(values: Floats) -> Floats:
    """The median gap, or a finer one where a stretch has that, as hourly wages do beside yearly ones."""
    if len(values) < 2:
        return np.zeros((2, 1))
    stretches = np.array_split(np.arange(len(values) - 1), np.clip(len(values) // _MIN_ROWS, 1, _STRETCHES))
    gaps = np.diff(values)
    local = np.minimum([np.median(gaps[own]) for own in stretches], np.median(gaps))
    return np.array([values[[own[[0, -1]] for own in stretches]].ravel(), local.repeat(2)])


def _far_codes(values: Floats, counts: Ints) -> Floats:
    """Those that lie past the bulk of the other values by more than that spreads, or out of place below 0."""
    others = ~np.isin(values, _CODES)
    if np.count_nonzero(others) < _MIN_ROWS:
        return np.asarray(_CODES[np.abs(_CODES) > _FAR * np.abs(values[others]).max(initial=1)])
    low, high = np.quantile(values[others], [0.05, 0.95], weights=counts[others], method="inverted_cdf")
    repeated = values[_towering(counts, np.flatnonzero(~others))]
    below = (values[others][0] >= 0) | (np.isin(_CODES, repeated) & (low > 0))
    return np.asarray(_CODES[(2 * low - high > _CODES) | (2 * high - low < _CODES) | (below & (_CODES < 0))])


def _piles(values: Floats, counts: Ints) -> Floats:
    is_edge = np.isin(values, [0, values[0], values[-1]])
    least = np.maximum(np.where(is_edge, _MIN_PILE, _COMMON) * counts.sum(), _MIN_ROWS)
    places = _towering(counts, np.flatnonzero(counts >= least))
    return np.asarray(values[places] if counts.sum() - counts[places].sum() >= _MIN_ROWS else values[:0])


def _towering(counts: Ints, places: Ints) -> Ints:
    """Those of the places whose value has far more rows than any near it."""
    around = np.pad(counts, _NEAR)[places[:, None] + np.delete(np.arange(2 * _NEAR + 1), _NEAR)]
    return np.asarray(places[counts[places] >= _PILE_RATIO * around.max(axis=1)])


def _decimals(y: Floats) -> int | None:
    some = y[:: 1 + len(y) // 2000]
    keeps = (
        np.isclose(np.round(some, d), some, rtol=1e-12, atol=0).mean() > 0.95 for d in range(_MAX_DECIMALS)
    )
    return next((decimals for decimals, kept in enumerate(keeps) if kept), None)


@dataclass(frozen=True)
class Scale:
    """z = (asinh(y / bend) − centre) / width: like y below the bend, like its logarithm above, and of any sign."""

    bend: float
    centre: float = 0.0
    width: float = 1.0

    @classmethod
    def fit(cls, y: Floats, expected: Floats, shape: Shape) -> "Scale":
        """The scale on which `y` differs most evenly from `expected`, by the likelihood of Laplace's distribution."""
        typical = float(np.median(np.abs(expected))) or float(np.abs(y).max()) or 1.0

        def misfit(scale: Scale) -> float:
            errors = np.abs(scale(y) - scale(expected))
            return float(np.log(errors.mean() + 1e-300) - np.log(scale.slope(y)).mean())

        smallest = np.quantile(np.abs(expected), _SMALLEST)
        bends = np.append(typical * _TRIED, [smallest] * bool(0 < smallest < typical * _TRIED[0]))
        best = min(map(cls, np.maximum(bends, shape.step(bends)).tolist()), key=misfit)
        z = best(y)
        return cls(best.bend, float(z.mean()), float(z.std()) or 1.0)

    def __call__(self, y: Floats) -> Floats:
        return np.asarray((np.arcsinh(y / self.bend) - self.centre) / self.width)

    def slope(self, y: Floats) -> Floats:
        """dz / dy."""
        return np.asarray(1 / (self.width * np.hypot(y, self.bend)))

    def back(self, z: Floats) -> Floats:
        most = _MAX_LOG - np.log(max(self.bend, 1))
        return np.asarray(self.bend * np.sinh(np.clip(z * self.width + self.centre, -most, most)))
