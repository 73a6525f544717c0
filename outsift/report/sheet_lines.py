"""What the review sheet says: a line for each row, and one more for each further suggestion."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from outsift.data.prepared import PreparedTable
from outsift.findings.flags import Findings
from outsift.inputs import RunInput
from outsift.report.listing import Listed
from outsift.review import review_sheet as names
from outsift.review.labels import rounded_like
from outsift.review.typed_values import TypedValues

Line = tuple[Listed, dict[str, Any]]  # a row, and what stands in our own columns

WIDTHS = {
    names.ROW_NUMBER: 14, names.ID: 12, names.LABEL: 14, names.SUGGESTED_LABEL: 18, "usual_range": 18,
    names.DECISION: 12, names.NEW_LABEL: 14, names.CELL_COLUMN: 15, "cell_value": 14, names.SUGGESTED_VALUE: 18,
    names.NEW_VALUE: 14, "reason": 80, "kind": 13, "p_wrong": 11, "if_undecided": 15,
}  # fmt: skip
_MAX_CELLS = 10  # of one row


def our_columns(dataset: PreparedTable, findings: Findings) -> list[str]:
    """Those of `WIDTHS` that this table has a use for."""
    unused = [
        *["usual_range"] * (dataset.kind.task != "numbers"),
        *[names.LABEL, names.SUGGESTED_LABEL, names.NEW_LABEL, "p_wrong"] * (not dataset.target),
        *["cell_value", names.SUGGESTED_VALUE] * findings.cells.empty,
    ]
    return [name for name in WIDTHS if name not in unused]


def row_number(loaded: RunInput, row: int) -> int:
    """From 1, in the user's table. Where the rows are only the worst of a source's, their index has that."""
    index = loaded.dataset.index
    return int(index[row]) if loaded.reviewed.path and index is not None else row + 1


def sheet_lines(loaded: RunInput, findings: Findings, listed: list[Listed]) -> list[Line]:
    rows, cells = [row.row for row in listed], dict[int, list[dict[str, Any]]]()
    for cell in (
        findings.cells[findings.cells["row"].isin(rows)].groupby("row").head(_MAX_CELLS).to_dict("records")
    ):
        cells.setdefault(cell["row"], []).append(_on_cell(cell, loaded.dataset.target))
    numbers = (
        _on_numbers(loaded, findings.rows.iloc[rows]) if "usual_low" in findings.rows else [{}] * len(rows)
    )
    return [
        (row, line | {names.ROW_NUMBER: row_number(loaded, row.row)})
        for row, own in zip(listed, numbers, strict=True)
        for line in _lines(row, own, cells.get(row.row, []))
    ]


def _lines(row: Listed, numbers: dict[str, str], cells: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """No line has two suggestions, so it is clear what `accept` takes."""
    shared = {
        names.ID: row.id,
        names.LABEL: row.label,
        "kind": row.kind,
        "p_wrong": "" if row.p_wrong is None else round(row.p_wrong, 3),
        "if_undecided": "removed" if row.removed else "kept",
    }
    first = {names.SUGGESTED_LABEL: row.suggested, "reason": row.reason} | numbers
    if cells and not first[names.SUGGESTED_LABEL]:
        first, cells = cells[0] | first, cells[1:]
    return (shared | own for own in (first, *cells))


def _on_cell(cell: dict[str, Any], target: str) -> dict[str, Any]:
    suggested = cell["suggested"]
    if suggested == "" and cell["column"] != target:
        suggested = names.EMPTY
    return {
        names.CELL_COLUMN: cell["column"],
        "cell_value": cell["value"],
        names.SUGGESTED_VALUE: "" if pd.isna(suggested) else suggested,
        "reason": cell["reason"],
    }


def _on_numbers(loaded: RunInput, found: pd.DataFrame) -> list[dict[str, str]]:
    """In the table's own notation, in which they are read back. A doubtful number's suggestion is the expected one."""
    typed = TypedValues(loaded.table, loaded.dataset)
    suggested = found["suggested_label"].fillna(found["expected"].where(found["kind"] != "odd_value"))
    numbers = np.column_stack([suggested, found["usual_low"], found["usual_high"]])
    return [
        {names.SUGGESTED_LABEL: typed.label_text(suggested), "usual_range": typed.range_text(low, high)}
        for suggested, low, high in rounded_like(numbers, loaded.dataset.labels).tolist()
    ]
