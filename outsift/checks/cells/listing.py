"""From suspects to the table of cells."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from outsift.checks.cells.suspect import CELL_COLUMNS, Cell, Suspect
from outsift.data.cells.notation import Notation
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table


def list_cells(suspects: Sequence[Suspect], table: Table, dataset: PreparedTable) -> pd.DataFrame:
    """One row per cell, best first. Of several suspects for a cell, the first that has a suggestion stands."""
    firsts = [Cell(int(own.rows[0]), own.column) for own in suspects]
    texts = _texts(table, {*firsts, *(own.suggested for own in suspects if isinstance(own.suggested, Cell))})
    suggested = [_suggestion(own, texts, dataset) for own in suspects]
    found = pd.DataFrame(
        {
            "column": pd.array([own.column for own in suspects], "str"),
            "value": pd.array([texts[cell] for cell in firsts], "str"),
            "suggested": pd.array(suggested, "str"),
            "score": np.array([own.score for own in suspects], np.float64),
            "reason": pd.array([own.reason for own in suspects], "str"),
            "kind": pd.array([own.kind for own in suspects], "str"),
        }
    )
    cells = found.loc[found.index.repeat([len(own.rows) for own in suspects])].assign(
        row=np.concatenate([np.empty(0, np.int64), *(own.rows for own in suspects)])
    )
    cells = cells.iloc[np.argsort(cells["suggested"].isna(), kind="stable")].drop_duplicates(
        ["row", "column"]
    )
    cells = cells.sort_values(["score", "row"], ascending=[False, True], ignore_index=True)
    ids = pd.Series(index=cells.index, dtype="str") if dataset.ids is None else dataset.ids[cells["row"]]
    return cells.assign(id=ids)[CELL_COLUMNS]


def _suggestion(suspect: Suspect, texts: Mapping[Cell, str], dataset: PreparedTable) -> str | None:
    if isinstance(suspect.suggested, Cell):
        return texts[suspect.suggested]
    if not isinstance(suspect.suggested, float):
        return suspect.suggested
    notation = dataset.spec.types.get(suspect.column)
    mark = notation.convention if isinstance(notation, Notation) else dataset.spec.conventions.decimal
    return np.format_float_positional(suspect.suggested, trim="-").replace(
        ".", "," if mark == "comma" else "."
    )


def _texts(table: Table, cells: Collection[Cell]) -> dict[Cell, str]:
    """As the file has them."""
    wanted = defaultdict(list)
    for cell in sorted(cells):
        wanted[cell.column].append(cell.row)
    texts: dict[Cell, str] = {}
    for name, rows in wanted.items():
        written = table.original.cells(np.array(rows), [name])[name].tolist()
        texts |= {Cell(row, name): text for row, text in zip(rows, written, strict=True)}
    return texts
