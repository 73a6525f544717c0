"""A column of numbers that has shifted, or is in another unit."""

from typing import NamedTuple

import numpy as np

from outsift.arrays import Floats
from outsift.checks.drift.base import Drift
from outsift.checks.drift.shares import Bar, Shares

# A converted batch that differs from the reference by more is not explained by its unit.
_FIT = Bar(0.01, 0.4)
_ROUNDING = 0.01  # how far, as a share of itself, a converted value may lie from the one that it stands for
_FAR = 3.0  # a factor that no known units have is a unit only from here on, and else just growth
_TAIL_STEP = 4  # each cut into a tail leaves this many times fewer rows beyond it


class Conversion(NamedTuple):
    """batch = factor × reference + offset."""

    factor: float
    example: str = ""
    offset: float = 0.0


_UNITS = (
    (1.609344, "miles", "kilometres"),
    (2.20462, "kilograms", "pounds"),
    (2.54, "inches", "centimetres"),
    (3.28084, "metres", "feet"),
    (7, "weeks", "days"),
    (12, "years", "months"),
    (24, "days", "hours"),
    (60, "minutes", "seconds"),
    (365.25, "years", "days"),
    (3600, "hours", "seconds"),
)
_POWERS = [Conversion(10.0**power) for power in range(-9, 10) if power]
_NAMED = [
    *(Conversion(factor, f"{large} to {small}") for factor, large, small in _UNITS),
    *(Conversion(1 / factor, f"{small} to {large}") for factor, large, small in _UNITS),
    Conversion(1.8, "°C to °F", 32),
    Conversion(1 / 1.8, "°F to °C", -32 / 1.8),
]


def find_shift(name: str, reference: Floats, batch: Floats, bar: Bar) -> Drift | None:
    """Both arrays are sorted, and have no gaps."""
    if np.count_nonzero(reference) + np.count_nonzero(batch) >= (len(reference) + len(batch)) / 2:
        return _shift(name, reference, batch, bar)
    # Among many zeros, the few other values would move no share by much.
    others = [own[own != 0] for own in (reference, batch)]
    whole = _shift(name, reference, batch, bar.split(2))
    if whole or not all(map(len, others)):
        return whole
    return _shift(name, others[0], others[1], bar.split(2), " where it is not 0")


def _shift(name: str, reference: Floats, batch: Floats, bar: Bar, among: str = "") -> Drift | None:
    cuts, above = _above_cuts(reference, batch)
    if not (differing := above.differ(bar.split(2))).any():
        differing = np.abs(above.effect) >= bar.effect
        if not (differing.any() and _ranks_differ(reference, batch, bar.split(2))):
            return None
    at = int(np.argmax(above.gap * differing))
    if above.effect[at] > 0:
        where = f"above {_shown(cuts[at])} in {above.in_words(at)}"
    else:
        rest = Shares.marked(reference <= cuts[at], batch <= cuts[at])
        where = f"at most {_shown(cuts[at])} in {rest.in_words()}"
    medians = (
        f"Its median is {_shown(float(np.median(batch)))}, against {_shown(float(np.median(reference)))}."
    )
    return Drift("shift", name, f"{name} has shifted{among}: it is {where}. {medians}", float(above.gap[at]))


def find_unit(name: str, reference: Floats, batch: Floats) -> Drift | None:
    """For a column that has shifted: the conversion that undoes it, if that fits better than an added constant."""
    if not (reference.any() and batch.any()):
        return None
    added = Conversion(1, offset=float(np.median(batch) - np.median(reference)))
    to_beat = min(_distance(reference, batch, own) for own in (added, Conversion(1)))
    ratio = _magnitude(batch) / _magnitude(reference)
    measured = [Conversion(float(f"{ratio:.3g}"))] * (max(ratio, 1 / ratio) >= _FAR)
    near = [own for own in _POWERS + _NAMED if own.offset or 1 / _FAR < own.factor / ratio < _FAR]
    # In a small batch 12 may happen to fit better than 10, which is far commoner.
    for candidates in ([own for own in near if not own.example], near, measured):
        best = min(candidates, key=lambda own: _distance(reference, batch, own), default=None)
        if best and _distance(reference, batch, best) < to_beat and _fits(reference, batch, best):
            return Drift("unit", name, _unit_sentence(name, reference, batch, best), best.factor)
    return None


def _unit_sentence(name: str, reference: Floats, batch: Floats, found: Conversion) -> str:
    change = (
        f"{'multiplied' if found.factor > 1 else 'divided'} by {_shown(max(found.factor, 1 / found.factor))}"
    )
    example = f", as from {found.example}" * bool(found.example)
    return (
        f"{name} seems to be in another unit: its values look {change}{example}. "
        f"A typical one is {_shown(_typical(batch))}, against {_shown(_typical(reference))} in the reference."
    )


def _above_cuts(reference: Floats, batch: Floats) -> tuple[Floats, Shares]:
    """Cuts at the quartiles and ever further into both tails. They depend on the pooled values alone."""
    pooled = np.sort(np.concatenate([reference, batch]), kind="stable")
    n = len(pooled)
    tail = n // _TAIL_STEP ** np.arange(1, np.log(n) / np.log(_TAIL_STEP)).astype(np.int64)
    cuts = np.unique(pooled[np.concatenate([tail, [n // 2], n - 1 - tail])])
    # Where the values are few, a cut stands for both edges of its run of ties.
    below = pooled[np.maximum(np.searchsorted(pooled, cuts) - 1, 0)]
    cuts = np.union1d(cuts, below[np.searchsorted(pooled, cuts, "right") - np.searchsorted(pooled, cuts) > 1])
    return cuts, _above(reference, batch, cuts)


def _above(reference: Floats, batch: Floats, cuts: Floats) -> Shares:
    before, now = (len(own) - np.searchsorted(own, cuts, "right") for own in (reference, batch))
    return Shares(before, len(reference), now, len(batch))


def _ranks_differ(reference: Floats, batch: Floats, bar: Bar) -> bool:
    """Ranks see a small shift of the bulk sooner than any one cut. Their normal law fails where most values tie."""
    from scipy.stats import mannwhitneyu

    pooled = np.concatenate([reference, batch])
    if np.mean(pooled == np.median(pooled)) > 0.5:
        return False
    return bool(mannwhitneyu(reference, batch, method="asymptotic").pvalue < bar.chance)


def _undone(reference: Floats, batch: Floats, conversion: Conversion) -> Floats:
    """The batch in the reference's unit. Values that tied with the reference's before rounding do so again."""
    values = (batch - conversion.offset) / conversion.factor
    nearest = reference[np.searchsorted((reference[1:] + reference[:-1]) / 2, values)]
    return np.sort(np.where(np.abs(nearest - values) <= _ROUNDING * np.abs(values), nearest, values))


def _distance(reference: Floats, batch: Floats, conversion: Conversion) -> float:
    """Kolmogorov's, once the conversion is undone."""
    undone = _undone(reference, batch, conversion)
    return float(_above(reference, undone, np.concatenate([undone, np.nextafter(undone, -np.inf)])).gap.max())


def _fits(reference: Floats, batch: Floats, conversion: Conversion) -> bool:
    return find_shift("", reference, _undone(reference, batch, conversion), _FIT) is None


def _magnitude(values: Floats) -> float:
    """The geometric mean, without the zeros, which are the same in any unit."""
    return float(np.exp(np.log(np.abs(values[values != 0])).mean()))


def _typical(values: Floats) -> float:
    return float(np.median(values[values != 0]))


def _shown(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
