"""Numbers that run through a table. They may be its rows' ids, or the next export may hand them out anew."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsift.arrays import Floats
from outsift.data.sources.frames import FrameRows
from outsift.data.sources.table import Table
from outsift.review.fingerprints import cell_prints

INDEX = "(index)"  # stands for a pandas frame's index where a column is named


@dataclass(frozen=True)
class Numbering:
    numbers: Floats  # NaN for a row that has none
    may_be_new: bool  # numbers that do not count the rows, as after a gap or from 301 on, are surely ids

    @classmethod
    def of(cls, table: Table, name: str) -> "Numbering | None":
        """None if the table has no such column or index."""
        if name in table.frame:
            numbers = _whole_numbers(table.frame[name])
            return cls(numbers, bool(numbers.min() in (0, 1) and (np.diff(np.sort(numbers)) == 1).all()))
        if name != INDEX or (index := unique_index(table)) is None:
            return None
        prints = cell_prints(index.to_flat_index().to_series()) >> 12  # 52 bits, which a float holds
        return cls(prints.astype(np.float64), index.name is None and index.dtype.kind in "iu")


def unique_index(table: Table) -> pd.Index | None:
    """The index of a table that came as a pandas frame, if it tells the rows apart."""
    index = table.original.frame.index if isinstance(table.original, FrameRows) else None
    return index if index is not None and index.is_unique else None


def counts_rows(table: Table, name: str) -> bool:
    """Whether the column holds 0, 1, 2 or 1, 2, 3 and so on, in any order."""
    if np.isnan(_whole_numbers(table.frame[name].iloc[:1])).all():  # spares a search of long texts
        return False
    return (numbering := Numbering.of(table, name)) is not None and numbering.may_be_new


def _whole_numbers(column: pd.Series) -> Floats:
    if column.dtype.kind not in "iuf":
        text = column.astype("str").str.strip()
        column = text.where(text.str.fullmatch(r"[0-9]+(\.0)?"))
    return np.asarray(column.astype("float64"))
