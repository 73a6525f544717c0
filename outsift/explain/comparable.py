"""The rows that a number is compared with: a few conditions that its row meets, and the values of all who do."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from outsift.arrays import Array, Floats, Ints
from outsift.data.columns.probe import at_most
from outsift.explain.conditions import ABOVE, IS, N_TESTS, UP_TO, Conditions
from outsift.explain.row_set import RowSet, as_bits
from outsift.explain.windows import BANDS, MIN_ROWS, best_windows
from outsift.learners.binning import GAP, N_BINS

_SAMPLE = 6000
_LEFT_OUT = 0.1  # of the rows, at each end of the quoted range


class Comparison(NamedTuple):
    """Of the `n_rows` other rows that meet the conditions, `n_within` have a value from `low` to `high`."""

    words: str  # the conditions, or "" for the whole table
    columns: tuple[str, ...]
    n_rows: int
    n_within: int
    low: float
    high: float

    def beats(self, other: "Comparison", expected: float) -> bool:
        """Whether it has rows enough, and a narrower range that holds the expected value."""
        narrower = self.high - self.low < other.high - other.low
        return self.n_rows >= MIN_ROWS and narrower and self.low <= expected <= self.high


@dataclass(frozen=True)
class Comparer:
    """Conditions are chosen by the rows' expected values and never by their given ones, so no range is hand-picked."""

    conditions: Conditions
    binned: Array  # (n, d) by the conditions' bins, of the columns that a condition may name
    values: Floats  # (n,) as given
    expected: Floats

    def compare(self, binned: Array, expected: Floats, places: Ints) -> list[Comparison]:
        """For some rows, which are at `places` in the table, or −1."""
        own = np.take_along_axis(self._bands, binned.T, axis=1).T.copy()
        aims = np.searchsorted(self._ordered, expected) / len(self._ordered)
        windows = best_windows(*self._sample, self.conditions.bins.nominal, own, aims)
        kinds, which = np.unique(windows, axis=0, return_inverse=True)
        found: dict[int, Comparison] = {}
        for place, rows in pd.Series(which).groupby(which).indices.items():
            kind = [window for window in kinds[place].tolist() if window[0] >= 0]
            words = self.conditions.words([own for window in kind for own in self._tests(*window)])
            names = tuple(self.conditions.names[j] for j, _, _ in kind)
            found |= zip(
                rows.tolist(), self._count(words, names, self._meeting(kind), places[rows]), strict=True
            )
        return [found[row] for row in range(len(own))]

    def count(self, words: str, columns: tuple[str, ...], members: Ints, places: Ints) -> list[Comparison]:
        """The rows at `members` as each of those at `places` sees them, which is without itself."""
        marked = np.zeros(len(self.values), dtype=bool)
        marked[self._ranks[members]] = True
        return self._count(words, columns, RowSet(as_bits(marked)), places)

    def _count(self, words: str, columns: tuple[str, ...], members: RowSet, places: Ints) -> list[Comparison]:
        """`members` are by their rank in value, so that a quantile is the n-th of them and a range a stretch."""
        values, cut, comparisons = self._ascending, int(_LEFT_OUT * len(members)), []
        for rank in np.where(places < 0, -1, self._ranks[places]).tolist():
            inside = rank in members
            n_others, own_place = len(members) - inside, members.before(rank) if inside else len(members)
            if not n_others:
                comparisons.append(Comparison(words, columns, 0, 0, np.nan, np.nan))
                continue
            low, high = _widened(
                *(values[members.nth(n + (n >= own_place))] for n in (cut, n_others - 1 - cut))
            )
            start, stop = int(values.searchsorted(low)), int(values.searchsorted(high, "right"))
            within = members.before(stop) - members.before(start) - (inside and start <= rank < stop)
            comparisons.append(Comparison(words, columns, n_others, within, low, high))
        return comparisons

    def _meeting(self, windows: list[list[int]]) -> RowSet:
        """Each window is a column, and its lowest and highest band."""
        meets = self._everyone
        for j, low, high in windows:
            meets = meets & (self._up_to(j, high) ^ self._up_to(j, low - 1))
        return RowSet(meets)

    def _up_to(self, j: int, band: int) -> Array:
        if (j, band) not in self._bits:
            self._bits[j, band] = as_bits(self._columns[j] <= band)
        return self._bits[j, band]

    @cached_property
    def _bits(self) -> dict[tuple[int, int], Array]:
        return {}

    @cached_property
    def _everyone(self) -> Array:
        return as_bits(np.ones(len(self.values), dtype=bool))

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.values)

    @cached_property
    def _ranks(self) -> Ints:
        return np.argsort(self._order)

    @cached_property
    def _ascending(self) -> Floats:
        return self.values[self._order]

    def _tests(self, j: int, low: int, high: int) -> list[int]:
        """A window as `Conditions` numbers it."""
        first, last = (
            int(self._bands[j].searchsorted(low)),
            int(self._bands[j].searchsorted(high, "right")) - 1,
        )
        if self.conditions.bins.nominal[j] or low == GAP:
            tests = [(IS, first)]
        else:
            tests = [(ABOVE, first - 1)] * (first > 1) + [(UP_TO, last)] * (last < N_BINS - 1)
        return [(j * N_TESTS + test) * N_BINS + b for test, b in tests]

    @cached_property
    def _rows(self) -> Ints:
        return at_most(np.arange(len(self.values)), _SAMPLE)

    @cached_property
    def _bands(self) -> Array:
        """(d, 256) from a bin to its band: a level by itself, or about as many rows as the other bands, from 1."""
        bands = np.tile(np.arange(N_BINS, dtype=np.uint8), (self.binned.shape[1], 1))
        for j in np.flatnonzero(~self.conditions.bins.nominal[: len(bands)]):
            cells = self.binned[self._rows, j]
            cells = np.sort(cells[cells != GAP])
            starts = np.unique(cells[np.arange(BANDS) * len(cells) // BANDS]) if len(cells) else cells
            bands[j, 1:] = 1 + np.searchsorted(starts[1:], np.arange(1, N_BINS), "right")
        return bands

    @cached_property
    def _columns(self) -> Array:
        """(d, n) bands, with the rows in the order of their values."""
        return np.array(
            [bands.take(cells) for bands, cells in zip(self._bands, self.binned[self._order].T, strict=True)],
            np.uint8,
        ).reshape(self.binned.shape[::-1])

    @cached_property
    def _ordered(self) -> Floats:
        return np.sort(self.expected[self._rows])

    @cached_property
    def _sample(self) -> tuple[Array, Floats]:
        ranks = np.searchsorted(self._ordered, self.expected[self._rows]) / len(self._rows)
        return self._columns.take(self._ranks[self._rows], axis=1), ranks


def _widened(low: float, high: float) -> tuple[float, float]:
    """To round numbers, by at most a hundredth of the range at each end."""
    if not 0 < high - low < np.inf:
        return low, high
    step = 10.0 ** np.floor(np.log10(high - low) - 2)
    ends = np.floor(round(low / step, 6)) * step, np.ceil(round(high / step, 6)) * step
    return float(f"{ends[0]:.12g}"), float(f"{ends[1]:.12g}")
