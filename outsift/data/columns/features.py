"""Columns as something to learn from: numbers, dates, durations or categories."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Ints
from outsift.data.cells.conventions import Conventions
from outsift.data.cells.notation import Notation, Text
from outsift.data.cells.survey import Survey, few, holds, survey
from outsift.data.cells.values import from_python, settled, to_pandas

_MAX_BANDS = 9
_NOTHING_TO_SAY = {"-", "None"}  # a person who writes these means a gap
_KIND_WORDS = {"m": "durations or times of day, as days", "M": "dates and times, as days"}


@dataclass(frozen=True)
class Feature:
    """`values` hold numbers, times or categories; None where the cells are lists, records or bytes."""

    values: pd.Series | None
    is_text: bool = False  # categories that nobody declared
    is_measure: bool = False  # written as only a measurement is, such as 3.5M
    remark: str = ""
    faults: Mapping[int, str] = field(default_factory=dict)  # by row, why its cell is a bad one


def read_features(
    frame: pd.DataFrame, names: Iterable[str], stated: Conventions
) -> tuple[dict[str, Feature], Conventions]:
    """The named columns, and the conventions under which their text was read."""
    columns = {name: as_cells(frame[name]) for name in names}
    surveys = {
        name: own for name, cells in columns.items() if isinstance(cells, Text) and (own := survey(cells))
    }
    # A DataFrame has no separator to go by, and so has the standard of a comma-separated file.
    conventions = stated | (settled(frame)[0] or Conventions.shown(surveys.values(), ","))
    features = {}
    for name, cells in columns.items():
        if not isinstance(cells, Text):
            features[name] = Feature(cells)
            continue
        measured = _measured(cells, surveys[name], conventions) if name in surveys else None
        features[name] = measured or Feature(_categories(cells), is_text=True)
    return features, conventions


def as_cells(column: pd.Series) -> pd.Series | Text | None:
    """Numbers, times and declared categories as they are, None for lists and the like, and the rest as text."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype) or dtype.kind in "mM":
        return column
    if dtype.kind in "iuf":
        return (
            column if isinstance(dtype, np.dtype) else pd.Series(column.to_numpy(np.float64, na_value=np.nan))
        )
    if dtype.kind == "b":
        return column.astype("category")
    if dtype != np.dtype(object):
        return Text(str(column.name), pa.array(column.astype("str").array))
    cells = column.where(column.notna(), None).tolist()
    if any(issubclass(kind, list | dict | set | bytes | np.ndarray) for kind in set(map(type, cells))):
        return None
    typed = pd.Series(to_pandas(from_python(cells)), name=column.name)
    return as_cells(typed.astype("str") if typed.dtype == np.dtype(object) else typed)


def describe(feature: Feature, values: pd.Series) -> str:
    """What is done with a feature, in a few words."""
    kind = values.dtype.kind
    if kind in "iuf":
        cells = values.to_numpy()
        parts, gaps = ["numbers"], np.count_nonzero(np.isnan(cells))
        if infinite := np.count_nonzero(np.isinf(cells)):
            parts.append(f"{infinite:,} infinite taken as gaps")
    else:
        parts = [_KIND_WORDS.get(kind) or f"{len(values.cat.categories):,} categories"]
        gaps = values.isna().sum()
    return ", ".join(filter(None, [*parts, feature.remark, f"{gaps:,} empty" if gaps else ""]))


def _measured(text: Text, found: Survey, conventions: Conventions) -> Feature | None:
    """None if the values belie the form of the cells."""
    notation = conventions.notation(found)
    cells, unreadable = notation.read(text)
    values = pd.Series(cells.to_numpy(zero_copy_only=False), copy=True)
    if not (found.is_measure or len(unreadable)):
        return Feature(values)
    readable = text.counts > 0
    readable[text.codes[unreadable]] = False
    n_read = np.count_nonzero(readable)
    merges_bands = (
        found.is_measure and n_read <= _MAX_BANDS and values.nunique() < n_read
    )  # as <=50K and >50K
    if merges_bands or not holds(text, readable):
        return None
    remark = f"{len(unreadable):,} cell(s) of text taken as gaps" if len(unreadable) else ""
    return Feature(values, False, found.is_measure, remark, _faults(text, notation, unreadable))


def _faults(text: Text, notation: Notation, unreadable: Ints) -> dict[int, str]:
    """A word that many rows have is the column's way to write a gap, and no fault."""
    rows = unreadable[text.counts[text.codes[unreadable]] <= few(int(text.counts.sum()))]
    words = pc.utf8_trim_whitespace(text.written.take(text.codes[rows])).to_pylist()
    others = f"{notation.kind}s" + (f" in {notation.unit}" if notation.unit else "")
    return {
        row: f"{text.name} is {word!r}, where the other rows have {others}."
        for row, word in zip(rows.tolist(), words, strict=True)
        if word not in _NOTHING_TO_SAY
    }


def _categories(text: Text) -> pd.Series:
    codes, levels = pd.factorize(to_pandas(pc.utf8_trim_whitespace(text.written)), sort=True)
    return pd.Series(pd.Categorical.from_codes(codes[text.codes], levels))
