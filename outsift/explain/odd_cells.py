"""How rare a cell is among all rows, or among those that are like its row in one other column."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from outsift.arrays import Bools, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.explain.unusual import as_extreme

Cell = tuple[int, int]  # a row of the asked ones, and a column

_TAIL = 20  # one value in so many lies below the usual range, and as many above
_FARTHEST = 3.0  # a wild value is no more telling for being wilder
_STEPS, _LEAST_STEP = 40, 10  # rows are alike in a number within about a step and a half of its sorted column


class Likeness(NamedTuple):
    """The rows whose `column` is from its value in the row `first` to that in the row `last`."""

    column: int
    first: int
    last: int


class Comparison(NamedTuple):
    """One cell against the other rows that have a value in its column, and the `likeness` if there is one."""

    others: int
    as_extreme: int
    high: bool
    far: float  # from the median, in widths of the bulk
    usual: tuple[int, int]  # the rows that hold the ends of the usual range, or the commonest level
    likeness: Likeness | None

    @property
    def share(self) -> float:
        return (self.as_extreme + 1) / (self.others + 1)

    @property
    def force(self) -> float:
        """Higher where the comparison is more telling."""
        return (1 + min(self.far, _FARTHEST)) ** 2 / self.share


@dataclass(frozen=True)
class Comparer:
    """Compares cells of the `asked` rows with `table`. `inside` marks those of them that are in it."""

    table: FeatureMatrix
    asked: Floats
    inside: Bools

    def alone(self, cells: list[Cell]) -> dict[Cell, Comparison]:
        return dict(self._compare(cells, np.arange(len(self.table)), None))

    def beside(self, cells: list[Cell], partners: dict[int, Ints]) -> dict[Cell, list[Comparison]]:
        """Each cell's comparisons by each of its column's `partners`, the most telling first."""
        by_partner, found = defaultdict(list), defaultdict(list)
        for i, j in cells:
            for k in partners[j][~np.isnan(self.asked[i, partners[j]])].tolist():
                by_partner[k].append((i, j))
        for k, own in sorted(by_partner.items()):
            for members, alike in self._windows(k, own):
                for cell, comparison in self._compare(alike, members, Likeness(k, members[0], members[-1])):
                    found[cell].append(comparison)
        return {cell: sorted(found[cell], key=lambda comparison: -comparison.force) for cell in cells}

    def _windows(self, k: int, cells: list[Cell]) -> Iterator[tuple[Ints, list[Cell]]]:
        """Sets of rows in the order of column k, each with the cells whose rows are like them. Ties stay together."""
        order = np.argsort(self.table.values[:, k])
        column = self.table.values[order, k]
        known = int(np.searchsorted(column, np.nan))
        low = high = self.asked[[i for i, _ in cells], k]
        if known and not self.table.schema.n_levels[k]:
            step = max(known // _STEPS, _LEAST_STEP)
            middle = (np.searchsorted(column, low) + np.searchsorted(column, low, "right")) // 2
            start = (middle // step - 1) * step
            low, high = column[np.clip([start, start + 3 * step - 1], 0, known - 1)]
        windows = defaultdict(list)
        starts, stops = np.searchsorted(column, low).tolist(), np.searchsorted(column, high, "right").tolist()
        for cell, first, stop in zip(cells, starts, stops, strict=True):
            windows[first, stop].append(cell)
        return ((order[first:stop], own) for (first, stop), own in windows.items() if first < stop)

    def _compare(
        self, cells: list[Cell], members: Ints, likeness: Likeness | None
    ) -> Iterator[tuple[Cell, Comparison]]:
        by_column = defaultdict(list)
        for i, j in cells:
            by_column[j].append(i)
        for j, rows in by_column.items():
            values, nominal = self.table.values[members, j], self.table.schema.n_levels[j] > 0
            column = np.sort(values[~np.isnan(values)])
            if not len(column):
                continue
            tail = len(column) // _TAIL
            ends = (
                [np.bincount(column.astype(np.intp)).argmax()] * 2 if nominal else column[[tail, -1 - tail]]
            )
            low, top = (int(members[np.argmax(values == end)]) for end in ends)
            counts, high, far = (own.tolist() for own in as_extreme(column, self.asked[rows, j], nominal))
            for place, (i, itself) in enumerate(zip(rows, self.inside[rows].tolist(), strict=True)):
                others, count = len(column) - itself, counts[place] - itself
                yield (i, j), Comparison(others, count, high[place], far[place], (low, top), likeness)
