"""A table as it was read, and the way back to the user's own format."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import pandas as pd

from outsift.arrays import Ints


class Original(Protocol):
    """The rows as the user stored them."""

    @property
    def suffix(self) -> str:
        """How the files written end, such as `.csv` or `.tsv.gz`."""

    def cells(self, rows: Ints) -> pd.DataFrame:
        """The given rows as the text that the user sees, with "" for an empty cell."""

    def write(self, path: Path, rows: Ints, target: str, relabels: Mapping[int, int]) -> None:
        """Write the given rows, cell for cell.

        `relabels` maps a row to another row of the input, whose `target` cell it takes in place of its own.
        """


@dataclass(frozen=True)
class Table:
    """`frame` has typed columns with unique string names, on a RangeIndex."""

    name: str
    frame: pd.DataFrame
    digest: str  # SHA-256 of the whole input
    original: Original
    default_target: str = ""  # where the source itself names one
    notes: tuple[str, ...] = ()  # sentences for the user on how it was read
