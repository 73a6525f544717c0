"""What the parser of each kind of cell gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Bools


@dataclass(frozen=True)
class Parsed:
    """Every array has an entry for each cell, which depends on that cell alone."""

    fits: Mapping[str, Bools]  # for each of two conventions, the cells that have its form
    differs: Bools  # whether the value depends on the convention, if the cell fits both
    is_bare: Bools  # whether the value says all that the text does, which 12 does not for `<12 kg`
    values: Callable[[str, Bools], pa.Array]  # of the given cells under a convention; the others are null
    units: pd.Categorical | None = None


def matching(cells: pa.Array, pattern: str) -> Bools:
    """False for a null."""
    return mask(pc.match_substring_regex(cells, pattern))


def mask(flags: pa.Array) -> Bools:
    """False for a null."""
    return np.asarray(flags.fill_null(False) if flags.null_count else flags)


def only(cells: pa.Array, wanted: Bools) -> pa.Array:
    """Nulls in place of the others."""
    return cells if wanted.all() else pc.if_else(wanted, cells, None)
