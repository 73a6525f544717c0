"""A forest's splits as conditions in the user's own units, which hold for exactly the rows that they seem to."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Array, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.learners.binning import GAP, N_BINS, Bins
from outsift.threads import blocks

# A condition is the number (feature × N_TESTS + test) × N_BINS + bin. A gap is neither UP_TO nor ABOVE any bin.
UP_TO, ABOVE, IS, IS_NOT = range(4)
N_TESTS = 4
PER_FEATURE = N_TESTS * N_BINS

_ROWS_FOR_CUTS = 20_000
_BYTES_PER_PASS = 1 << 19  # stays in the processor's cache
_PER_DAY = (1, 24, 1440, 86_400)


@dataclass(frozen=True)
class Conditions:
    """The forest's bins, with every numeric edge moved to a round number close by.

    Rows are binned again by the moved edges before anything is counted, so rounding cannot falsify a count.
    """

    features: pd.DataFrame
    levels: tuple[tuple[Any, ...] | None, ...]
    cuts: Floats  # (d, 255): a value is in a bin above b where it is at least cuts[j, b − 1]
    bins: Bins

    @classmethod
    def of(cls, features: pd.DataFrame, X: FeatureMatrix, bins: Bins) -> "Conditions":
        """`X` is what `bins` were fitted to, and `features` says what its numbers stand for."""
        low, high = _leeway(X, bins)
        cuts = bins.edges.copy()
        edges = cuts.copy()
        dtypes = np.array([_storage(dtype) for dtype in features.dtypes] + ["f8"] * len(X.schema.origins))
        for storage in set(dtypes[~bins.nominal]):
            own = (dtypes == storage) & ~bins.nominal
            rounded = _round_times if storage == "time" else _round_numbers
            stored_as = np.float64 if storage == "time" else storage
            with np.errstate(all="ignore"):
                cuts[own] = np.maximum.accumulate(rounded(low[own], high[own], stored_as), axis=1)
                edges[own] = np.nextafter(cuts[own].astype(stored_as).astype(np.float64), -np.inf)
        return cls(features, X.schema.levels, cuts, Bins(edges, bins.nominal))

    def words(self, conditions: Iterable[int]) -> str:
        """Such as "1.5 ≤ width < 3 and colour = red"."""
        tests: dict[int, list[tuple[int, int]]] = {}
        for condition in map(int, conditions):
            rest, bin_ = divmod(condition, N_BINS)
            tests.setdefault(rest // N_TESTS, []).append((rest % N_TESTS, bin_))
        return " and ".join(self._on_one_feature(j, own) for j, own in tests.items())

    def _on_one_feature(self, j: int, tests: list[tuple[int, int]]) -> str:
        name = self.names[j]
        floor = max([b for test, b in tests if test == ABOVE], default=0)
        ceiling = min([b for test, b in tests if test == UP_TO], default=0)
        if floor and ceiling:
            return f"{self._cut(j, floor)} ≤ {name} < {self._cut(j, ceiling)}"
        if floor or ceiling:
            return f"{name} {'≥' if floor else '<'} {self._cut(j, floor or ceiling)}"
        levels = self.levels[j] or ()
        return " and ".join(
            f"{name} is {'' if test == IS else 'not '}{self.gap_words[j]}"
            if b == GAP
            else f"{name} {'=' if test == IS else '≠'} {levels[int(self.cuts[j, b - 1])]}"
            for test, b in tests
        )

    def _cut(self, j: int, b: int) -> str:
        if (j, b) not in self._cut_words:
            self._cut_words[j, b] = self._worded_cut(j, b)
        return self._cut_words[j, b]

    def _worded_cut(self, j: int, b: int) -> str:
        cut, dtype = float(self.cuts[j, b - 1]), self._dtypes[j]
        if dtype.kind not in "mM":
            return value_words(cut)
        span = pd.Timedelta(np.timedelta64(round(cut * _PER_DAY[-1]), "s"))
        epoch = pd.Timestamp(0, unit="s", tz=getattr(dtype, "tz", None))
        return value_words(span if dtype.kind == "m" else epoch + span)

    @cached_property
    def gap_words(self) -> list[str]:
        """Per feature, what the forest takes for a gap."""
        return [
            "blank or infinite" if column.dtype.kind == "f" and np.isinf(column).any() else "blank"
            for _, column in self.features.items()
        ]

    @cached_property
    def names(self) -> list[str]:
        return list(self.features.columns)

    @cached_property
    def _cut_words(self) -> dict[tuple[int, int], str]:
        return {}

    @cached_property
    def _dtypes(self) -> list[Any]:
        return list(self.features.dtypes)


def value_words(value: Any) -> str:
    """A value as a person would write it, with no digit lost: 3 for 3.0, and a date without its midnight."""
    if isinstance(value, str | int):  # by far the commonest, and the checks for times are slow
        return str(value)
    if isinstance(value, float | np.floating):
        return str(value + 0).removesuffix(".0")
    if isinstance(value, pd.Timedelta) and value.days < 0:
        return f"-{value_words(-value)}"
    if isinstance(value, pd.Timestamp | pd.Timedelta):
        return str(value).removeprefix("0 days ").removesuffix(" 00:00:00")
    return str(value)


def features_of(conditions: Ints) -> Ints:
    """The feature that each condition tests."""
    return conditions // PER_FEATURE


def rows_meeting(conditions: Ints, columns: Array) -> Array:
    """(conditions, m / 64) uint64, with a bit for each row of the binned `columns` (d, m) that meets the condition."""
    test, b = conditions // N_BINS % N_TESTS, conditions % N_BINS
    # Every test is a range of bins, in arithmetic that wraps round at 256.
    first = np.choose(test, [1, b + 1, b, b + 1]).astype(np.uint8)[:, None]
    span = np.choose(test, [b - 1, N_BINS - 2 - b, 0, N_BINS - 2]).astype(np.uint8)[:, None]
    features = features_of(conditions)
    bits = np.empty((len(conditions), columns.shape[1] // 8), dtype=np.uint8)
    for some in blocks(len(conditions), 1 + _BYTES_PER_PASS // columns.shape[1]):
        bits[some] = np.packbits(columns[features[some]] - first[some] <= span[some], axis=1)
    return bits.view(np.uint64)


def _storage(dtype: Any) -> str:
    # 1.8 in 32 bits is below 1.8 in 64, yet its owner sees 1.8 and expects it to meet "≥ 1.8".
    return "time" if dtype.kind in "mM" else "f4" if dtype.kind == "f" and dtype.itemsize == 4 else "f8"


def _leeway(X: FeatureMatrix, bins: Bins) -> tuple[Floats, Floats]:
    """Each edge may move from the middle of the bin below it to that of the bin above.

    A bin that holds a single value has it as its middle, so such bins keep their rows.
    """
    columns = np.sort(X.values[:: -(-len(X) // _ROWS_FOR_CUTS)].T, axis=1)
    middles = np.full((X.shape[1], N_BINS), np.inf)
    for j in np.flatnonzero(~bins.nominal):
        edges, values = bins.edges[j][np.isfinite(bins.edges[j])], columns[j][~np.isnan(columns[j])]
        if len(edges) and len(values):
            bounds = np.concatenate([[0], np.searchsorted(values, edges, "right"), [len(values)]])
            first, last = values.take(bounds[:-1], mode="clip"), values.take(bounds[1:] - 1, mode="clip")
            empty = np.append(edges[0], edges) / 2 + np.append(edges, edges[-1]) / 2
            middles[j, : len(edges) + 1] = np.where(np.diff(bounds) > 0, first / 2 + last / 2, empty)
    return middles[:, :-1], middles[:, 1:]


def _round_numbers(low: Floats, high: Floats, stored_as: Any) -> Floats:
    """A number with the fewest digits in each interval (low, high]."""
    best, finest = high, np.floor(np.log10(high - low))
    for power in (finest - 1, finest, finest + 1):
        scale = 10.0 ** np.abs(power)
        steps = np.where(power < 0, (low / 2 + high / 2) * scale, (low / 2 + high / 2) / scale)
        for whole in (np.floor(steps), np.ceil(steps)):
            cut = np.where(power < 0, whole / scale, whole * scale)
            best = np.where((low < cut.astype(stored_as)) & (cut.astype(stored_as) <= high), cut, best)
    return best


def _round_times(low: Floats, high: Floats, stored_as: Any) -> Floats:
    """A whole day, hour, minute or second in each interval (low, high] of days; failing that, the next second."""
    best = np.ceil(high * _PER_DAY[-1]) / _PER_DAY[-1]
    for per_day in reversed(_PER_DAY):
        cut = np.floor(high * per_day + 1e-6) / per_day
        best = np.where(cut > low, cut, best)
    return np.asarray(best, dtype=stored_as)
