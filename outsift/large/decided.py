"""Finding each decision's row in the whole table. A part alone cannot tell its row from an equal one elsewhere."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from outsift.arrays import Ints
from outsift.data.prepared import PreparedTable
from outsift.data.sources.frames import FrameRows
from outsift.data.sources.parts.stacking import stack
from outsift.data.sources.table import Table
from outsift.review.decisions import Lapsed, RowDecisions
from outsift.review.fingerprints import read_prints
from outsift.review.keys import Basis
from outsift.review.ledger import Decision, DecisionBatch
from outsift.review.matcher import Matcher
from outsift.review.row_index import RowIndex

Prepare = Callable[[pd.DataFrame], PreparedTable]


@dataclass(frozen=True)
class Placed:
    """The decisions that hold, each with its row's position in the whole table, and those that have lapsed."""

    rows: Mapping[Basis, Mapping[Decision, int]] = field(default_factory=dict)
    lapsed: tuple[Lapsed, ...] = ()

    @classmethod
    def find(cls, known: Sequence[DecisionBatch], parts: Iterable[Table], prepared: Prepare) -> "Placed":
        """One part is in memory at a time. The rows that any decision may be about are then matched as one table."""
        frames, positions, start = [], [], 0
        for table in parts:
            if len(rows := _candidates(known, table, prepared, with_first=not start)):
                frames.append(table.frame.iloc[rows])
                positions += (start + rows).tolist()
            start += len(table.frame)
        table = some_rows(table, stack(frames), pd.Index(positions))
        matcher = Matcher(table, prepared(table.frame))
        latest = {own[-1]: positions[row] for (row, _), own in matcher.by_place(known).items()}
        by_basis = {
            batch.basis: {own: latest[own] for own in batch.decisions if own in latest} for batch in known
        }
        return cls(by_basis, matcher.match(known).lapsed)

    def within(self, table: Table, dataset: PreparedTable, positions: pd.Index) -> RowDecisions:
        """Those on a table whose rows have these positions in the whole. It reads new values in its own way."""
        batches = []
        for basis, placed in self.rows.items():
            if mine := {own: positions.get_loc(row) for own, row in placed.items() if row in positions}:
                keys = RowIndex(table, basis).keys(list(mine.values()))
                decisions = (replace(own, key=key) for own, key in zip(mine, keys, strict=True))
                batches.append(DecisionBatch(basis, tuple(decisions)))
        return Matcher(table, dataset).match(batches)


def some_rows(like: Table, frame: pd.DataFrame, positions: pd.Index) -> Table:
    """Rows of the whole table as a table. Their positions there tell equal rows apart, as a frame's index does."""
    return replace(like, frame=frame, original=FrameRows(frame.set_axis(positions)))


def _candidates(known: Sequence[DecisionBatch], table: Table, prepared: Prepare, with_first: bool) -> Ints:
    """The rows that the part alone would take the decisions for, and the copies of any row that was decided on."""
    taken = Matcher(table, prepared(table.frame)).by_place(known)
    rows = {*[0] * with_first, *(row for row, _ in taken)}
    for batch in known:
        if batch.basis.is_whole_in(table.frame.columns):
            rows.update(_copies(batch, table.frame))
    return np.array(sorted(rows), dtype=np.int64)


def _copies(batch: DecisionBatch, frame: pd.DataFrame) -> pd.Index:
    """Of each row, one more than any decision has counted, which shows that it is not alone."""
    basis, keys = batch.basis, [own.key for own in batch.decisions]
    names = basis.names_in(frame.columns)
    cells = read_prints(frame, {name: names[name] for name in basis.columns})
    equal = np.flatnonzero(np.isin(cells, np.array([key.cells for key in keys], dtype=np.uint64)))
    labels = [frame[names[basis.target]].to_numpy()[equal]] if basis.target else []
    sets = pd.Series(equal, equal).groupby([cells[equal], *labels], dropna=False)
    return sets.head(1 + max((key.copies for key in keys), default=0)).index
