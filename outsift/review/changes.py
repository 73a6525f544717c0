"""A reviewer's relabels and edits, carried out: in the output files, in a frame, and as a list."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from outsift.arrays import Bools
from outsift.data.prepared import PreparedTable
from outsift.data.sources.formats.new_cells import NO_CHANGES, NewCell, by_column
from outsift.data.sources.formats.parquet import ParquetRows
from outsift.data.sources.frames import changed_frame
from outsift.data.sources.table import Table
from outsift.findings.flags import Findings
from outsift.review.typed_values import TypedValues

_BEFORE = "before_changes.parquet"  # the changed rows of a table that came in memory, which has no other copy


@dataclass(frozen=True)
class ChangedTable:
    """Only rows that stay are changed. A removed row is written as it was."""

    table: Table
    dataset: PreparedTable
    findings: Findings

    @cached_property
    def changes(self) -> Mapping[tuple[int, str], NewCell]:
        """By row and column, in the table's order."""
        typed, target, relabels = (
            TypedValues(self.table, self.dataset),
            self.dataset.target,
            self.findings.relabels,
        )
        labels = {
            label: NewCell(like=self._usual_spelling(label))
            if self.dataset.classes
            else typed.cell(target, label)
            for label in set(relabels.values())
        }
        cells = {(row, target): labels[label] for row, label in relabels.items()}
        cells |= {(row, name): typed.cell(name, text) for (row, name), text in self.findings.edits.items()}
        places = {name: j for j, name in enumerate(self.dataset.columns)}
        order = sorted(cells, key=lambda cell: (cell[0], places[cell[1]]))
        return {cell: cells[cell] for cell in order if not self._removed[cell[0]]}

    def write(self, folder: Path, in_memory: bool) -> None:
        """The cleaned and the removed rows, and for a table `in_memory` what `table_before` needs."""
        original = self.table.original
        original.write(folder / f"cleaned{original.suffix}", np.flatnonzero(~self._removed), self.changes)
        original.write(folder / f"removed{original.suffix}", np.flatnonzero(self._removed))
        if in_memory and self.changes:
            original.write(folder / _BEFORE, np.unique([row for row, _ in self.changes]))

    def frame(self, own: Any = None) -> Any:
        """All rows, with the changes: in the caller's `own` type of table, or else as the source was read."""
        frame = self.table.frame if own is None else own
        return changed_frame(frame, list(self.table.frame), self.changes, widens=own is None)

    def listing(self) -> pd.DataFrame:
        """The columns of changes.csv: a line for each changed cell. Only a change of the target has the two labels."""
        old, new, cells = (
            dict[tuple[int, str], str](),
            dict[tuple[int, str], str](),
            self.table.original.cells,
        )
        for name, own in by_column(self.changes).items():
            rows = sorted({*own, *(cell.like for cell in own.values() if cell.like is not None)})
            texts = dict(zip(rows, cells(np.array(rows), [name])[name].tolist(), strict=True))
            old |= {(row, name): texts[row] for row in own}
            new |= {
                (row, name): cell.text if cell.like is None else texts[cell.like] for row, cell in own.items()
            }
        lines = pd.DataFrame(
            [(cell[1], old[cell], new[cell]) for cell in self.changes],
            columns=["column", "old_value", "new_value"],
            dtype="str",
        )
        is_label = lines["column"] == self.dataset.target
        rows = self.findings.rows[["row", "id"]].iloc[[row for row, _ in self.changes]].reset_index(drop=True)
        labels = {f"{age}_label": lines[f"{age}_value"].where(is_label) for age in ("old", "new")}
        return rows.assign(**labels).join(lines)

    @cached_property
    def _removed(self) -> Bools:
        return np.asarray(self.findings.rows["removed"].to_numpy())

    def _usual_spelling(self, label: int) -> int:
        """A row whose label is written as that class most often is."""
        rows = np.flatnonzero(self.dataset.labels == label)
        spellings = pd.factorize(self.table.frame[self.dataset.target].iloc[rows])[0]
        return int(rows[np.argmax(spellings == np.bincount(spellings).argmax())])


def table_before(folder: Path) -> pa.Table:
    """The table that came in memory, from its results: all rows, in their first order and with their first cells."""
    import pyarrow.parquet as pq

    removed = pd.read_parquet(folder / "rows.parquet", columns=["removed"])["removed"].to_numpy()
    gone, kept = (pq.read_table(folder / f"{name}.parquet") for name in ("removed", "cleaned"))
    parts, places = [gone, kept.cast(gone.schema)], np.argsort(np.argsort(~removed, kind="stable"))
    if (folder / _BEFORE).exists():
        changed = np.unique(pd.read_csv(folder / "changes.csv", usecols=["row"])["row"])
        parts.append(pq.read_table(folder / _BEFORE))
        places[changed] = len(removed) + np.arange(len(changed))
    whole = pa.concat_tables(parts)
    return ParquetRows(whole, whole.column_names, ".parquet").taken(places, NO_CHANGES)
