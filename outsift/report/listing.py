"""Rows as the report and the sheet list them: the flagged ones that are still open, and the decided ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Ints
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table
from outsift.findings.flags import KINDS, Findings


@dataclass(frozen=True)
class Listed:
    """One row, in text but for its figures."""

    row: int  # the position from 0
    name: str  # its number from 1, or its entry in the caller's index
    id: str
    label: str
    suggested: str
    kind: str
    p_wrong: float | None
    score: float | None
    removed: bool
    reason: str
    cells: dict[str, str]
    excerpt: str  # of its text, if it has any


def listing(
    table: Table, dataset: PreparedTable, findings: Findings, limit: int, columns: list[str]
) -> list[Listed]:
    """At most `limit` undecided rows, by kind and then the most suspect first, with their cells in `columns`."""
    return _listed(table, dataset, findings, _most_suspect(findings, limit), columns)


def decided_listing(table: Table, dataset: PreparedTable, findings: Findings, limit: int) -> list[Listed]:
    """At most `limit` decided rows, without their cells. Those whose decision changes the table come first."""
    rows = sorted(findings.decided, key=lambda row: (findings.decided[row] == "keep", row))[:limit]
    return _listed(table, dataset, findings, np.array(rows, dtype=np.int64), []) if rows else []


def _listed(
    table: Table, dataset: PreparedTable, findings: Findings, rows: Ints, columns: list[str]
) -> list[Listed]:
    found, cells = findings.rows.iloc[rows], table.original.cells(rows)
    ids, suggested, reasons = (
        ["" if pd.isna(value) else str(value) for value in found[name]]
        for name in ("id", "suggested_label", "reason")
    )
    p_wrong, scores = (
        [None if np.isnan(x) else x for x in found[name].tolist()] for name in ("p_wrong", "score")
    )
    if dataset.kind.task == "numbers":
        suggested = list(map(dataset.kind.text, found["suggested_label"]))
    shown = [dict(zip(columns, values, strict=True)) for values in cells[columns].to_numpy().tolist()]
    labels = cells[dataset.target].tolist() if dataset.target else [""] * len(rows)
    kinds, removed, names = found["kind"].tolist(), found["removed"].tolist(), _names(dataset, rows)
    fields = (
        rows.tolist(),
        names,
        ids,
        labels,
        suggested,
        kinds,
        p_wrong,
        scores,
        removed,
        reasons,
        shown,
        map(dataset.excerpt, rows),
    )
    return [Listed(*values) for values in zip(*fields, strict=True)]


def cell_listing(dataset: PreparedTable, findings: Findings, limit: int) -> list[dict[str, Any]]:
    """At most `limit` suspect cells, with each row's `name`. The columns share the places equally."""
    cells = findings.cells
    turn = cells.groupby("column").cumcount().to_numpy()
    cells = cells.iloc[np.sort(np.argsort(turn, kind="stable")[:limit])].astype(object)
    named = cells.where(cells.notna(), None).assign(name=_names(dataset, cells["row"].to_numpy(np.int64)))
    return list(named.to_dict("records"))


def _names(dataset: PreparedTable, rows: Ints) -> list[str]:
    return list(map(str, rows + 1 if dataset.index is None else dataset.index[rows]))


def telling_columns(dataset: PreparedTable, limit: int) -> list[str]:
    """At most `limit` of the table's columns, in its order. Features give way first: a reason quotes those it needs."""
    kept = set(sorted(dataset.columns, key=lambda name: dataset.columns[name].role == "feature")[:limit])
    return [name for name in dataset.columns if name in kept]


def _most_suspect(findings: Findings, limit: int) -> Ints:
    """The kinds share the places equally, so that thousands of one kind do not hide a few of another."""
    found = findings.rows[["row", "kind", "p_wrong", "score"]].iloc[findings.undecided]
    found = found.assign(kind=pd.Categorical(found["kind"], KINDS)).sort_values(
        ["kind", "p_wrong", "score"], ascending=[True, False, False], kind="stable"
    )
    turn = found.groupby("kind", observed=True).cumcount().to_numpy()
    return np.asarray(found["row"].to_numpy()[np.sort(np.argsort(turn, kind="stable")[:limit])])
