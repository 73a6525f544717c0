"""What every kind of check reports."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from outsift.arrays import Ints

CELL_COLUMNS = ["row", "id", "column", "value", "suggested", "score", "reason", "kind"]
Kind = Literal["wild", "wild_in_row", "swap", "gap_code", "unit", "misspelling", "format", "dependency"]


class Cell(NamedTuple):
    row: int
    column: str


@dataclass(frozen=True)
class Suspect:
    """Cells of one column that hold the same value, and are doubted for the same reason."""

    column: str
    rows: Ints
    kind: Kind
    score: float
    reason: str
    suggested: str | float | Cell | None = None  # "" is a gap, and a cell lends its text


def score_of(excess: float) -> float:
    """From how many times a finding exceeds its threshold: 0.5 at the threshold, and towards 1 beyond."""
    return 1 - 0.5 / max(excess, 1)
