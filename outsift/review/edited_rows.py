"""Knowing a row again after a reviewer's edits of it have been carried into the source."""

from collections.abc import Mapping, Sequence

import numpy as np

from outsift.arrays import Ints
from outsift.data.sources.formats.new_cells import NewCell
from outsift.errors import InputError
from outsift.review.keys import Key
from outsift.review.ledger import CellEdit
from outsift.review.row_index import RowIndex
from outsift.review.typed_values import TypedValues


def stored_edit(column: str, cell: NewCell, was: str) -> CellEdit:
    return CellEdit(column, cell.text, cell.value if cell.is_number else None, was)


def new_cell(typed: TypedValues, column: str, edit: CellEdit) -> NewCell:
    """For today's table, which may have another decimal mark than it had. Or an `InputError`."""
    cell = typed.cell(column, edit.new_value)
    is_misread = edit.number is not None and cell.is_number and cell.value != edit.number
    return typed.cell(column, edit.number) if is_misread else cell


class EditedRows:
    """`names` are today's for the basis's columns."""

    def __init__(self, index: RowIndex, names: Mapping[str, str], typed: TypedValues) -> None:
        self._index, self._names, self._typed = index, names, typed

    def equal_rows(self, key: Key, edits: Sequence[CellEdit]) -> Ints:
        """The rows that have the key's cells, but for some that are now as the edits would have them."""
        rows = self._index.rows_but_for(key, {edit.column: edit.was for edit in edits if edit.was})
        columns = {edit.column for edit in edits}
        fitting = [
            {edit.column for edit in edits if self.is_old_or_new(row, edit)} == columns
            for row in rows.tolist()
        ]
        return np.compress(fitting, rows)

    def is_old_or_new(self, row: int, edit: CellEdit) -> bool:
        column = self._names.get(edit.column, edit.column)
        try:
            if edit.was and self._index.cell_print(row, edit.column) == edit.was:
                return True
            place = row, column
            return not self._typed.edits({place: new_cell(self._typed, column, edit)})[place].is_change
        except InputError:
            return False
