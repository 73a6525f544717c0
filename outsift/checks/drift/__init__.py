"""What changed in a batch as a whole, against the rows of a reference.

Every finding rests on `shares.differ`: a share of the rows must differ beyond chance, and by enough to matter.
`columns` compares what both tables hold, `numbers` and `levels` the values of one column, and `moving` tells
the columns that are expected to move on.
"""

from outsift.checks.drift.base import KINDS, Drift, Side
from outsift.checks.drift.columns import find_drift, more_wrong

__all__ = ["KINDS", "Drift", "Side", "find_drift", "more_wrong"]
