"""Joining the rows of parts that were each typed by their own cells."""

from collections.abc import Sequence

import pandas as pd

from outsift.data.cells.conventions import Conventions
from outsift.data.cells.values import cell_text, settled


def stack(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """They have the same columns. One that is text in any part is text in all, to be read as the whole would be."""
    shown = [own for own in frames if settled(own)[0]]
    model = max(shown, key=_n_conventions, default=frames[0])
    decimal = (settled(model)[0] or Conventions()).decimal
    stacked = pd.DataFrame(
        {name: _joined([own[name] for own in frames], decimal) for name in model}, copy=False
    )
    stacked.attrs = model.attrs
    return stacked


def _n_conventions(frame: pd.DataFrame) -> int:
    return sum(map(bool, vars(settled(frame)[0]).values()))


def _joined(columns: list[pd.Series], decimal: str) -> pd.Series:
    filled = [own for own in columns if own.count()] or columns[:1]
    # Gaps alone have any type.
    columns = [
        own if own.count() else filled[0][:0].reset_index(drop=True).reindex(own.index) for own in columns
    ]
    if all(own.dtype == "category" for own in filled):
        levels = pd.unique(pd.concat([own.cat.categories.to_series() for own in filled]))
        columns = [own.cat.set_categories(levels) for own in columns]
    elif len({_family(own) for own in filled}) > 1:
        columns = [_as_text(own, decimal) for own in columns]
    return pd.concat(columns, ignore_index=True)


def _family(column: pd.Series) -> object:
    kind = column.dtype.kind
    return (
        "number" if kind in "iuf" else (kind, getattr(column.dtype, "tz", None), column.dtype == "category")
    )


def _as_text(column: pd.Series, decimal: str) -> pd.Series:
    if column.dtype.kind != "f":
        return column.astype("str")
    text = column.map(cell_text, na_action="ignore").astype("str").str.removesuffix(".0")
    return text.str.replace(".", ",") if decimal == "comma" else text
