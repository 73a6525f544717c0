"""Rows of another kind, such as a few hourly wages among yearly ones, which are too few for the members to learn.

Slips strike any row. So where most rows with one value in some column lie apart, that column may well explain them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from outsift.arrays import Bools, Floats
from outsift.data.encoding import FeatureMatrix
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Scores

_CHANCE = 0.01  # that slips gather so in any of the table's columns and values
_TIMES = 3  # as large or as small as the bulk of the values


class Kind(NamedTuple):
    """The rows that have `value` in `column`."""

    column: int
    value: float
    note: str


def find_kinds(rows: LabelledRows, wrong: Bools) -> Iterator[Kind]:
    """Those that hold some of the rows that look `wrong`. One unit alone makes no kind."""
    X, apart = rows.X, wrong | _of_another_size(rows.labels)
    rate = apart.mean()
    for j in range(X.schema.n_plain if wrong.any() else 0):
        column = X.values[:, j]
        values, counts = np.unique(column[apart], return_counts=True)
        for value, count in zip(values[counts > 1].tolist(), counts[counts > 1].tolist(), strict=True):
            tries = X.schema.n_plain * (X.schema.n_levels[j] or len(X) / count)
            if rate**count * tries >= _CHANCE:  # even if no other row has the value
                continue
            inside = column == value
            size = int(np.count_nonzero(inside))
            gather = count <= size < 2 * count and betainc(count, size - count + 1, rate) * tries < _CHANCE
            if gather and wrong[inside].any() and np.ptp(rows.units[inside]):
                yield Kind(j, value, _note(X.schema.names[j], size))
                wrong = wrong & ~inside


def _of_another_size(y: Floats) -> Bools:
    """The members may have half learnt a kind, so that only some of its rows look wrong."""
    sizes = np.abs(y)
    low, high = np.quantile(sizes, [0.1, 0.9])
    return np.asarray((sizes < low / _TIMES) | (sizes > high * _TIMES))


def in_doubt(scores: Scores, X: FeatureMatrix, kinds: Sequence[Kind], is_code: Bools) -> Scores:
    """The rows of these kinds keep their rank, but none is likely wrong unless its value `is_code` for a gap."""
    excused = np.zeros(len(X), dtype=bool)
    for kind in kinds:
        excused |= (X.values[:, kind.column] == kind.value) & ~is_code
    held = excused & (scores.p_wrong > 0.5)
    return replace(
        scores,
        p_wrong=np.where(held, 0.5, scores.p_wrong),
        suggested=np.where(held, np.nan, scores.suggested),
        ambiguous=scores.ambiguous | held,
        excused=excused,
    )


def _note(name: str, size: int) -> str:
    return (
        f"Most of the {size:,} rows that share one value of {name!r} lie far from the other rows. They may be in "
        "another unit, or of another kind, so none is called wrong."
    )
