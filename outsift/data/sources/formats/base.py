"""What every reader is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import pandas as pd

from outsift.config.table import ColumnOptions, ReadOptions
from outsift.data.limits import check_shape
from outsift.data.names import resolve
from outsift.data.sources.packing import Packing
from outsift.data.sources.table import Original, Table
from outsift.errors import InputError


@dataclass(frozen=True)
class Request:
    """A file to read, with what the user said about it."""

    name: str
    digest: str
    packing: Packing
    options: ReadOptions
    columns: ColumnOptions

    def accept(self, names: Sequence[str], n_rows: int) -> set[str]:
        """Check a table's outline before its cells are read. Returns the columns to keep as text."""
        check_shape(n_rows, len(names))
        if not n_rows:
            raise InputError(f"{self.name} has no rows of data. Export it again with its rows.")
        chosen = resolve(self.columns, names)
        return {name for name, option in chosen.items() if option not in {"time", "use"}}

    def table(
        self, frame: pd.DataFrame, original: Original, notes: Sequence[str] = (), target: str = ""
    ) -> Table:
        name = (
            self.name[: -len(self.packing.suffix)] if self.name.lower().endswith(self.packing.suffix) else ""
        )
        return Table(name or PurePath(self.name).stem, frame, self.digest, original, target, tuple(notes))
