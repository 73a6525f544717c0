"""One column as something to learn from. Each cell is converted on its own: nothing is fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsift.data.cells import numerals
from outsift.data.cells.values import Ambiguous, from_python, interpret, to_pandas

MAX_WORD_SHARE = 0.05
_MIN_DISTINCT_NUMBERS = 10
_MAX_PLACEHOLDERS = 3  # so few different words among many numbers stand for a gap, however common they are
_UNIT = r" ?[%$€£¥]$|[$€£¥] ?|^[A-Z]{3} | [\pL°][\pL°/23]{0,5}$"


@dataclass(frozen=True)
class Feature:
    """`values` hold numbers, times or categories; None where the cells are lists, records or bytes."""

    values: pd.Series | None
    is_text: bool = False  # categories that nobody declared
    remark: str = ""
    words: Mapping[int, str] = field(default_factory=dict)  # by row, what stood in place of a number


def as_feature(column: pd.Series) -> Feature:
    """Numbers, times and declared categories stay. Text becomes numbers or dates if it reads as such."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype) or dtype.kind in "mM":
        return Feature(column)
    if dtype.kind in "iuf":
        plain = isinstance(dtype, np.dtype)
        return Feature(column if plain else pd.Series(column.to_numpy(np.float64, na_value=np.nan)))
    if dtype.kind == "b":
        return Feature(column.astype("category"))
    if dtype != np.dtype(object):
        return _from_text(pa.array(column.astype("str").array))
    cells = column.where(column.notna(), None).tolist()
    if any(issubclass(kind, list | dict | set | bytes | np.ndarray) for kind in set(map(type, cells))):
        return Feature(None)
    typed = pd.Series(to_pandas(from_python(cells)))
    return as_feature(typed.astype("str") if typed.dtype == np.dtype(object) else typed)


def describe(feature: Feature, values: pd.Series) -> str:
    """What is done with a feature, in a few words."""
    kind = values.dtype.kind
    if kind in "iuf":
        cells = values.to_numpy()
        parts, gaps = ["numbers"], np.count_nonzero(np.isnan(cells))
        if infinite := np.count_nonzero(np.isinf(cells)):
            parts.append(f"{infinite:,} infinite taken as gaps")
    else:
        levels = "dates and times, as days" if kind in "mM" else f"{len(values.cat.categories):,} categories"
        parts, gaps = [levels], values.isna().sum()
    return ", ".join(filter(None, [*parts, feature.remark, f"{gaps:,} empty" if gaps else ""]))


def without_units(cells: pa.Array) -> pa.Array:
    """`12 kg`, `-$1,200` and `USD 5` with only their numbers."""
    return pc.replace_substring_regex(cells, _UNIT, "")


def _from_text(cells: pa.Array) -> Feature:
    values, _ = interpret(cells)
    if isinstance(values, Ambiguous):
        if "point" in values.readings:
            return as_feature(pd.Series(values.readings["point"]))
    elif values.dtype.kind in "iufM":
        return as_feature(pd.Series(values))
    codes, distinct = pd.factorize(to_pandas(pc.utf8_trim_whitespace(cells)), sort=True)
    text = pd.Categorical.from_codes(codes, distinct)
    return _mostly_numbers(text) or Feature(pd.Series(text), is_text=True)


def _mostly_numbers(text: Any) -> Feature | None:
    """Many numbers with a unit beside them, or with a few words among them."""
    if len(text.categories) < _MIN_DISTINCT_NUMBERS:
        return None
    written = pa.array(text.categories.tolist(), pa.string())
    with_digits = written.filter(pc.match_substring_regex(written, r"\d"))
    units = pc.extract_regex(with_digits, f"(?P<unit>{_UNIT})").drop_null().field(0)
    one_unit = len(pc.unique(pc.utf8_trim_whitespace(units))) == 1
    levels = numerals.normalise(without_units(written) if one_unit else written)
    mark = max(numerals.MARKS, key=lambda mark: pc.sum(numerals.readable(levels, mark), min_count=0).as_py())
    readable = numerals.readable(levels, mark)
    is_word = np.append(np.asarray(pc.invert(readable).fill_null(False)), False)[text.codes]
    numbers = pc.if_else(readable, levels, None)
    n_numbers = len(numbers) - numbers.null_count
    are_rare = is_word.sum() <= max(MAX_WORD_SHARE * text.notna().sum(), 1)
    are_placeholders = len(np.unique(text.codes[is_word])) <= min(_MAX_PLACEHOLDERS, n_numbers // 20)
    if n_numbers < _MIN_DISTINCT_NUMBERS or not (are_rare or are_placeholders) or numerals.are_codes(numbers):
        return None
    values = np.append(numerals.parse(numbers, mark).to_numpy(zero_copy_only=False), np.nan)[text.codes]
    odd_rows = np.flatnonzero(is_word).tolist() if are_rare else []
    words = {row: text[row] for row in odd_rows if text[row] not in {"-", "None"}}
    remark = f"{is_word.sum():,} cell(s) of text taken as gaps" if is_word.any() else ""
    return Feature(pd.Series(values), remark=remark, words=words)
