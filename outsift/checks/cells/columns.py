"""The two ways in which checks see a column: as measurements, and as repeated values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from outsift.arrays import Bools, Floats, Ints
from outsift.checks.cells.suspect import Suspect
from outsift.data.cells.notation import Text
from outsift.data.columns.counting import are_whole
from outsift.data.encoding import FeatureMatrix

_MAX_QUOTED = 60  # characters
_PERCENTS = np.arange(101)
_DAY = 86_400  # seconds


@dataclass(frozen=True)
class Measures:
    """A column of numbers, dates or durations."""

    name: str
    typed: pd.Series
    is_key: bool = False  # the numbers name things, so their size means nothing

    @cached_property
    def is_number(self) -> bool:
        return self.typed.dtype.kind in "iuf"

    @cached_property
    def values(self) -> Floats:
        """NaN for a gap. Times are in days."""
        if self.is_number:
            return np.asarray(self.typed.to_numpy(np.float64))
        return FeatureMatrix.of(self.typed.to_frame()).values[:, 0]

    def show(self, value: float) -> str:
        """One of `values`, for a person to read."""
        if self.is_number:
            return f"{value:.7g}" if abs(value) < 1e7 else f"{value:.15g}"
        if self.typed.dtype.kind == "m":
            return (
                str(pd.Timedelta(np.timedelta64(round(value * _DAY * 1000), "ms")))
                .removeprefix("0 days ")
                .removesuffix("000")
            )
        time = pd.Timestamp(np.datetime64(round(value * _DAY), "s"))
        if zone := self.typed.dt.tz:
            time = time.tz_localize("UTC").tz_convert(zone).tz_localize(None)
        return str(time).removesuffix(" 00:00:00")

    def span(self, low: float, high: float) -> str:
        return self.show(low) if low == high else f"{self.show(low)} to {self.show(high)}"


@dataclass(frozen=True)
class Levels:
    """A column as its distinct values."""

    name: str
    codes: Ints  # each row's place in `distinct`, or −1 for a gap
    distinct: pa.Array | pd.Index

    @classmethod
    def of(cls, name: str, cells: pd.Series | Text) -> "Levels":
        if isinstance(cells, Text):
            return cls(name, np.where(cells.counts[cells.codes] > 0, cells.codes, -1), cells.written)
        codes, distinct = pd.factorize(cells)
        return cls(name, codes.astype(np.int32), distinct)

    @cached_property
    def texts(self) -> pa.Array:
        if isinstance(self.distinct, pd.Index):
            return pa.array(self.distinct.astype("str").array)
        return self.distinct

    @property
    def is_measure(self) -> bool:
        return isinstance(self.distinct, pd.Index) and self.distinct.dtype.kind in "iufmM"

    @property
    def may_be_key(self) -> bool:
        """Fractions are equal by chance, and name nothing."""
        return not self.is_measure or self.distinct.dtype.kind != "f" or are_whole(self.distinct.to_numpy())

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.distinct) + 1)[1:]

    def text(self, code: int) -> str:
        return str(self.texts[int(code)].as_py())

    def show(self, code: int) -> str:
        return self.text(code).removesuffix(".0") if self.is_measure else _quoted(self.text(code))

    def rows_of(self, codes: Ints) -> Iterator[tuple[int, Ints]]:
        """Each of the codes with the rows that hold it."""
        rows = np.flatnonzero(np.isin(self.codes, codes)) if len(codes) else codes
        return ((int(self.codes[own[0]]), own) for own in grouped(rows, self.codes[rows]))

    def misformed(
        self, chosen: Bools, why: str, score: float, mend: Callable[[str], str | None]
    ) -> Iterator[Suspect]:
        """The chosen distinct values as breaks of the column's format."""
        for code, rows in self.rows_of(np.flatnonzero(chosen)):
            reason = f"{self.name} is {self.show(code)}, {why}."
            yield Suspect(self.name, rows, "format", score, reason, mend(self.text(code)))


@dataclass(frozen=True)
class Usual:
    """The values of a column that are not suspect on their own."""

    column: Measures
    marks: Floats  # their percentiles, from the 0th to the 100th

    @property
    def name(self) -> str:
        return self.column.name

    def values(self, rows: Ints | slice) -> Floats:
        """NaN for any other."""
        values = self.column.values[rows]
        return np.where((values >= self.marks[0]) & (values <= self.marks[-1]), values, np.nan)

    def span(self) -> str:
        return self.column.span(self.marks[0], self.marks[-1])


def _quoted(text: str) -> str:
    return repr(text if len(text) <= _MAX_QUOTED else f"{text[: _MAX_QUOTED - 1]}…")


def percentiles(ordered: Floats) -> Floats:
    """From the 0th to the 100th, of ascending values. Each is one of the values."""
    return ordered[np.rint(_PERCENTS * (len(ordered) - 1) / 100).astype(np.int64)]


def grouped(rows: Ints, keys: Floats | Ints) -> list[Ints]:
    """The rows, split by their keys."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    return np.split(rows[order], np.flatnonzero(ordered[1:] != ordered[:-1]) + 1) if len(rows) else []
