"""A test table beside its training table."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from outsift.batches.stacking import stacked
from outsift.checks.shared_rows import find_shared_rows
from outsift.data.prepared import PreparedTable


def training_and_test(training: PreparedTable, test: PreparedTable) -> PreparedTable:
    """Both as one table. A test table without labels has only blank ones."""
    if not test.target:
        test = replace(test, labels=np.full(len(test.labels), training.kind.blank), kind=training.kind)
    return stacked(training, test, test.row_name, training)


def shared_rows(training: PreparedTable, test: PreparedTable) -> pd.DataFrame:
    """The columns of shared_rows.csv: each test row that copies or nearly copies a training row, and that row."""
    stable = training.ids_are_stable and test.ids_are_stable
    ids = (training.ids, test.ids) if stable and training.ids is not None and test.ids is not None else None
    pairs = find_shared_rows(_compared(training), _compared(test), ids)
    for name, own in (("test", test), ("train", training)):
        rows = pairs[f"{name}_row"].to_numpy()
        pairs[f"{name}_id"] = None if own.ids is None else own.ids[rows]
        pairs[f"{name}_label"] = own.kind.column(own.labels[rows])
    return pairs


def _compared(table: PreparedTable) -> pd.DataFrame:
    """The features, with each text as it is written and each embedding by its components."""
    further: dict[str, Any] = {}
    for name, own in table.derived.encoded.items():
        if own.texts is None:
            further |= {f"{name} {j}": values for j, values in enumerate(own.components.T)}
        elif name not in table.features:
            further[name] = pd.array(own.texts, dtype="str")
    return pd.concat([table.features, pd.DataFrame(further, table.features.index)], axis=1)
