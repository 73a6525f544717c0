"""Values in another unit than their column's: centimetres among inches, or cents among dollars."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Floats

# Each factor turns the first unit into the second.
_CONVERSIONS = {
    2.54: ("inches", "centimetres"),
    12.0: ("feet", "inches"),
    30.48: ("feet", "centimetres"),
    3.28084: ("metres", "feet"),
    39.3701: ("metres", "inches"),
    2.20462: ("kilograms", "pounds"),
    1.609344: ("miles", "kilometres"),
    60.0: ("minutes", "seconds"),
    3600.0: ("hours", "seconds"),
}
_POWERS = (10.0, 100.0, 1e3, 1e6)
_FACTORS = np.array([own**sign for own in (*_POWERS, *_CONVERSIONS) for sign in (1, -1)])
_EXACT = frozenset([1, *_POWERS, *(power**-1 for power in _POWERS), 12, 60, 3600])
_REACH = 3.5  # of a group of values around its median, in standard deviations of the logarithms
_REST_REACH = 5.0  # the same for the values in the column's own unit
_MIN_GAP = 1.0  # the same for the empty stretch on a group's inner side
_MAD_TO_SD = 1.4826
_MIN_DISTINCT = 5  # values in another unit
_MAX_SHARE = 0.35
_MAX_STRAYS = 0.5  # values as far out that no unit explains, for each that one does
_MAX_LONE_SPREAD = 0.2  # in a wider column, some power of ten would fit most wild values
_MAX_NEGATIVE = 0.05
_WELL_ABOVE = 0.25  # zero, as a share of the median; amounts that come nearer may truly be negative
_SAMPLE = 1000


@dataclass(frozen=True)
class Slip:
    """The values from `low` to `high` are usual ones once multiplied by `factor`."""

    factor: float
    low: float
    high: float

    @property
    def words(self) -> str:
        if self.factor < 0:
            return "without its sign"
        size = max(self.factor, 1 / self.factor)
        step = f"{'times' if self.factor > 1 else 'divided by'} {size:,.7g}"
        units = next((own for factor, own in _CONVERSIONS.items() if np.isclose(factor, size)), None)
        if units is None:
            return step
        written, meant = units if self.factor > 1 else units[::-1]
        return f"{step}, as from {written} to {meant},"

    def mended(self, value: float) -> float:
        """To the digits that a conversion leaves meaningful."""
        exact = abs(self.factor) in _EXACT
        return float(f"{value * self.factor:.{12 if exact else 4}g}")


@dataclass(frozen=True)
class Scale:
    """The median of a column's positive values, and the standard deviation of their logarithms."""

    median: float
    spread: float

    @classmethod
    def of(cls, ordered: Floats) -> "Scale":
        some = ordered[np.searchsorted(ordered, 0, "right") :: max(len(ordered) // _SAMPLE, 1)]
        median = some[len(some) // 2]
        return cls(median, _MAD_TO_SD * np.sort(np.abs(np.log(some / median)))[len(some) // 2])

    def slip(self, factor: float, reach: float = _REACH) -> Slip:
        width = np.exp(reach * self.spread)
        return Slip(factor, self.median / factor / width, self.median / factor * width)


def find_slips(ordered: Floats) -> tuple[list[Slip], Floats]:
    """The groups of ascending values that look like the rest but for a known factor, and that rest."""
    if ordered[len(ordered) // 10] <= 0 or not (scale := Scale.of(ordered)).spread:
        return [], ordered
    apart = _FACTORS[np.abs(np.log(_FACTORS)) > 2 * _REACH * scale.spread]
    reached = apart[(scale.median / apart > ordered[0] / 2) & (scale.median / apart < ordered[-1] * 2)]
    misfits = {slip: _misfit(ordered, slip, scale) for slip in map(scale.slip, reached)}
    slips: list[Slip] = []
    for slip in sorted((own for own in misfits if misfits[own] <= 1), key=misfits.__getitem__):
        if all(slip.high < other.low or slip.low > other.high for other in slips):
            slips.append(slip)
    # A tail that runs on from the rest towards a group counts against it.
    ends = [(scale.median / np.sqrt(own.factor), scale.slip(1, _REST_REACH), own.factor) for own in slips]
    low = max((max(halfway, usual.low) for halfway, usual, factor in ends if factor > 1), default=-np.inf)
    high = min((min(halfway, usual.high) for halfway, usual, factor in ends if factor < 1), default=np.inf)
    rest = ordered[_within(ordered, low, high)]
    n_slipped = sum(len(ordered[_within(ordered, slip.low, slip.high)]) for slip in slips)
    if len(ordered) - len(rest) > min((1 + _MAX_STRAYS) * n_slipped, _MAX_SHARE * len(ordered)):
        return [], ordered
    return [scale.slip(own.factor, _REST_REACH) for own in slips], rest


def find_signs(ordered: Floats) -> tuple[list[Slip], Floats]:
    """The few negative values of a column that otherwise keeps well above zero, and the rest."""
    rest = ordered[np.searchsorted(ordered, 0) :]
    if (
        not 0 < len(ordered) - len(rest) <= _MAX_NEGATIVE * len(ordered)
        or rest[0] <= _WELL_ABOVE * rest[len(rest) // 2]
    ):
        return [], ordered
    return [Slip(-1, -rest[-1], -rest[0])], rest


def decimal_slips(ordered: Floats) -> list[Slip]:
    """The misplaced decimal points that would explain a wild value, given the usual ones."""
    if ordered[0] <= 0 or not 0 < (scale := Scale.of(ordered)).spread <= _MAX_LONE_SPREAD:
        return []
    return [scale.slip(power**sign, _REACH - 1) for power in _POWERS for sign in (1, -1)]


def _within(ordered: Floats, low: float, high: float) -> slice:
    return slice(np.searchsorted(ordered, low), np.searchsorted(ordered, high, "right"))


def _misfit(ordered: Floats, slip: Slip, scale: Scale) -> float:
    """Above 1 if the converted group has another middle or another spread than the column, beyond chance."""
    group = ordered[place := _within(ordered, slip.low, slip.high)]
    if np.count_nonzero(np.diff(group)) + 1 < _MIN_DISTINCT:
        return np.inf
    inner = place.stop if slip.factor > 1 else place.start
    logs = np.log(group * slip.factor / scale.median) / scale.spread
    spread = _MAD_TO_SD * np.median(np.abs(logs - np.median(logs)))
    if not spread or np.log(ordered[inner] / ordered[inner - 1]) < _MIN_GAP * scale.spread:
        return np.inf
    allowed = 0.5 + 2 / np.sqrt(len(group))
    return float(max(abs(np.median(logs)), abs(np.log(spread))) / allowed)
