"""A table as it was read, and the way back to the user's own format."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import pandas as pd

from outsift.arrays import Ints
from outsift.data.sources.formats.new_cells import NO_CHANGES, Changes, NewCell


class Original(Protocol):
    """The rows as the user stored them."""

    @property
    def suffix(self) -> str:
        """How the files written end, such as `.csv` or `.tsv.gz`."""

    def cells(self, rows: Ints, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """The given rows, in all columns or in some, as the text that the user sees, with "" for an empty cell."""

    def check(self, column: str, cell: NewCell) -> None:
        """Raise a `ValueError` that says what the column holds, if `write` could not put the cell there."""

    def write(self, path: Path, rows: Ints, changes: Changes = NO_CHANGES) -> None:
        """Write the given rows, cell for cell but for the changes."""


@dataclass(frozen=True)
class Table:
    """`frame` has typed columns with unique string names, on a RangeIndex."""

    name: str
    frame: pd.DataFrame
    digest: str  # SHA-256 of the whole input
    original: Original
    default_target: str = ""  # where the source itself names one
    notes: tuple[str, ...] = ()  # sentences for the user on how it was read
