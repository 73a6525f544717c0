"""Short names for the array types in signatures."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]


def overlaid(values: Array, entries: Mapping[int, Any]) -> Array:
    """A copy with other values at some positions."""
    values = values.copy()
    values[list(entries)] = list(entries.values())
    return values
