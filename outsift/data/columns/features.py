"""Columns as something to learn from: numbers, dates, durations or categories."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from outsift.data.cells.conventions import Conventions
from outsift.data.cells.notation import Notation, Text
from outsift.data.cells.parsed import matching
from outsift.data.cells.survey import Survey, holds, survey
from outsift.data.cells.values import as_cells, settled
from outsift.data.columns.spec import DTYPE_KINDS, ColumnType, encode

_MAX_BANDS = 9
_SAMPLE = 500
_AMOUNT, _UNIT = r"(?:0|[1-9]\d{0,3})(?:[.,]\d+)?", r"""(?:[a-z]{2}[a-zA-Z/]*|°[CF]?|["'%])"""
# Such as 151/81, 5'11", 20 x 30 cm and 12 lb. A bare hyphen or a capital letter makes a code, as in 12-345 and 12A.
_FURTHER = rf" ?(?:[/x×±–]|- |{_UNIT}) ?{_AMOUNT}"
_AMOUNTS = rf"^-?{_AMOUNT}(?:(?:-{_AMOUNT})? ?{_UNIT}|(?:{_FURTHER}){{1,2}} ?(?:{_UNIT}|[a-z])?)$"
_KIND_WORDS = {"m": "durations or times of day, as days", "M": "dates and times, as days"}


@dataclass(frozen=True)
class Feature:
    """`values` hold numbers, times or categories; None where the cells are lists, records or bytes."""

    values: pd.Series | None
    type: ColumnType = ()
    is_text: bool = False  # categories that nobody declared
    is_measure: bool = False  # written as only a measurement is, such as 3.5M
    remark: str = ""


def read_features(
    frame: pd.DataFrame, names: Iterable[str], stated: Conventions
) -> tuple[dict[str, Feature], Conventions]:
    """The named columns, and the conventions under which their text was read."""
    columns = {name: as_cells(frame[name]) for name in names}
    surveys = {
        name: own for name, cells in columns.items() if isinstance(cells, Text) and (own := survey(cells))
    }
    of_file, departures = settled(frame)
    conventions = stated | (of_file or Conventions.shown(surveys.values()))
    features = {}
    for name, cells in columns.items():
        if cells is None:
            features[name] = Feature(None)
        elif isinstance(cells, Text):
            measured = _measured(cells, surveys[name], conventions) if name in surveys else None
            features[name] = measured or _categories(cells)
        else:
            its = Conventions(departures[name], departures[name]) if name in departures else conventions
            declared = declared_type(cells, its)
            features[name] = Feature(encode(cells, declared)[0], declared)
    return features, conventions


def declared_type(column: pd.Series, conventions: Conventions) -> ColumnType:
    """Of a column that is no text. Levels that JSON cannot hold, such as intervals, become their text."""
    if column.dtype == "category":
        levels = column.dtype.categories.tolist()
        return tuple(level if isinstance(level, int | float) else str(level) for level in levels)
    kind = next(kind for kind, dtypes in DTYPE_KINDS.items() if column.dtype.kind in dtypes)
    return Notation(kind, conventions.of(kind))


def describe(feature: Feature, values: pd.Series) -> str:
    """What is done with a feature, in a few words."""
    kind = values.dtype.kind
    if kind in "iuf":
        cells = values.to_numpy()
        parts, gaps = ["numbers"], np.count_nonzero(np.isnan(cells))
        if infinite := np.count_nonzero(np.isinf(cells)):
            parts.append(f"{infinite:,} infinite taken as gaps")
    else:
        parts = [_KIND_WORDS.get(kind) or f"{len(values.dtype.categories):,} categories"]
        gaps = np.count_nonzero(values.array.isna())
    return ", ".join(filter(None, [*parts, feature.remark, f"{gaps:,} empty" if gaps else ""]))


def _measured(text: Text, found: Survey, conventions: Conventions) -> Feature | None:
    """None if the values belie the form of the cells."""
    notation = conventions.notation(found)
    values, unreadable = encode(text, notation)
    if not (found.is_measure or len(unreadable)):
        return Feature(values, notation)
    readable = text.counts > 0
    readable[text.codes[unreadable]] = False
    n_read = np.count_nonzero(readable)
    # Such as <=50K and >50K.
    merges_bands = found.is_measure and n_read <= _MAX_BANDS and values.nunique() < n_read
    if merges_bands or not holds(text, readable):
        return None
    remark = f"{len(unreadable):,} cell(s) of text taken as gaps" if len(unreadable) else ""
    return Feature(values, notation, False, found.is_measure, remark)


def _categories(text: Text) -> Feature:
    levels = tuple(pc.utf8_trim_whitespace(text.written).drop_null().unique().sort().to_pylist())
    levels = levels[1:] if levels[:1] == ("",) else levels
    return Feature(encode(text, levels)[0], levels, is_text=True, is_measure=_are_amounts(text, levels))


def _are_amounts(text: Text, levels: tuple[str, ...]) -> bool:
    """Whether cells that mostly differ are measurements, though no one number says what each does."""
    if len(levels) <= (len(text.cells) - text.cells.null_count) / 2:
        return False
    some = Text(text.name, text.cells.drop_null()[:_SAMPLE])
    numbered_by_year = matching(some.distinct, r"^(19|20)\d\d/")
    return holds(some, matching(some.distinct, _AMOUNTS) & ~numbered_by_year)
