"""Numbers as people and spreadsheets write them: `1.234,5`, `(12)`, `-$1,200`, `12 kg`, `<0.2` and `3.5M`."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsift.arrays import Bools
from outsift.data.cells.parsed import Parsed, mask, matching, only

GAP_WORDS = frozenset(
    [
        *("", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "nat", "\\n"),
        *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
    ]
)
SCALED = "×"  # stands for the unit of `3.5M`, which has a magnitude and no unit

_MAX_DIGITS = 18  # with which any whole number fits into 64 bits
_GAPS = pa.array(sorted(GAP_WORDS))
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and the one between thousands
_FORMS = {
    convention: rf"(?i)^[+-]?(((\d+|[1-9]\d{{0,2}}(([ ']\d{{3}})+|([{group}]\d{{2,3}})*[{group}]\d{{3}}))"
    rf"([{point}]\d*)?|[{point}]\d+)(e[+-]?\d+)?|inf|infinity)$"
    for convention, (point, group) in _MARKS.items()
}
_PARTS = (
    r"^(?P<before>[^\d.,]{0,9})(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?(?:[eE][+-]?\d+)?)(?P<after>\D{0,16}[23]?)$"
)
_AFFIXES = re.compile(
    r"(?P<bound>[<>≤≥~≈]=? ?)?(?P<outer>[-+(]?)(?P<currency>[A-Z]{0,2}[$€£¥₹] ?|[A-Z]{3} )?(?P<inner>[-+(]?)"
    r"#(?:[.,]-)?(?P<magnitude>(?:[kKMB]|bn|(?(currency)m|(?!)))\b)? ?"
    r"(?P<unit>(?:[%‰$€£¥₹°]|[^\W\d_])[\w°/%.]*)?(?P<end>[-+)]?)"
)
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_MAGNITUDES = {"": 1, "k": 1e3, "K": 1e3, "m": 1e6, "M": 1e6, "B": 1e9, "bn": 1e9}


class _Meaning(NamedTuple):
    """Of what stands around the digits."""

    factor: float  # 0 if the cell is no number
    unit: str = ""
    is_bare: bool = False


def without_gaps(cells: pa.Array) -> pa.Array:
    """Trim the cells, and make nulls of the words that stand for a missing value."""
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.is_in(pc.ascii_lower(cells), _GAPS), None, cells)


def parse(cells: pa.Array) -> Parsed:
    """A bound such as `<0.2` counts as its limit."""
    fits = {convention: matching(cells, form) for convention, form in _FORMS.items()}
    rest = ~(fits["point"] | fits["comma"]) & mask(cells.is_valid())
    meanings, meaning = [_Meaning(1, is_bare=True)], np.zeros(len(cells), np.int64)
    if rest.any():
        parts = pc.extract_regex(cells.filter(rest), _PARTS)
        before, digits, after = parts.flatten()
        affixes = pc.binary_join_element_wise(before, after, pa.scalar("#", before.type))
        affixes = affixes.fill_null("").dictionary_encode()
        meanings += map(_meaning, affixes.dictionary.to_pylist())
        meaning[rest] = affixes.indices.to_numpy() + 1
        cells = pc.replace_with_mask(cells, rest, digits)
        for convention, form in _FORMS.items():
            fits[convention][rest] = matching(digits, form)
    factors, units, is_bare = zip(*meanings, strict=True)
    factor = np.array(factors, np.float64)[meaning]

    def values(convention: str, wanted: Bools) -> pa.Array:
        point, group = _MARKS[convention]
        plain = pc.replace_substring_regex(only(cells, wanted), f"[ '{group}]", "")
        numbers = cast(plain if point == "." else pc.replace_substring(plain, point, "."))
        return pc.multiply(numbers, factor if (abs(factor[wanted]) > 1).any() else factor.astype(np.int64))

    return Parsed(
        {convention: own & (factor != 0) for convention, own in fits.items()},
        matching(cells, "[.,]"),
        np.array(is_bare)[meaning],
        values,
        pd.Categorical(units).take(meaning) if any(units) else None,
    )


def cast(cells: pa.Array) -> pa.Array:
    """Plain numbers as int64 if all are written as whole, else as float64. Raises `ArrowInvalid`."""
    numbers = pc.cast(cells, pa.float64())
    if pc.all(pc.equal(numbers, pc.floor(numbers))).as_py():
        digits = pc.ascii_ltrim(cells, "+-")
        if pc.all(pc.ascii_is_decimal(digits)).as_py() and not _are_long(digits).any():
            return pc.cast(pc.ascii_ltrim(cells, "+"), pa.int64())
    return numbers


def lose_digits(cells: pa.Array) -> Bools:
    """The cells that, as numbers, would lose their leading zeros or the end of a long key."""
    is_padded = mask(pc.starts_with(cells, "0")) & mask(pc.greater(pc.binary_length(cells), 1))
    return mask(pc.ascii_is_decimal(cells)) & (is_padded | _are_long(cells))


def _are_long(digits: pa.Array) -> Bools:
    return mask(pc.greater(pc.binary_length(digits), _MAX_DIGITS))


def _meaning(affixes: str) -> _Meaning:
    """Of a cell with `#` in place of its digits."""
    match = _AFFIXES.fullmatch(affixes)
    if match is None:
        return _Meaning(0)
    part = match.groupdict("")
    is_open_ended = part["end"] == "+"
    sign = _SIGNS.get(part["outer"] + part["inner"] + part["end"].strip("+"), 0)
    unit = part["currency"].strip() + re.sub(r"(?<=\w\w)s?\.?$", "", part["unit"], count=1)
    unit = unit or (SCALED if part["magnitude"] else "")
    return _Meaning(sign * _MAGNITUDES[part["magnitude"]], unit, not (unit or part["bound"] or is_open_ended))
