"""What the target's values show by themselves: sentinels, piles, their step, and a scale that suits them."""

import re
from dataclasses import dataclass

import numpy as np

from outsift.arrays import Bools, Floats, Ints

_NINES = re.compile(r"-1|-9|-?9{2,}(\.9+)?")
_MAX_PILES = 3
_PILE_RATIO = 3  # a pile has this many times the rows of the commonest value that is none
_NEAR = 3  # different values on each side
_MIN_PILE = 0.01  # of the rows
_MIN_ROWS = 10  # in a pile, and outside all piles
_TRIED = 2.0 ** np.array([-7, -4, -2, -1, 0, 1, 6])  # bends, as multiples of the typical size


@dataclass(frozen=True)
class Shape:
    sentinels: Floats  # such as −999, where that lies outside the bulk of the values
    piles: Floats  # values that far more rows have than any other, such as 0 or a cap
    step: float  # the usual distance between neighbouring values: 1 for a count

    @classmethod
    def of(cls, y: Floats) -> "Shape":
        values, counts = np.unique(y, return_counts=True)
        odd = _are_sentinels(values, counts)
        sentinels, values, counts = values[odd], values[~odd], counts[~odd]
        common = values[counts >= np.median(np.repeat(counts, counts)) / _PILE_RATIO**2]
        gaps = np.diff(common if len(common) > 2 else values)
        return cls(sentinels, values[_piles(counts)], float(np.median(gaps)) if len(gaps) else 0.0)

    def pile_of(self, y: Floats) -> Ints:
        """Each value's place in `piles`, or −1."""
        return np.asarray((y[:, None] == self.piles) @ np.arange(1, len(self.piles) + 1) - 1)

    def is_plain(self, y: Floats) -> Bools:
        return ~np.isin(y, np.concatenate([self.sentinels, self.piles]))


def _piles(counts: Ints) -> Ints:
    """The places of the commonest few values, if they tower over the next commonest and over their neighbours."""
    order = np.argsort(-counts, kind="stable")[: _MAX_PILES + 1]
    top, padded = counts[order], np.pad(counts, _NEAR)
    stands_out = top[:-1] >= np.maximum(_PILE_RATIO * top[1:], max(_MIN_PILE * counts.sum(), _MIN_ROWS))
    stands_out &= counts.sum() - top[:-1].cumsum() >= _MIN_ROWS
    order = order[: np.flatnonzero(np.append(True, stands_out))[-1]]
    around = np.delete(np.arange(2 * _NEAR + 1), _NEAR)
    return np.asarray(order[counts[order] >= _PILE_RATIO * padded[order[:, None] + around].max(axis=1)])


def is_nines(value: float) -> bool:
    """Whether the value is written as people write "unknown" in a column of numbers."""
    return bool(_NINES.fullmatch(f"{value:.12g}"))


def _are_sentinels(values: Floats, counts: Ints) -> Bools:
    """Nines that lie past all but a few of the other values, by more than those spread or on the other side of 0."""
    nines = (np.abs(values) == 1) | (np.abs(np.log10(np.abs(values) + 0.5) % 1 - 0.5) > 0.47)
    nines[nines] = [is_nines(value) for value in values[nines]]
    if np.count_nonzero(~nines) < 2:
        return np.zeros_like(nines)
    low, high = np.quantile(values[~nines], [0.05, 0.95], weights=counts[~nines], method="inverted_cdf")
    lone_negative = (values < 0) & (values[~nines][0] >= 0)
    return np.asarray(nines & ((values < 2 * low - high) | (values > 2 * high - low) | lone_negative))


@dataclass(frozen=True)
class Scale:
    """z = (asinh(y / bend) − centre) / width: like y below the bend, like its logarithm above, and of any sign."""

    bend: float
    centre: float = 0.0
    width: float = 1.0

    @classmethod
    def fit(cls, y: Floats, expected: Floats, step: float) -> "Scale":
        """The scale on which `y` differs most evenly from `expected`, by the likelihood of Laplace's distribution."""
        typical = float(np.median(np.abs(expected))) or float(np.abs(y).max()) or 1.0

        def misfit(scale: Scale) -> float:
            errors = np.abs(scale(y) - scale(expected))
            return float(np.log(errors.mean() + 1e-300) - np.log(scale.slope(y)).mean())

        best = min((cls(max(bend, step)) for bend in (typical * _TRIED).tolist()), key=misfit)
        z = best(y)
        return cls(best.bend, float(z.mean()), float(z.std()) or 1.0)

    def __call__(self, y: Floats) -> Floats:
        return np.asarray((np.arcsinh(y / self.bend) - self.centre) / self.width)

    def slope(self, y: Floats) -> Floats:
        """dz / dy."""
        return np.asarray(1 / (self.width * np.hypot(y, self.bend)))

    def back(self, z: Floats) -> Floats:
        return np.asarray(self.bend * np.sinh(np.clip(z * self.width + self.centre, -300, 300)))
