"""From a finished run to the baseline that it leaves."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from outsift.arrays import Bools, Ints
from outsift.batches.baseline import Baseline, room_for, sample_rows, stated_roles
from outsift.batches.stacking import appended, conformed
from outsift.config.clean import Labels
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table
from outsift.data.text.attached import Attached
from outsift.findings.flags import Findings
from outsift.review.changes import ChangedTable

if TYPE_CHECKING:
    from outsift.batches.reading import Batch


def baseline_of(
    table: Table,
    dataset: PreparedTable,
    findings: Findings,
    labels: Labels,
    batch: "Batch | None",
    attached: Attached,
    has_moved: bool,
) -> Baseline:
    """The run's own rows or, after a check, the earlier baseline followed by the rows that are new to it."""
    edited = attached.join(ChangedTable(table, dataset, replace(findings, relabels={})).frame())[0]
    if batch is None:
        frame, marks = _sampled(table.name, edited, dataset, findings)
        return Baseline(table.name, frame, marks, stated_roles(dataset), labels)
    earlier = replace(batch.baseline, n_earlier=len(batch.baseline.frame), notes=())
    if batch.broken or has_moved or dataset.target != batch.baseline.dataset.target:
        return earlier
    edited = conformed(replace(table, frame=edited), dataset, earlier.frame)
    frame, marks = _sampled(table.name, edited, dataset, findings)
    frame, marks = appended(earlier.frame, frame, earlier.frame.attrs), pd.concat([earlier.marks, marks])
    is_new = (np.arange(len(frame)) < earlier.n_earlier) | ~_repeats(frame)
    grown = replace(earlier, frame=frame, marks=marks).take(np.flatnonzero(is_new))
    return replace(
        grown, n_earlier=earlier.n_earlier, labels=labels if earlier.labels == "auto" else earlier.labels
    )


def _sampled(
    name: str, frame: pd.DataFrame, dataset: PreparedTable, findings: Findings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """As many rows as a baseline holds, with a reviewer's labels, and their marks."""
    values = findings.relabelled(dataset.labels)
    rows = sample_rows(replace(dataset, labels=values), room_for(frame))
    frame = frame.iloc[rows].reset_index(drop=True)
    if dataset.target:
        frame[dataset.target] = dataset.kind.column(values[rows])
    return frame, _marks(name, dataset.index, findings, rows)


def _repeats(frame: pd.DataFrame) -> Bools:
    """An export that holds its whole history would otherwise add that history again each week."""
    unhashable = {name: "str" for name, dtype in frame.dtypes.items() if dtype == np.dtype(object)}
    return np.asarray(frame.astype(unhashable).duplicated())


def _marks(name: str, index: pd.Index | None, findings: Findings, rows: Ints) -> pd.DataFrame:
    confirmed = [row for row, action in findings.decided.items() if action != "remove"]
    return pd.DataFrame(
        {
            "table": name,
            "number": np.asarray(index[rows]) if index is not None and index.dtype.kind == "i" else rows + 1,
            "removed": findings.rows["removed"].to_numpy()[rows],
            "wrong": findings.rows["p_wrong"].to_numpy()[rows] > 0.5,
            "confirmed": np.isin(rows, confirmed),
        }
    )
