"""Words among numbers or dates, and a unit on some numbers where most have none."""

import re
from collections.abc import Iterator

import numpy as np

from outsift.checks.cells.reading import Written
from outsift.checks.cells.shapes import Template
from outsift.checks.cells.suspect import Suspect
from outsift.checks.cells.tails import MIN_VALUES
from outsift.data.cells.parsed import matching
from outsift.data.cells.survey import few

_NOTHING_TO_SAY = r"^\s*(-|None)\s*$"  # a person who writes these means a gap
_UNREADABLE_SCORE, _UNIT_SCORE = 0.9, 0.7


def find_unreadable(written: Written) -> Iterator[Suspect]:
    text, column, values, notation = written
    has_value = np.zeros(len(column.counts), bool)
    has_value[column.codes[~np.isnan(values) & (column.codes >= 0)]] = True
    # A word that many rows have is the column's way to write a gap.
    faults = ~has_value & (column.counts > 0) & (column.counts <= few(int(column.counts.sum())))
    if faults.any():
        others = f"{notation.kind}s" + (f" in {notation.unit}" if notation.unit else "")
        why = f"where {text.count(has_value):,} other rows have {others}"
        faults &= ~matching(column.texts, _NOTHING_TO_SAY)
        yield from column.misformed(faults, why, _UNREADABLE_SCORE, Template.of(column).refill)
    if notation.kind == "number" and notation.unit:
        parsed = text.parsed("number")
        bare = has_value & parsed.is_bare
        if np.count_nonzero(bare) >= MIN_VALUES and text.count(bare) > text.count(has_value) / 2:
            marked = has_value & (parsed.units == notation.unit)
            why = f"where {text.count(bare):,} other rows have a bare number"
            unit = re.compile(rf"\s*{re.escape(notation.unit)}s?\.?\s*")
            yield from column.misformed(marked, why, _UNIT_SCORE, lambda cell: unit.sub("", cell))
