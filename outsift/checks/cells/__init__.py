"""Suspect cells, each with a reason and, where there is one, a value to put in its place."""

import numpy as np
import pandas as pd

from outsift.checks.cells.alone import check_alone
from outsift.checks.cells.columns import Measures
from outsift.checks.cells.listing import list_cells
from outsift.checks.cells.suspect import CELL_COLUMNS, Suspect
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table

__all__ = ["CELL_COLUMNS", "find_cells"]


def find_cells(table: Table, dataset: PreparedTable) -> pd.DataFrame:
    """One row per suspect cell, best first, with the columns `CELL_COLUMNS`."""
    measures = [Measures(name, own) for name, own in dataset.features.items() if own.dtype.kind in "iufmM"]
    found = [suspect for column in measures for suspect in check_alone(column, len(measures))]
    for row, reason in dataset.unreadable.items():
        name = next(name for name in dataset.columns if reason.startswith(f"{name} is "))
        found.append(Suspect(name, np.array([row]), "format", 0.9, reason))
    return list_cells(found, table, dataset)
