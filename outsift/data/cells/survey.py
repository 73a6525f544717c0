"""What kind of cells a column of text holds, and what they show of how they are written."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Bools
from outsift.data.cells import multiples, numerals
from outsift.data.cells.notation import Kind, Notation, Text
from outsift.data.cells.parsed import mask, matching

FEW_SHARE = 0.05
_FEW_CELLS = 3  # in a short column, up to a fifth of it
_MAX_PLACEHOLDERS = 3
_VALUES_PER_PLACEHOLDER = 20
_SAMPLE = 500
# For speed alone: what every cell of a kind has, so that most columns of words never meet a parser.
_HINTS: dict[Kind, str] = {
    "number": r"^[^a-z]*\d",
    "date": r"[-/. ,]\d\d|[QW]\d",
    "duration": r"\d(:\d| ?[dhms])",
}


def few(n_cells: int) -> float:
    """How many of so many cells may be faults, and so decide nothing about the others."""
    return max(FEW_SHARE * n_cells, min(_FEW_CELLS, n_cells / 5))


@dataclass(frozen=True)
class Survey:
    """A column that holds one kind of value."""

    kind: Kind
    unit: str = ""
    leader: str = ""  # the convention that most of the cells which read in only one way have
    lead: int = 0  # by so many cells
    two_way: int = 0  # the cells whose value depends on the convention
    example: str = ""  # one of those
    thousands: str = ""  # the convention under which those continue the column's whole numbers, if they do
    is_mixed: bool = False  # many cells of each convention, and none that leaves a doubt
    is_bare: bool = True  # the values say all that the text does
    is_measure: bool = False  # written as no key or row number is

    @property
    def is_firm(self) -> bool:
        """Whether the column's own cells leave no doubt of its convention."""
        return self.lead > few(self.two_way)


def survey(text: Text) -> Survey | None:
    """None for a column of words or codes."""
    filled = text.cells.drop_null()
    sample = text
    if len(filled) > _SAMPLE:
        sample = Text(text.name, filled.take(np.random.default_rng(0).integers(len(filled), size=_SAMPLE)))
    if sample.plain is not None and text.plain is not None and (quick := _plain(text, sample)):
        return quick
    for kind, hint in _HINTS.items():
        may_be = not sample.counts.any() or (
            _is_likely(sample, matching(sample.distinct, hint))
            and _is_likely(sample, np.logical_or(*sample.parsed(kind).fits.values()))
        )
        if may_be and (found := _survey_as(kind, text)):
            return found
    return None


def holds(text: Text, readable: Bools) -> bool:
    """Whether a column has the kind of its `readable` distinct cells.

    It may have a few others and, beside many different values, up to three words such as `unknown` any number
    of times. One value beside words is a category.
    """
    n_values, n_cells = np.count_nonzero(readable), int(text.counts.sum())
    if text.count(readable) == n_cells:
        return n_cells > 0
    placeholders = min(_MAX_PLACEHOLDERS, int(n_values) // _VALUES_PER_PLACEHOLDER)
    return bool(n_values > 1 and _faults(text, readable, placeholders) <= few(n_cells))


def _is_likely(sample: Text, fits: Bools) -> bool:
    """A loose `holds`, which allows for the sample's luck."""
    return bool(fits.any() and _faults(sample, fits, _MAX_PLACEHOLDERS) <= sample.counts.sum() / 2)


def _faults(text: Text, readable: Bools, placeholders: int) -> int:
    """The cells that cannot be read, less those with the commonest few words."""
    return int(np.sort(text.counts[~readable])[::-1][placeholders:].sum())


def _plain(text: Text, sample: Text) -> Survey | None:
    """The usual column, of whole numbers or of evident decimal points, needs no pattern on all its cells."""
    plain = text.plain
    assert plain is not None
    if pa.types.is_integer(plain.type):
        return None if numerals.lose_digits(text.cells).any() else Survey("number")
    if plain.null_count == len(plain):
        return Survey("number")
    n_cells = len(sample.cells) - sample.cells.null_count
    evident = np.count_nonzero(matching(sample.cells, r"^[+-]?(0?\.|\d{4,}\.|\d+\.(\d?\d?|\d{4,})$)"))
    if evident <= few(n_cells):
        return None
    return Survey("number", leader="point", lead=int(evident * (len(plain) - plain.null_count) / n_cells))


def _survey_as(kind: Kind, text: Text) -> Survey | None:
    parsed, slack = text.parsed(kind), few(int(text.counts.sum()))
    unit = _unit(text, parsed.units, slack)
    (one, fits_one), (other, fits_other) = Notation(kind, unit=unit).fits(text).items()
    fits, two_way = fits_one | fits_other, fits_one & fits_other & parsed.differs
    if not holds(text, fits):
        return None
    for_one, for_other = text.count(fits_one & ~fits_other), text.count(fits_other & ~fits_one)
    decorated = text.count(fits & ~parsed.is_bare)
    found = Survey(
        kind,
        unit,
        leader=one if for_one > for_other else other if for_other > for_one else "",
        lead=abs(for_one - for_other),
        two_way=text.count(two_way),
        example=text.distinct[int(two_way.argmax())].as_py() if two_way.any() else "",
        thousands=_thousands(text, fits, two_way) if kind == "number" and two_way.any() else "",
        is_bare=not decorated and not min(for_one, for_other) and not text.count(~fits),
        # INV 1001 has the form of USD 1001.
        is_measure=decorated > slack and (not unit.isupper() or unit.lower() in multiples.SIZES),
    )
    if min(for_one, for_other) > slack:
        return None if two_way.any() else replace(found, leader="", lead=0, is_mixed=True)
    if kind == "number" and text.count(fits & ~mask(pc.ascii_is_decimal(text.distinct))) <= slack:
        codes = text.count(numerals.lose_digits(text.distinct))
        return None if codes > slack else replace(found, is_bare=found.is_bare and not codes)
    return found


def _thousands(text: Text, fits: Bools, two_way: Bools) -> str:
    """Who writes three decimals writes them in every cell, so 1.096 beside 137 and 802 is likely to be 1096."""
    parsed, first = text.parsed("number"), int(two_way.argmax())
    whole = fits & ~parsed.differs
    if parsed.units is not None:  # 1.250 kg does not continue 500 g
        whole &= parsed.units.isin(["", parsed.units[first]])
    if parsed.is_bare[two_way].all():
        # A program may have put a mean in the gaps, so bare numbers must run from hundreds into thousands.
        whole &= (
            matching(text.distinct, r"^\D*\d{3}$")
            & matching(text.distinct.filter(two_way), r"^\D*\d\D").any()
        )
    if np.count_nonzero(whole) <= 1:  # such as 0 or 999 for a gap
        return ""
    return "point" if "," in text.distinct[first].as_py() else "comma"


def _unit(text: Text, units: pd.Categorical | None, slack: float) -> str:
    """The commonest, unless so few cells have it that it may be a slip of the finger."""
    if units is None:
        return ""
    counts = np.bincount(units.codes, text.counts, len(units.categories))
    counts[units.categories.isin(["", numerals.SCALED])] = 0
    return str(units.categories[counts.argmax()]) if counts.max() > slack else ""
