"""How a sheet and a decisions file name a row."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsift.data.names import words
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table
from outsift.review.fingerprints import cell_prints
from outsift.review.numbering import INDEX, counts_rows, unique_index

_KEY = re.compile(
    r"r(?P<row>\d+)-(?P<cells>[0-9a-f]{16})-(?P<label>[0-9a-f]{8})-(?P<copy>[1-9]\d*)of(?P<copies>\d+)"
    r"(-(?P<kind>[wx])(?P<written>[0-9a-f]{16})(?P<constants>[0-9a-f]{8})(-n(?P<number>\d+))?)?"
)


@dataclass(frozen=True)
class Basis:
    """The columns by which rows are known."""

    target: str  # "" where there is none
    id_column: str  # one of `columns`, or "" where there is no real id
    columns: tuple[str, ...]
    numbering: str = ""  # a column that counts the rows, or else a frame's index
    # Unused columns with one value, like the date of an export. They only decide between otherwise equal rows.
    constants: tuple[str, ...] = ()
    sheet: str = ""  # of a workbook

    @classmethod
    def of(cls, table: Table, dataset: PreparedTable, id_is_stated: bool = False) -> "Basis":
        """A column that the user calls the id is one, even if it counts from 1."""
        frame, roles = table.frame, {name: column.role for name, column in dataset.columns.items()}
        ids = [name for name in roles if roles[name] == "id"]
        unused = [name for name in roles if roles[name] == "ignored"] + ([] if id_is_stated else ids)
        constants = sorted(name for name in unused if _is_constant(frame[name]))
        counts = [name for name in reversed(unused) if counts_rows(table, name)]
        # A model's predictions change whenever it is retrained.
        predictions = [name for name in roles if roles[name] == "prediction"]
        columns = sorted(set(roles) - {dataset.target, *constants, *counts, *predictions})
        id_column = next((name for name in ids if name in columns and frame[name].is_unique), "")
        counts += [] if unique_index(table) is None else [INDEX]
        numbering = counts[0] if counts and not id_column else ""
        return cls(dataset.target, id_column, tuple(columns), numbering, tuple(constants), sheet_of(table))

    def names_in(self, today: Collection[str]) -> dict[str, str]:
        """Today's name for each of its columns that is still there, be it `Label` for `label`."""
        own = [*self._needed, *self.constants, *{self.numbering} - {"", INDEX}]
        names = {name: name for name in own if name in today}
        if gone := [name for name in own if name not in names]:
            new = {"".join(words(name)) or name: name for name in today if name not in names}
            names |= {name: new[plain] for name in gone if (plain := "".join(words(name))) in new}
        return names

    def is_whole_in(self, today: Collection[str]) -> bool:
        """Whether the table still has every column without which no row can be known."""
        return {*self._needed} <= self.names_in(today).keys()

    @property
    def _needed(self) -> tuple[str, ...]:
        return (self.target, *self.columns) if self.target else self.columns


@dataclass(frozen=True)
class Key:
    """Names one row. Of `copies` rows with equal cells and label, it is number `copy`, from 1.

    A key of format 1 ends at `row_number`.
    """

    cells: int  # as they are read, which survives saving the table in another way
    label: int
    copy: int
    copies: int
    row_number: int  # where the row stood, from 1. It is for people, and is never used to find the row.
    written: int | None = None  # the cells' text, which survives whatever happens to other rows
    has_lookalike: bool = False  # another row is read the same but written otherwise, so `cells` will not do
    constants: int = 0
    number: int | None = None  # in the basis's `numbering`

    def __str__(self) -> str:
        text = f"r{self.row_number}-{self.cells:016x}-{self.label:08x}-{self.copy}of{self.copies}"
        if self.written is not None:
            text += f"-{'x' if self.has_lookalike else 'w'}{self.written:016x}{self.constants:08x}"
        return text if self.number is None else f"{text}-n{self.number}"

    @classmethod
    def parse(cls, text: str) -> "Key":
        """The reverse of `str`, or a `ValueError`."""
        if (part := _KEY.fullmatch(text)) is None:
            raise ValueError(f"{text!r} is not the key of a row")
        return cls(
            int(part["cells"], 16),
            int(part["label"], 16),
            int(part["copy"]),
            int(part["copies"]),
            int(part["row"]),
            int(part["written"], 16) if part["written"] else None,
            part["kind"] == "x",
            int(part["constants"] or "0", 16),
            int(part["number"]) if part["number"] else None,
        )

    @property
    def content(self) -> tuple[int, int]:
        """The same for all copies of a row."""
        return self.cells if self.written is None else self.written, self.label


def sheet_of(table: Table) -> str:
    """The sheet that the table was read from, or "" if it is no workbook."""
    return str(getattr(table.original, "sheet", ""))


def _is_constant(column: pd.Series) -> bool:
    return all(np.ptp(cell_prints(part)) == 0 for part in (column.iloc[:50], column))
