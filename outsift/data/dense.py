"""Coded features as plain numbers without gaps, for methods that measure distances or fit planes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix

Scaling = Literal["none", "standard", "range"]

MAX_INDICATORS = 64


@dataclass(frozen=True)
class DenseEncoder:
    """Fills gaps with the mean or the mode, turns levels into 0/1 columns and scales the numbers.

    Output column j shows feature `source[j]`: its value where `level[j]` is −1, else whether it has that
    level. A two-level feature gets one column, and a many-level one only its commonest levels.
    """

    fill: Floats
    source: Ints
    level: Ints
    offset: Floats
    scale: Floats

    @classmethod
    def fit(
        cls, X: FeatureMatrix, scaling: Scaling = "standard", max_indicators: int = MAX_INDICATORS
    ) -> "DenseEncoder":
        """Learn everything from the rows of `X`, and nothing from the levels that they do not use."""
        known, values = ~np.isnan(X.values), bounded(X.values)
        fill = np.sum(values, axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
        levels = [np.array([-1])] * X.shape[1]
        for j in np.flatnonzero(X.schema.n_levels):
            counts = np.bincount(X.values[known[:, j], j].astype(np.intp), minlength=X.schema.n_levels[j])
            common = np.argsort(-counts, kind="stable")[
                : min(max(np.count_nonzero(counts), 1), max_indicators)
            ]
            fill[j] = common[0]
            levels[j] = np.array([1]) if len(counts) == 2 else np.sort(common)
        source = np.repeat(np.arange(X.shape[1]), [len(own) for own in levels])
        level = np.concatenate(levels)
        offset, scale = _offset_and_scale(np.where(known, values, fill), scaling)
        numeric = level < 0
        return cls(
            fill, source, level, np.where(numeric, offset[source], 0), np.where(numeric, scale[source], 1)
        )

    def transform(self, X: FeatureMatrix) -> Floats:
        """(n, len(source)) float64 in C order."""
        dense = bounded(X.values)
        np.copyto(dense, self.fill, where=np.isnan(dense))
        nominal = self.level >= 0
        if nominal.any():
            dense = dense.take(self.source, axis=1)
            np.equal(dense, self.level, out=dense, where=nominal, casting="unsafe")
        dense -= self.offset
        dense /= self.scale
        return dense


def bounded(values: Floats) -> Floats:
    """A copy. Beyond these bounds, squares and the float32 of scikit-learn's trees overflow."""
    return np.clip(values, -1e30, 1e30)


def _offset_and_scale(filled: Floats, scaling: Scaling) -> tuple[Floats, Floats]:
    if scaling == "none":
        return np.zeros(filled.shape[1]), np.ones(filled.shape[1])
    low, high = filled.min(axis=0), filled.max(axis=0)
    offset, scale = (filled.mean(axis=0), filled.std(axis=0)) if scaling == "standard" else (low, high - low)
    # Rounding leaves a constant column with a tiny deviation, which must not be divided by.
    return offset, np.where(high - low > 1e-12 * np.abs(high), scale, 1.0)
