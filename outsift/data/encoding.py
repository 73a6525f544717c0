"""Features as one matrix of numbers, which is what every learner and detector works on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.threads import blocks, in_threads

_ROWS_AT_ONCE = 32_768

Origin = Literal["embedding", "text", "prediction"]


@dataclass(frozen=True)
class Schema:
    """The features' names and, for each nominal one, its levels. A numeric feature has None.

    The plain features come first. Each derived one after them is a component of a text or an embedding, and has that
    column's name. Its values mean nothing to a person, so they are never shown.
    """

    names: tuple[str, ...]
    levels: tuple[tuple[Any, ...] | None, ...]
    origins: tuple[Origin, ...] = ()  # of the derived features, with those of texts last

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Schema":
        """Numbers and times are numeric. A categorical column keeps its declared levels, used or not."""
        levels = [
            None if _is_numeric(dtype) else _levels(frame.iloc[:, j]) for j, dtype in enumerate(frame.dtypes)
        ]
        return cls(tuple(map(str, frame.columns)), tuple(levels))

    @classmethod
    def numeric(cls, width: int) -> "Schema":
        """The schema of a plain array."""
        return cls(tuple(f"x{j}" for j in range(width)), (None,) * width)

    def with_derived(self, names: Sequence[str], origin: Origin) -> "Schema":
        """With further numeric features."""
        count = len(names)
        return Schema((*self.names, *names), self.levels + (None,) * count, self.origins + (origin,) * count)

    def first(self, count: int) -> "Schema":
        """Of the first features, which include all plain ones."""
        return Schema(self.names[:count], self.levels[:count], self.origins[: count - self.n_plain])

    @property
    def n_plain(self) -> int:
        return len(self.names) - len(self.origins)

    @property
    def plain(self) -> "Schema":
        return self.first(self.n_plain)

    @property
    def derived(self) -> Bools:
        """(d,) true for each derived feature."""
        return np.arange(len(self.names)) >= self.n_plain

    @property
    def only_predictions(self) -> bool:
        """Whether, for want of any other, the user's predictions stand in as the features."""
        return "prediction" in self.origins

    @cached_property
    def n_levels(self) -> Ints:
        """(d,) the number of levels of each feature, at least 1 for a nominal and 0 for a numeric one."""
        return np.array([0 if own is None else max(len(own), 1) for own in self.levels], dtype=np.int64)

    def code(self, frame: pd.DataFrame) -> "FeatureMatrix":
        """Code columns by position. Infinities and levels that the schema does not know become gaps."""
        are_numbers = all(dtype.kind in "iuf" for dtype in frame.dtypes) and not self.n_levels.any()
        values = np.empty(frame.shape)

        def fill(rows: slice) -> None:
            part, own = frame.iloc[rows], values[rows]
            if are_numbers:
                own[:] = part.to_numpy(dtype=np.float64, na_value=np.nan)
            else:
                for j, (levels, (_, column)) in enumerate(zip(self.levels, part.items(), strict=True)):
                    own[:, j] = _numbers(column) if levels is None else _codes(column, levels)
            own[np.isinf(own)] = np.nan

        in_threads(fill, blocks(len(frame), _ROWS_AT_ONCE))
        return FeatureMatrix(values, self)

    def wrap(self, values: Array) -> "FeatureMatrix":
        """Take an array that is already in this schema's codes."""
        infinite = np.isinf(values)
        values = np.where(infinite, np.nan, values) if infinite.any() else values
        # One memory layout, and writeable, so that each kernel is compiled for one type only.
        return FeatureMatrix(np.require(values, np.float64, ["C", "W"]), self)


@dataclass(frozen=True)
class FeatureMatrix:
    """`values` is (n, d) float64 in C order: a number, or the index of a level, with NaN for a gap."""

    values: Floats
    schema: Schema
    vectors: tuple[
        Any, ...
    ] = ()  # for each text or embedding, all of it: a CSR matrix of rows of about unit length
    predicted: Floats | None = (
        None  # the user's: (n, classes) probabilities, or (n, models) numbers. NaN is a gap.
    )

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "FeatureMatrix":
        """Code a frame by its own schema."""
        return Schema.of(frame).code(frame)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array | slice) -> "FeatureMatrix":
        """The given rows, by position or by mask."""
        vectors = tuple(own[rows] for own in self.vectors)
        predicted = None if self.predicted is None else self.predicted[rows]
        return FeatureMatrix(self.values[rows], self.schema, vectors, predicted)

    def first(self, count: int) -> "FeatureMatrix":
        """The first features alone, which include all plain ones."""
        return FeatureMatrix(np.ascontiguousarray(self.values[:, :count]), self.schema.first(count))


def _is_numeric(dtype: Any) -> bool:
    return dtype.kind in "iufmM"


def _levels(column: pd.Series) -> tuple[Any, ...]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return tuple(column.dtype.categories)
    return tuple(sorted(column.dropna().unique().tolist(), key=str))


def _numbers(column: pd.Series) -> Floats:
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0, tz=column.dt.tz).as_unit("s")  # in nanoseconds, year 9999 overflows
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    return np.asarray(column.to_numpy(dtype=np.float64, na_value=np.nan))


def _codes(column: pd.Series, levels: tuple[Any, ...]) -> Floats:
    own = column.array if isinstance(column.dtype, pd.CategoricalDtype) else pd.Categorical(column)
    position = {level: code for code, level in enumerate(levels)}
    # pandas codes a gap as −1, which picks the NaN at the end.
    known = np.array([*(position.get(level, np.nan) for level in own.categories.tolist()), np.nan])
    return np.asarray(known[own.codes])
