"""Levels that are nearly unheard of, in the whole table or beside the value of another column."""

from dataclasses import dataclass, replace

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.oddness.coordinates import Coordinates
from outsift.detectors.oddness.fence import fence

_LEVELS, _RANGES = 64, 8  # per column
_PARTNERS = 3
_ORDINARY = 0.98  # the share of a column's rows that its ordinary levels cover
_MOST_RARE = 0.003  # of the rows, for the rare levels of all columns together
_MOST_ODD = 0.03
_LEAST_STEP = 0.5


@dataclass(frozen=True)
class _Coding:
    """Codes a gap as 0, and each common level or range of numbers from 1. Other levels share the last code."""

    marks: Floats
    has_levels: bool

    @classmethod
    def fit(cls, column: Floats, nominal: bool) -> "_Coding":
        """A column of two numbers has levels too."""
        values, counts = np.unique(known := column[~np.isnan(column)], return_counts=True)
        if nominal or len(values) <= 2:
            return cls(np.sort(values[np.argsort(-counts, kind="stable")[:_LEVELS]]), True)
        return cls(np.unique(np.sort(known)[np.arange(1, _RANGES) * len(known) // _RANGES]), False)

    def __len__(self) -> int:
        return len(self.marks) + 2

    def __call__(self, column: Floats) -> Ints:
        codes = np.searchsorted(self.marks, column)
        if self.has_levels:
            codes[np.append(self.marks, np.nan)[codes] != column] = len(self.marks)
        return np.where(np.isnan(column), 0, codes + 1)


@dataclass(frozen=True)
class Levels:
    """A level's surprise is the logarithm of how many times rarer it is than expected."""

    codings: list[_Coding]
    alone: dict[int, Floats]  # column → by its code
    pairs: dict[tuple[int, int], Floats]  # (column, partner) → by their codes
    fence: float = np.inf

    @classmethod
    def fit(cls, X: FeatureMatrix, coordinates: Coordinates) -> "Levels":
        codings = [
            _Coding.fit(column, n > 0) for column, n in zip(X.values.T, X.schema.n_levels, strict=True)
        ]
        judged = [j for j, coding in enumerate(codings) if coding.has_levels]
        if not judged:
            return cls(codings, {}, {})
        codes = [coding(column) for coding, column in zip(codings, X.values.T, strict=True)]
        pairs = {
            (j, k): _beside(codes[j], codes[k], (len(codings[j]), len(codings[k])))
            for j, partners in zip(judged, coordinates.partners(X, judged, _PARTNERS), strict=True)
            for k in partners
        }
        levels = cls(codings, {}, pairs)
        limit = fence(levels.surprise(X).max(axis=1), _MOST_ODD, _LEAST_STEP)
        counts: dict[int, Ints] = {j: np.bincount(codes[j], minlength=len(codings[j]))[1:] for j in judged}
        return replace(levels, alone=_alone(counts, limit, len(X)), fence=limit)

    def surprise(self, X: FeatureMatrix) -> Floats:
        """(n, columns), and 0 for a gap or a number."""
        surprise = np.zeros(X.shape[::-1])
        codes = {j: self.codings[j](X.values[:, j]) for j in set(self.alone).union(*self.pairs)}
        for j, by_code in self.alone.items():
            surprise[j] = by_code[codes[j]]
        for (j, k), by_codes in self.pairs.items():
            np.maximum(surprise[j], by_codes[codes[j], codes[k]], out=surprise[j])
        return surprise.T


def _beside(codes: Ints, others: Ints, shape: tuple[int, int]) -> Floats:
    """Against the count that independent columns would give."""
    seen = np.bincount(codes * shape[1] + others, minlength=shape[0] * shape[1]).reshape(shape)
    seen[0] = seen[:, 0] = 0
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / max(seen.sum(), 1)
    return np.asarray(np.log(np.maximum(expected / np.maximum(seen, 1), 1)))


def _alone(counts: dict[int, Ints], limit: float, n_rows: int) -> dict[int, Floats]:
    """The rows with so rare a level, against those of the rarest ordinary one: a long tail is no surprise."""
    surprise = {}
    for j, own in counts.items():
        ordered = np.sort(own)[::-1]
        ordinary = ordered[np.searchsorted(ordered.cumsum(), _ORDINARY * own.sum())]
        as_rare = np.sum(own * (own <= own[:, None]), axis=1)
        surprise[j] = np.log(np.maximum(ordinary / np.maximum(as_rare, 1), 1))
    rare = np.sort(np.concatenate([own[surprise[j] > limit] for j, own in counts.items()]))
    too_common = rare[rare.cumsum() > max(_MOST_RARE * n_rows, 1)].min(initial=n_rows)
    return {j: np.append(0, np.where(own < too_common, surprise[j], 0)) for j, own in counts.items()}
