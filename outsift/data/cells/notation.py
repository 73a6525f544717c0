"""A column of text, and the one way from its cells to values."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.data.cells import dates, durations, multiples, numerals
from outsift.data.cells.parsed import Parsed, mask
from outsift.errors import InputError
from outsift.naming import setting

Kind = Literal["number", "date", "duration"]
PARSERS = {"number": numerals.parse, "date": dates.parse, "duration": durations.parse}
SETTINGS = {"number": "decimal", "date": "date_order"}
ANY_UNIT = "*"  # for a stored model that kept none


class Text:
    """The cells of a column. Each distinct one is parsed once, and only when that is needed."""

    def __init__(self, name: str, cells: pa.Array | pa.ChunkedArray) -> None:
        self.name, self.cells = name, empty_as_null(cells)
        self._parsed: dict[Kind, Parsed] = {}
        self._plain: list[pa.Array | None] = []

    @property
    def plain(self) -> pa.Array | None:
        """The numbers, if Arrow can read all cells, which is several times faster than any pattern."""
        if not self._plain:  # in Python 3.11, `cached_property` would let only one column at a time do this
            try:
                self._plain = [numerals.cast(self.cells)]
            except pa.ArrowInvalid:
                self._plain = [None]
        return self._plain[0]

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        encoded = pc.dictionary_encode(self.cells.cast(pa.large_string()), null_encoding="encode")
        return encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded

    @property
    def written(self) -> pa.Array:
        """The distinct cells as they stand."""
        return self._encoded.dictionary

    @cached_property
    def distinct(self) -> pa.Array:
        """`written` with plain digits, spaces and signs, and null for a gap."""
        cells = self.written
        if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
            cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
            cells = pc.replace_substring(cells, "’", "'")
        return numerals.without_gaps(cells)

    @cached_property
    def codes(self) -> Array:
        """Each row's place in `distinct`."""
        return np.asarray(self._encoded.indices)

    @cached_property
    def counts(self) -> Ints:
        """The rows that hold each of `distinct`; none for a gap."""
        return np.bincount(self.codes, minlength=len(self.distinct)) * mask(self.distinct.is_valid())

    def count(self, some: Bools) -> int:
        """The rows that hold some of `distinct`."""
        return int(self.counts[some].sum())

    def parsed(self, kind: Kind) -> Parsed:
        if kind not in self._parsed:
            self._parsed[kind] = PARSERS[kind](self.distinct)
        return self._parsed[kind]


@dataclass(frozen=True)
class Notation:
    """How a column is written. Under it, the value of a cell depends on no other cell."""

    kind: Kind
    convention: str = ""  # if unknown, a cell that reads in one way is read so, and any other is refused
    unit: str = ""

    def fits(self, text: Text) -> dict[str, Bools]:
        """For both conventions, the distinct cells that have its form, and a unit of this quantity or none."""
        parsed = text.parsed(self.kind)
        has_unit = self._sizes(parsed) > 0
        return {convention: own & has_unit for convention, own in parsed.fits.items()}

    def _sizes(self, parsed: Parsed) -> Floats:
        """Of each cell's unit in this one, and 0 where it measures something else."""
        if parsed.units is None or self.unit == ANY_UNIT:
            return np.ones(1)
        sizes = {"": 1.0} | multiples.in_terms_of(self.unit or numerals.SCALED)
        known = [sizes.get(own.lower(), 0.0) for own in parsed.units.categories]
        return np.asarray(np.take(known, parsed.units.codes))

    def read(self, text: Text) -> tuple[pa.Array, Ints]:
        """Each row's value, and the rows whose cell is no gap and yet cannot be read. Both kinds are null."""
        plain = text.plain if self.kind == "number" else None
        if plain is not None and (self.convention == "point" or pa.types.is_integer(plain.type)):
            return plain, np.empty(0, np.int64)
        parsed, fits = text.parsed(self.kind), self.fits(text)
        if self.convention:
            values = parsed.values(self.convention, fits[self.convention])
        else:
            (one, fits_one), (other, fits_other) = fits.items()
            if (two_way := fits_one & fits_other & parsed.differs).any():
                raise self._ambiguity(text, two_way)
            values = parsed.values(one, fits_one)
            if (fits_other & ~fits_one).any():
                values = pc.coalesce(values, parsed.values(other, fits_other & ~fits_one))
        if not np.isin(sizes := self._sizes(parsed), (0, 1)).all():
            values = pc.multiply(values.cast(pa.float64(), safe=False), sizes)
        unreadable = mask(values.is_null()) & (text.counts > 0)
        return values.take(text.codes), np.flatnonzero(unreadable[text.codes])

    def _ambiguity(self, text: Text, two_way: Bools) -> InputError:
        row = int(two_way[text.codes].argmax())
        cell = text.cells[row].as_py()
        parsed = Text(text.name, pa.array([cell])).parsed(self.kind)
        first, second = (_in_words(parsed.values(way, fits)[0].as_py()) for way, fits in parsed.fits.items())
        remedy = " or ".join(setting(SETTINGS[self.kind], way) for way in parsed.fits)
        return InputError(
            f"In column {text.name!r}, {cell!r} (data row {row + 1}) may be {first} or {second}, "
            f"and no other cell tells which. Give {remedy}."
        )


def empty_as_null(cells: pa.Array) -> pa.Array:
    """Of any type of string. Few of Arrow's functions take string views."""
    cells = cells.cast(pa.large_string()) if cells.type == pa.string_view() else cells
    lengths = pc.binary_length(cells)
    return pc.if_else(pc.equal(lengths, 0), None, cells) if pc.min(lengths).as_py() == 0 else cells


def _in_words(value: Any) -> str:
    if hasattr(value, "year"):
        return f"{value.day} {pd.Timestamp(value).month_name()} {value.year}"
    return str(value)
