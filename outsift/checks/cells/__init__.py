"""Suspect cells, each with a reason and, where there is one, a value to put in its place."""

from outsift.checks.cells.finder import find_cells
from outsift.checks.cells.suspect import CELL_COLUMNS

__all__ = ["CELL_COLUMNS", "find_cells"]
