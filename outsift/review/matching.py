"""Finding the row that each decision is about, or the reason why there is none."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache

import numpy as np
import pandas as pd

from outsift.arrays import Array, Ints
from outsift.data.prepared import PreparedTable
from outsift.data.sources.formats.new_cells import NewCell
from outsift.data.sources.table import Table
from outsift.review.edited_rows import EditedRows, stored_edit
from outsift.review.fingerprints import cell_prints
from outsift.review.first_format import unnamed_numbering
from outsift.review.keys import Basis, Key
from outsift.review.labels import label_from
from outsift.review.ledger import CellEdit, Decision
from outsift.review.numbering import Numbering
from outsift.review.row_index import RowIndex
from outsift.review.typed_values import TypedValues

CHANGED = "the row has changed since"
GONE = "the row is no longer in the table"
UNKNOWN = "the row has changed since, or is no longer in the table"
TWINS = "the rows may have been numbered anew, and only its number told the row from an equal one"
NO_COLUMN = "a column that the row had is no longer in the table"

_NO_ROWS = np.arange(0)


class RowFinder:
    """Today's table, as decisions of one basis see it."""

    def __init__(self, basis: Basis, table: Table, dataset: PreparedTable, typed: TypedValues) -> None:
        self._basis, self._table, self._dataset = basis, table, dataset
        self._names = basis.names_in(table.frame.columns)
        self._index = RowIndex(table, basis) if basis.is_whole_in(table.frame.columns) else None
        self._edited = self._index and EditedRows(self._index, self._names, typed)
        self._equal: dict[Key, Ints] = {}
        self._label_from = cache(lambda stored: label_from(stored, dataset.kind))
        self.rows_of = lru_cache(maxsize=8)(self._rows_of)
        self.has_other_target = (
            self._names.get(basis.target, basis.target and dataset.target) != dataset.target
        )
        self.fits = self._index is not None and not self.has_other_target

    def knows_any(self, keys: Sequence[Key]) -> bool:
        """Whether the table has a row with the cells of any of the keys."""
        self._look_up(keys)
        return self.fits and any(len(self._equal[key]) for key in keys)

    def column_of(self, decision: Decision) -> str:
        """Today's name for the column that it edits, or "" if it is about the whole row."""
        return self._names.get(decision.cell.column, decision.cell.column) if decision.cell else ""

    def is_for_other_target(self, decision: Decision) -> bool:
        """An edit holds whichever column is the target, unless that is now its own."""
        return self.column_of(decision) == self._dataset.target if decision.cell else self.has_other_target

    def as_edit(self, decision: Decision, column: str, cell: NewCell) -> Decision:
        """A decision with that one's key, which puts `cell` in today's `column`."""
        name = next((then for then, today in self._names.items() if today == column), column)
        probe = replace(decision, decision="edit", cell=CellEdit(name, cell.text))
        self._look_up([probe.key], [probe])
        row = self._share_out([probe]).get(probe)
        was = "" if row is None or not self._index else self._index.cell_print(row, name)
        return replace(probe, cell=stored_edit(name, cell, was))

    def _rows_of(self, decisions: tuple[Decision, ...]) -> dict[Decision, int]:
        """The row of each decision that has one. A decision is about one row, however many are equal to it."""
        self._look_up([decision.key for decision in decisions], decisions)
        self._look_up_edited(decisions)
        on_copies, rows = defaultdict(list), dict[Decision, int]()
        for decision in decisions:
            on_copies[decision.key.content, self.column_of(decision)].append(decision)
        for own in on_copies.values():
            rows |= {each: row for each, row in self._share_out(own).items() if self._has_its_cell(each, row)}
        taken = {row for decision, row in rows.items() if not decision.cell}
        relabelled = {}
        for decision in decisions:
            if decision not in rows and (corrected := self._corrected(decision) - taken):
                rows[decision] = relabelled[decision.row] = min(corrected)
                taken.add(min(corrected))
        return {each: relabelled[each.row] for each in decisions if each.row in relabelled} | rows

    def _corrected(self, decision: Decision) -> set[int]:
        """The rows that may be its own, with the new label carried into the source."""
        if (
            not self.fits
            or decision.decision != "relabel"
            or (label := self._label_from(decision.new_label)) is None
        ):
            return set()
        if not self._has_sure_number(decision) and len(self._with_label(self._equal[decision.key], decision)):
            return set()  # its own row may be the one that still has the old label
        same = self._candidates(decision)
        return set(same[self._dataset.labels[same] == label].tolist())

    def why_lost(self, decision: Decision) -> tuple[str, Ints]:
        """Why it has no row, and the rows that it may have been about."""
        equal, numbered = self._equal[decision.key], self._numbered(decision)
        if numbered is not None and self._has_sure_number(decision):
            rows = numbered
        elif self._basis.id_column in self._names and decision.id:
            rows = np.flatnonzero(self._ids == cell_prints(pd.Series([decision.id]))[0])
        elif numbered is not None and len(copies := self._with_label(equal, decision)):
            return TWINS, copies
        else:
            return UNKNOWN if self._index else NO_COLUMN, _NO_ROWS
        return GONE if not len(rows) else CHANGED if self._index else NO_COLUMN, rows

    def _look_up(self, keys: Sequence[Key], decisions: Sequence[Decision] = ()) -> None:
        if (new := [key for key in keys if key not in self._equal]) and self._index:
            self._equal |= self._index.equal_rows(new, lambda: self._scope(decisions))
        else:
            self._equal |= dict.fromkeys(new, _NO_ROWS)

    def _look_up_edited(self, decisions: Sequence[Decision]) -> None:
        """A row that has changed only as the reviewer said it should is still the same row.

        Unless it was to be removed: it may have gone, and an equal one without the fault must not follow it.
        """
        missed = defaultdict(list)
        for decision in decisions:
            if len(self._equal[decision.key]) < decision.key.copies:
                missed[decision.key.content, decision.key.number].append(decision)
        for own in missed.values():
            edits = [each.cell for each in own if each.cell]
            if self._edited and edits and all(each.decision != "remove" for each in own):
                rows = self._edited.equal_rows(own[0].key, edits)
                self._equal |= {each.key: np.union1d(rows, self._equal[each.key]) for each in own}

    def _has_its_cell(self, decision: Decision, row: int) -> bool:
        """A key vouches only for the columns by which rows are known."""
        if not (self._edited and decision.cell) or decision.cell.column in self._basis.columns:
            return True
        return self._edited.is_old_or_new(row, decision.cell)

    def _scope(self, decisions: Sequence[Decision]) -> Ints:
        """The rows with the decisions' ids, or without ids every row."""
        if decisions and self._numbering and all(map(self._has_sure_number, decisions)):
            numbers = [each.key.number or 0 for each in decisions]
            return np.flatnonzero(np.isin(self._numbering.numbers, numbers))
        if decisions and self._basis.id_column and all(each.id for each in decisions):
            return np.flatnonzero(np.isin(self._ids, cell_prints(pd.Series([each.id for each in decisions]))))
        return np.arange(len(self._table.frame))

    def _share_out(self, decisions: list[Decision]) -> dict[Decision, int]:
        """Give the decisions on copies of one row a copy each."""
        own = {each: self._with_label(self._candidates(each), each) for each in decisions}
        rows, taken, carried_out = dict[Decision, int](), set[int](), 0
        for decision in sorted(own, key=lambda d: (d.decision == "keep", len(own[d]) > 0, d.key.copy)):
            key, is_numbered = decision.key, self._numbered(decision, _NO_ROWS) is not None
            n_gone = key.copies - len(self._with_label(self._equal[key], decision))
            # Where copies have gone from the source, those were the ones to go: the rest must not follow them.
            if decision.decision != "keep" and not self._has_sure_number(decision) and carried_out < n_gone:
                carried_out += 1
                continue
            free = (row for row in np.roll(own[decision], 1 - key.copy) if is_numbered or row not in taken)
            if (row := next(free, None)) is not None:
                rows[decision] = int(row)
                taken.add(int(row))
        return rows

    def _candidates(self, decision: Decision) -> Ints:
        """The rows with its cells and its number. Another number will do only where no other row can be meant."""
        equal = self._equal[decision.key]
        if (own := self._numbered(decision, equal)) is None:
            return equal
        if len(own) or decision.key.copies > 1:
            return own
        only = self._with_label(equal, decision) if len(equal) > 1 else equal
        return only if self._may_be_renumbered and len(only) == 1 else _NO_ROWS

    def _with_label(self, rows: Ints, decision: Decision) -> Ints:
        return rows[self._index.labels[rows] == decision.key.label] if self._index else rows

    def _numbered(self, decision: Decision, rows: Ints | None = None) -> Ints | None:
        """The rows, or those of `rows`, with its number. None unless both it and today's table are numbered."""
        number = decision.key.number
        if decision.key.written is None and decision.id.isdecimal():
            number = int(decision.id)
        if number is None or self._numbering is None:
            return None
        numbers = self._numbering.numbers
        return np.flatnonzero(numbers == number) if rows is None else rows[numbers[rows] == number]

    def _has_sure_number(self, decision: Decision) -> bool:
        return self._numbered(decision, _NO_ROWS) is not None and not self._may_be_renumbered

    @cached_property
    def _numbering(self) -> Numbering | None:
        name = self._basis.numbering or unnamed_numbering(self._basis, self._table, self._dataset)
        return Numbering.of(self._table, self._names.get(name, name))

    @property
    def _may_be_renumbered(self) -> bool:
        return self._numbering is not None and self._numbering.may_be_new

    @cached_property
    def _ids(self) -> Array:
        return cell_prints(self._table.frame[self._names[self._basis.id_column]])
