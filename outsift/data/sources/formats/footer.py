"""Totals and footnotes below a table. In doubt a row is data, since one without a label is kept and not scored."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Floats
from outsift.data.sources.formats.likeness import Row, trimmed

_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|average|mean|summe|gesamt|celkem|totaal|totale):?", re.I)
_CHARACTER_KINDS = (r"\pL", r"\d", r"\s", r"[^\pL\d\s]")
_ROUNDING = 1e-3  # by which a total may differ from the sum of the cells as they are shown


def count_footer(bottom: Sequence[Row], cells: Sequence[pa.Array], target: int | None) -> int:
    """How many of the last rows are not data. `cells` are the columns, which end with the rows in `bottom`."""
    doubtful: list[Row] = []
    for row in reversed(bottom):
        if any(row[1:]) and not _TOTAL.fullmatch(next(filter(None, row))):
            break
        doubtful.append(row)
    above = [own[: len(own) - len(doubtful)] for own in cells] if doubtful else []
    footers = [_is_footer(row, above, target) for row in doubtful]
    return [*footers, False].index(False)


def _is_footer(row: Row, above: Sequence[pa.Array], target: int | None) -> bool:
    first, *others = [j for j, cell in enumerate(row[: len(above)]) if cell] or [0]
    if any(j in (first, target) and _has(above[j], row[j]) for j in (first, *others)):
        return False
    if not _TOTAL.fullmatch(row[first]):
        return _is_sentence(row[first], trimmed(above[first]))
    # In the target's column the word may be a class, such as `average`, so the figures have to add up.
    return first != target or not others or any(_is_sum(row[j], above[j]) for j in others)


def _has(column: pa.Array, cell: str) -> bool:
    return bool(pc.index(trimmed(column), cell).as_py() >= 0)


def _is_sentence(cell: str, column: pa.Array) -> bool:
    """Whether it has more words than any cell of the column, and a kind of character that none has."""

    def found(cells: pa.Array, pattern: str) -> bool:
        return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())

    return cell.count(" ") > pc.max(pc.count_substring(column, " ")).as_py() and any(
        found(pa.array([cell]), kind) and not found(column, kind) for kind in _CHARACTER_KINDS
    )


def _is_sum(cell: str, column: pa.Array) -> bool:
    total, terms = _numbers(pa.array([cell]))[0], _numbers(trimmed(column))
    return bool(np.isclose(total, np.nansum(terms), _ROUNDING) and total not in terms and total != 0)


def _numbers(cells: pa.Array) -> Floats:
    """The decimal mark is not settled yet, so the last mark in a cell stands for it."""
    cells = pc.replace_substring_regex(pc.replace_substring(cells, ",", "."), r"(\.\d*$)|[\s\pZ.]", r"\1")
    plain = pc.match_substring_regex(cells, r"^-?\d+(\.\d*)?$")
    return np.asarray(pc.if_else(plain, cells, None).cast(pa.float64()))
