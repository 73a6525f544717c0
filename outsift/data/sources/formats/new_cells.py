"""What is written in place of a cell. A column that cannot hold it raises a `ValueError`, which says what it holds."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from outsift.arrays import Ints

_MODELS = 200


@dataclass(frozen=True)
class NewCell:
    """Either a text with its value, or another row's cell."""

    text: str = ""  # as a text file of this table has it; "" empties the cell
    value: Any = None  # the number, `Timestamp` or `Timedelta` that says all that the text does, if any
    like: int | None = None  # the row whose cell is copied, with its type, quotes and number format

    @property
    def is_number(self) -> bool:
        return isinstance(self.value, int | float)

    @property
    def plain(self) -> str:
        """The text, or its number as programs write it."""
        return repr(self.value).removesuffix(".0") if self.is_number else self.text


Changes = Mapping[tuple[int, str], NewCell]  # by row and column
NO_CHANGES: Changes = MappingProxyType({})


def by_column(changes: Changes) -> dict[str, dict[int, NewCell]]:
    columns: dict[str, dict[int, NewCell]] = {}
    for (row, column), cell in changes.items():
        columns.setdefault(column, {})[row] = cell
    return columns


def model_rows(n_rows: int) -> Ints:
    """Rows from all over the table, which show how a column is written."""
    return np.linspace(0, n_rows - 1, min(n_rows, _MODELS)).astype(np.int64)


def commonest(kinds: Iterable[Any]) -> Any:
    """None if there are none."""
    return next((kind for kind, _ in Counter(kinds).most_common(1)), None)
