"""From a finished run to the baseline that it leaves."""

from dataclasses import replace

import numpy as np
import pandas as pd

from outsift.arrays import Bools
from outsift.batches.baseline import Baseline, room_for, sample_rows, stated_roles
from outsift.batches.reading import Batch
from outsift.batches.stacking import appended, conformed
from outsift.config.clean import Labels
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table
from outsift.data.text.attached import Attached
from outsift.findings.flags import Findings
from outsift.review.changes import ChangedTable

_OTHER_MEANING = ("unit", "renamed_levels")


def baseline_of(
    table: Table,
    dataset: PreparedTable,
    findings: Findings,
    labels: Labels,
    batch: Batch | None,
    attached: Attached,
) -> Baseline:
    """The run's own rows or, after a check, the earlier baseline followed by the rows that are new to it."""
    values = dataset.labels.copy()
    values[list(findings.relabels)] = list(findings.relabels.values())
    frame = ChangedTable(table, dataset, replace(findings, relabels={})).frame()
    frame = attached.join(frame)[0]
    if batch:
        frame = conformed(replace(table, frame=frame), dataset, batch.baseline.frame)
    rows = sample_rows(replace(dataset, labels=values), room_for(frame))
    frame, marks = (
        frame.iloc[rows].reset_index(drop=True),
        _marks(table, dataset, findings).iloc[rows].reset_index(drop=True),
    )
    if dataset.target:
        frame[dataset.target] = dataset.kind.column(values[rows])
    if batch is None:
        return Baseline(table.name, frame, marks, stated_roles(dataset), labels)
    earlier = replace(batch.baseline, n_earlier=len(batch.baseline.frame), notes=())
    is_broken = batch.broken or any(
        own.column == dataset.target and own.kind in _OTHER_MEANING for own in batch.drifts
    )
    if is_broken or dataset.target != earlier.dataset.target:
        return earlier
    frame, marks = appended(earlier.frame, frame, earlier.frame.attrs), pd.concat([earlier.marks, marks])
    is_new = (np.arange(len(frame)) < earlier.n_earlier) | ~_repeats(frame)
    grown = replace(earlier, frame=frame, marks=marks).take(np.flatnonzero(is_new))
    return replace(
        grown, n_earlier=earlier.n_earlier, labels=labels if earlier.labels == "auto" else earlier.labels
    )


def _repeats(frame: pd.DataFrame) -> Bools:
    """An export that holds its whole history would otherwise add that history again each week."""
    unhashable = {name: "str" for name, dtype in frame.dtypes.items() if dtype == np.dtype(object)}
    return np.asarray(frame.astype(unhashable).duplicated())


def _marks(table: Table, dataset: PreparedTable, findings: Findings) -> pd.DataFrame:
    rows, index = findings.rows, dataset.index
    confirmed = [row for row, action in findings.decided.items() if action != "remove"]
    return pd.DataFrame(
        {
            "table": table.name,
            "number": np.asarray(index) if index is not None and index.dtype.kind == "i" else rows["row"] + 1,
            "removed": rows["removed"],
            "wrong": rows["p_wrong"] > 0.5,
            "confirmed": np.isin(np.arange(len(rows)), confirmed),
        }
    )
