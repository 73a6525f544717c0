"""What is compared, and what comes of it."""

from dataclasses import dataclass
from typing import Literal, get_args

import pandas as pd

Kind = Literal[
    "column_gone",
    "column_new",
    "column_empty",
    "gaps",
    "type",
    "unit",
    "shift",
    "new_levels",
    "renamed_levels",
    "class_shares",
    "target_shift",
    "wrong_labels",
]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Side:
    """The reference or the batch. Its rows are in the order in which they came."""

    frame: pd.DataFrame  # as read
    features: pd.DataFrame  # by the reference's `ColumnSpec`
    target: pd.Series | None = None  # named after its column: floats for numbers, and else the classes' names


@dataclass(frozen=True)
class Drift:
    """One change. Only `sentence` can quote a cell."""

    kind: Kind
    column: str
    sentence: str
    size: float  # a unit's factor; for the other kinds, the share of the rows by which the two sides differ
