"""Predictions and embeddings that came as arrays, kept with the results so that a review scores as the run did."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from outsift.batches.baseline import save_rows
from outsift.data.text.attached import Attached
from outsift.errors import InputError
from outsift.report.summary import Summary


def save_attached(attached: Attached, n_rows: int, folder: Path) -> None:
    """A file for each setting, in the table's order."""
    joined, settings = attached.join(pd.DataFrame(index=range(n_rows)))
    for key in attached.arrays:
        save_rows(joined[[name for name in joined if settings[name] == key]], folder / f"{key}.parquet")


def load_attached(folder: Path, summary: Summary) -> Attached:
    return Attached({key: _array(key, folder / f"{key}.parquet") for key in summary.arrays})


def _array(key: str, path: Path) -> Any:
    """The reverse of `Attached.join`, which names columns as in `predictions[spam]`, and a vector `embeddings[]`."""
    try:
        columns = pd.read_parquet(path).rename(columns=lambda name: name[len(key) + 1 : -1])
    except (OSError, ValueError):
        raise InputError(
            f"The run was given {key} as an array, but {path} is gone or damaged. Run outsift.audit again."
        ) from None
    return np.stack(columns[""]) if list(columns) == [""] else columns
