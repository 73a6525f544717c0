"""New rows and earlier ones as one table, so that a reason can count and name both."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from outsift.arrays import Array, Ints
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Original, Table
from outsift.data.text.derived import Derived, Encoded


@dataclass(frozen=True, kw_only=True)
class Stacked(PreparedTable):
    """The rows of `first` keep their positions, and those of a second table follow."""

    first: PreparedTable
    second_name: Callable[[int], str]  # for a row of the second table

    def row_name(self, row: int) -> str:
        n = len(self.first.labels)
        return self.first.row_name(row) if row < n else self.second_name(row - n)


def stacked(
    first: PreparedTable, second: PreparedTable, second_name: Callable[[int], str], like: PreparedTable
) -> Stacked:
    """Both have the features of one spec. The stack has the columns of `like`, which is one of them."""
    widest = max(first, second, key=lambda own: len(own.classes))
    groups = None
    if first.groups is not None and second.groups is not None:
        groups = np.concatenate([first.groups, second.groups + first.groups.max() + 1])
    both = replace(
        like,
        features=pd.concat([first.features, second.features], ignore_index=True),
        labels=np.concatenate([first.labels, second.labels]),
        kind=widest.kind,
        ids=_ids(first, second),
        groups=groups,
        times=None,
        leaks={},
        index=None,
        derived=_derived(first.derived, second.derived),
    )
    own = {field.name: getattr(both, field.name) for field in fields(PreparedTable)}
    return Stacked(**own, first=first, second_name=second_name)


def _derived(first: Derived, second: Derived) -> Derived:
    encoded = {
        name: Encoded(
            own.encoder,
            sparse.vstack([own.vectors, other.vectors], format="csr"),
            np.concatenate([own.components, other.components]),
            None
            if own.texts is None or other.texts is None
            else pa.concat_arrays([own.texts, other.texts.cast(own.texts.type)]),
        )
        for (name, own), other in zip(first.encoded.items(), second.encoded.values(), strict=True)
    }
    if first.predicted is None or second.predicted is None:
        return Derived(encoded)
    return Derived(encoded, np.concatenate([first.predicted, second.predicted]))


def _ids(first: PreparedTable, second: PreparedTable) -> Array | None:
    if first.ids is None:
        return None
    return np.concatenate([first.ids, np.full(len(second.labels), None)])


def conformed(table: Table, dataset: PreparedTable, like: pd.DataFrame) -> pd.DataFrame:
    """The table's rows with the columns and types of `like`. What a column's type cannot hold is a gap."""
    frame, columns = table.frame, {}
    for name, model in like.items():
        own = frame.get(name)
        if own is not None and _family(own) == _family(model):
            columns[name] = own
        elif own is not None and _family(model) == "text":
            columns[name] = table.original.cells(np.arange(len(frame)), [name])[name].replace("", None)
        elif name in dataset.features and _family(dataset.features[name]) == _family(model):
            columns[name] = dataset.features[name]
        else:
            columns[name] = model.iloc[:0].reindex(frame.index)
    return pd.DataFrame(columns, copy=False)


def appended(first: pd.DataFrame, second: pd.DataFrame, attrs: dict[Any, Any]) -> pd.DataFrame:
    both = pd.concat([first, second], ignore_index=True)
    both.attrs = attrs
    return both


def _family(column: pd.Series) -> str:
    kind = column.dtype.kind
    zone = str(column.dt.tz) if kind == "M" else ""
    return "number" if kind in "iuf" else f"{kind}{zone}" if kind in "bmM" else "text"


def stacked_table(table: Table, dataset: PreparedTable, earlier: Table) -> Table:
    """It has the columns of `earlier`, and is for reading only."""
    frame = appended(conformed(table, dataset, earlier.frame), earlier.frame, earlier.frame.attrs)
    return replace(table, frame=frame, original=cast(Original, _StackedRows(table, earlier)))


@dataclass(frozen=True)
class _StackedRows:
    first: Table
    second: Table

    def cells(self, rows: Ints, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """By default, of the first table's columns. A column that one table lacks is empty there."""
        n, columns = len(self.first.frame), list(self.first.frame if columns is None else columns)
        is_first = rows < n
        parts = [
            own.original.cells(some, [name for name in columns if name in own.frame]).reindex(
                range(len(some)), columns=columns
            )
            for own, some in ((self.first, rows[is_first]), (self.second, rows[~is_first] - n))
        ]
        back = np.argsort(np.argsort(~is_first, kind="stable"))
        return pd.concat(parts, ignore_index=True).astype("str").fillna("").iloc[back].reset_index(drop=True)
