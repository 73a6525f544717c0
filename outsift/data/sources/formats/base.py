"""What every reader is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import pandas as pd

from outsift.config.table import ColumnOptions, ReadOptions
from outsift.data.limits import check_shape
from outsift.data.names import check_unambiguous, resolve, unique_names
from outsift.data.sources.packing import Packing
from outsift.data.sources.table import Original, Table
from outsift.errors import InputError


@dataclass(frozen=True)
class Outline:
    """A table's columns, matched with those that the user named."""

    names: list[str]  # each unique
    as_text: set[str]  # not to be read as numbers or dates
    target: int | None


@dataclass(frozen=True)
class Request:
    """A file to read, with what the user said about it."""

    name: str
    digest: str
    packing: Packing
    options: ReadOptions
    columns: ColumnOptions

    def accept(self, header: Sequence[str], n_rows: int) -> Outline:
        """Check a table's outline before its cells are read."""
        check_shape(n_rows, len(header))
        self.check_rows(n_rows)
        names = unique_names(header)
        chosen = resolve(self.columns, names)
        check_unambiguous(self.columns, header)
        target = next((names.index(name) for name, option in chosen.items() if option == "target"), None)
        return Outline(
            names, {name for name, option in chosen.items() if option not in {"time", "use"}}, target
        )

    def check_rows(self, n_rows: int) -> None:
        if not n_rows:
            raise InputError(f"{self.name} has no rows of data. Export it again with its rows.")

    def table(
        self, frame: pd.DataFrame, original: Original, notes: Sequence[str] = (), target: str = ""
    ) -> Table:
        name = (
            self.name[: -len(self.packing.suffix)] if self.name.lower().endswith(self.packing.suffix) else ""
        )
        return Table(name or PurePath(self.name).stem, frame, self.digest, original, target, tuple(notes))
