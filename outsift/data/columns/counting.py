"""Questions that are put to every column of numbers, and so must be quick to answer."""

import numpy as np

from outsift.arrays import Array

_HEAD = 50  # values, which nearly always show a fraction if the column has any


def are_whole(numbers: Array) -> bool:
    """Gaps and infinities aside."""
    if numbers.dtype.kind != "f":
        return True
    return not any((np.floor(part) < part).any() for part in (numbers[:_HEAD], numbers))


def count_distinct(numbers: Array) -> int:
    """Gaps aside. NumPy sorts several times faster than it or pandas hashes."""
    ordered = np.sort(numbers[~np.isnan(numbers)])
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(ordered))
