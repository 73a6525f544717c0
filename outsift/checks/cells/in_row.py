"""Values that are usual in their column, but not in rows like their own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from outsift.arrays import Bools, Floats, Ints
from outsift.checks.cells.columns import Levels, Usual
from outsift.checks.cells.predictors import Predictor, Scaled, choose_predictors
from outsift.checks.cells.suspect import Cell, Suspect, score_of
from outsift.checks.cells.tails import fence
from outsift.data.columns.probe import sample_rows
from outsift.threads import blocks

_FIT_ROWS, _NEIGHBOUR_ROWS = 2000, 10_000
_ROWS_AT_ONCE = 20_000  # which stay in the processor's cache
_MIN_ROWS = 60
_TRIMMED = 0.9  # the share of rows that the second fit keeps
_NEIGHBOURS = 20
_MARGIN = 1.0  # by which a value must miss its neighbours' range, in that range's widths
_LEAST_MISS = 0.25  # in the column's standard deviations
_ROUNDING = 1e-7  # the typical residual of an exact relation
_MAX_SHARE = 0.02  # of the rows; more candidates mean that the line is wrong


@dataclass(frozen=True)
class Line:
    """A linear prediction of one column."""

    column: Scaled
    predictors: Sequence[Predictor]
    weights: Floats  # the first is the intercept
    typical: float  # residual
    limit: float  # the residual beyond which a cell is compared with its neighbours

    def residuals(self, rows: Ints | slice) -> Floats:
        """In size, and NaN where a cell is missing or suspect on its own."""
        expected = sum(
            weight * own.at(rows) for weight, own in zip(self.weights[1:], self.predictors, strict=True)
        )
        return np.asarray(np.abs(self.column.at(rows) - self.weights[0] - expected))


def find_wild_in_row(
    measures: Sequence[Usual], categories: Sequence[Levels], n_columns: int
) -> list[Suspect]:
    """A line through the best predictors picks the candidates, and the nearest rows confirm them."""
    varied = [own for own in measures if own.marks[10] < own.marks[50] < own.marks[90]]
    if not varied:
        return []
    sample = sample_rows(len(varied[0].column.values), _FIT_ROWS)
    columns = [Scaled(own, sample) for own in varied]
    chosen = zip(columns, choose_predictors(columns, categories, sample), strict=True)
    lines = {own.name: line for own, some in chosen if some and (line := _fit(own, some, n_columns))}
    return [suspect for line in lines.values() for suspect in _confirmed(line, _candidates(line, lines))]


def _fit(column: Scaled, predictors: Sequence[Predictor], n_columns: int) -> Line | None:
    """Least squares, and again without the rows that fit worst."""
    cells = np.array([column.sampled, np.ones(len(column.sample)), *(own.sampled for own in predictors)])
    cells = cells.compress(np.isfinite(cells.sum(axis=0)), axis=1)
    if cells.shape[1] < _MIN_ROWS:
        return None
    kept = np.arange(cells.shape[1])
    for _ in range(2):
        some = cells.take(kept, axis=1)
        products = some[1:] @ some.T
        weights = np.linalg.lstsq(products[:, 1:], products[:, 0])[0]
        residuals = np.abs(cells[0] - weights @ cells[1:])
        order = np.argsort(residuals)
        kept = order[: int(_TRIMMED * len(order))]
    typical = max(float(residuals[kept[-1]]), _ROUNDING)
    return Line(column, predictors, weights, typical, max(fence(residuals[order], n_columns), _LEAST_MISS))


def _candidates(line: Line, lines: Mapping[str, Line]) -> Ints:
    """A wrong cell also spoils the predictions that use it, so it must fit worse than its own predictors do."""
    n_rows = len(line.column.usual.column.values)
    residuals = np.concatenate([line.residuals(some) for some in blocks(n_rows, _ROWS_AT_ONCE)])
    rows = np.flatnonzero(residuals > line.limit)
    for other in (lines[own.name] for own in line.predictors if own.name in lines and len(rows)):
        rows = rows[~(other.residuals(rows) / other.typical > residuals[rows] / line.typical)]
    return rows if len(rows) <= max(_MAX_SHARE * n_rows, 3) else rows[:0]


def _confirmed(line: Line, rows: Ints) -> Iterator[Suspect]:
    if not len(rows):
        return
    column = line.column.usual.column
    near, is_among = _neighbours(line, rows)
    values, theirs = line.column.at(rows), line.column.at(near.ravel()).reshape(near.shape)
    low, high = theirs.min(axis=1), theirs.max(axis=1)
    excess = np.maximum(values - high, low - values) / np.maximum(_MARGIN * (high - low), _LEAST_MISS)
    for i in np.flatnonzero(is_among & (excess > 1)):
        row, ordered = int(rows[i]), near[i][np.argsort(theirs[i])]
        alike = " and ".join(own.show(row) for own in line.predictors)
        reason = (
            f"{column.name} is {column.show(column.values[row])}; the {_NEIGHBOURS} rows most like it, "
            f"with {alike}, have {column.span(*column.values[ordered[[0, -1]]])}."
        )
        middle = Cell(int(ordered[_NEIGHBOURS // 2]), column.name)
        yield Suspect(
            column.name, rows[i : i + 1], "wild_in_row", score_of(np.sqrt(excess[i])), reason, middle
        )


def _neighbours(line: Line, rows: Ints) -> tuple[Ints, Bools]:
    """The nearest other rows by the predictors, and whether each row lies among its own and not off to a side."""

    def places(some: Ints) -> Floats:
        return np.column_stack([own.at(some) for own in line.predictors]) * line.weights[1:]

    pool = sample_rows(len(line.column.usual.column.values), _NEIGHBOUR_ROWS)
    pool = pool[line.residuals(pool) <= line.limit]
    theirs, own = places(pool), places(rows)
    near = KDTree(theirs, balanced_tree=False).query(own, _NEIGHBOURS)[1]
    is_among = (theirs[near].min(axis=1) <= own) & (own <= theirs[near].max(axis=1))
    return pool[near], is_among.all(axis=1)
