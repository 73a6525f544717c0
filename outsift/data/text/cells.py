"""Reading a column's cells as texts, or as lists of numbers."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Floats
from outsift.data.cells.notation import Text
from outsift.data.cells.values import cell_text
from outsift.errors import InputError

# Scripts that put no space between words: Thai and Lao, Burmese, Khmer, kana, ideographs.
UNSPACED = (
    ("\u0e00", "\u0eff"),
    ("\u1000", "\u109f"),
    ("\u1780", "\u17ff"),
    ("\u3040", "\u30ff"),
    ("\u3400", "\u9fff"),
)

_LOOKED_AT = 500  # cells
_CODE_LENGTH = 100  # characters that are looked at
_MIN_DISTINCT = 10
_PROSE = 4  # words in the mean cell
_UNSPACED = "".join(map("-".join, UNSPACED))
_WORD = re.compile(f"[{_UNSPACED}]{{1,2}}|[^\\s{_UNSPACED}]+")
_CODE = re.compile(rf"[^\s{_UNSPACED}]*\d[^\s{_UNSPACED}]*")


def is_free_text(filled: pd.Series) -> bool:
    """Whether most cells differ, and the typical one has several words."""
    lengths = [len(_WORD.findall(str(cell))) for cell in filled.iloc[:_LOOKED_AT]]
    if len(lengths) <= _MIN_DISTINCT or np.mean(lengths) < _PROSE:
        return False
    n_distinct = (filled if filled.dtype == "category" else filled.astype("str")).nunique()
    return bool(n_distinct > max(len(filled) / 2, _MIN_DISTINCT))


def are_words(filled: pd.Series) -> bool:
    """As against serial numbers, file names and times, which tell the class only if they were made from it."""
    cells = set(map(str, filled.iloc[:_LOOKED_AT]))
    return 2 * sum(_is_code(cell[:_CODE_LENGTH]) for cell in cells) < len(cells)


def _is_code(cell: str) -> bool:
    return bool(_CODE.fullmatch(cell)) or sum(map(str.isalpha, cell)) <= sum(map(str.isdigit, cell))


def read_texts(column: pd.Series) -> Text:
    """Any cells as trimmed text, with null for a gap."""
    if column.dtype == object:
        column = column.map(cell_text, na_action="ignore")
    cells = pa.chunked_array([pa.array(column.astype("str").array)]).combine_chunks()
    return Text(str(column.name), pc.utf8_trim_whitespace(cells))


def read_points(frame: pd.DataFrame, columns: Sequence[str], width: int | None = None) -> Floats:
    """(n, width) from one column of lists, or from columns of numbers. A row with any gap is NaN throughout."""
    name = columns[0]
    if len(columns) == 1 and frame[name].dtype.kind not in "iuf":
        points = _stacked(frame[name], width)
    else:
        points = np.column_stack([read_numbers(frame[own]) for own in columns])
    points[~np.isfinite(points).all(axis=1)] = np.nan
    return points


def read_numbers(column: pd.Series) -> Floats:
    """(n,) with NaN for a gap. Refuses any other cell that is no number."""
    numbers = pd.to_numeric(column, errors="coerce")
    if len(bad := np.flatnonzero(numbers.isna() & column.notna())):
        raise _bad_cell(column, int(bad[0]), "a number")
    return np.asarray(numbers.to_numpy(np.float64, na_value=np.nan))


def holds_lists(column: pd.Series) -> bool:
    """Whether its first cell that is no gap is a list of two or more numbers."""
    first = column.first_valid_index()
    return first is not None and len(_numbers_of(column[first])) > 1


def _stacked(column: pd.Series, width: int | None) -> Floats:
    filled = np.flatnonzero(column.notna())
    lists = [_numbers_of(cell) for cell in column.iloc[filled]]
    width = width or max(map(len, lists[:1]), default=0) or 1
    points = np.full((len(column), width), np.nan, np.float32)
    for row, numbers in zip(filled.tolist(), lists, strict=True):
        if len(numbers) == width:
            points[row] = numbers
        elif str(column.iloc[row]).strip() not in ("", "[]"):
            raise _bad_cell(column, row, f"a list of {width:,} numbers" if width > 1 else "a list of numbers")
    return points


def _numbers_of(cell: Any) -> Floats:
    """A list, or the text that JSON or NumPy makes of one. Anything else has no numbers."""
    try:
        if isinstance(cell, str) and cell.lstrip()[:1] == "[":
            cell = json.loads(cell) if "," in cell else list(map(float, cell.strip()[1:-1].split()))
        numbers = np.asarray(cell)
    except (ValueError, RecursionError):
        return np.empty(0)
    return numbers if numbers.ndim == 1 and numbers.dtype.kind in "iuf" else np.empty(0)


def _bad_cell(column: pd.Series, row: int, wanted: str) -> InputError:
    return InputError(
        f"In column {column.name!r}, data row {row + 1} is {str(column.iloc[row])[:40]!r}, and not {wanted}. "
        "Mend or empty that cell."
    )
