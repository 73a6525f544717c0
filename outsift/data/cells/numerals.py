"""Numbers as people and spreadsheets write them."""

from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

Mark = Literal["point", "comma"]
MARKS: tuple[Mark, ...] = ("point", "comma")

GAP_WORDS = frozenset(
    [
        *("", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "nat", "\\n"),
        *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
    ]
)
_GAPS = pa.array(sorted(GAP_WORDS))
_SYMBOLS = {"point": (r"\.", ","), "comma": (",", r"\.")}
PATTERNS = {
    mark: rf"(?i)^[+-]?(((\d+|[1-9]\d{{0,2}}(([ ']\d{{3}})+|({group}\d{{2,3}})*{group}\d{{3}}))({point}\d*)?"
    rf"|{point}\d+)(e[+-]?\d+)?|inf|infinity)$"
    for mark, (point, group) in _SYMBOLS.items()
}


def without_gaps(cells: pa.Array) -> pa.Array:
    """Trim the cells, and make nulls of the words that stand for a missing value."""
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.is_in(pc.ascii_lower(cells), _GAPS), None, cells)


def normalise(cells: pa.Array) -> pa.Array:
    """Plain digits, spaces and minus signs; also for the accountants' (12) and 12-."""
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
        cells = pc.replace_substring(cells, "’", "'")
    return pc.replace_substring_regex(without_gaps(cells), r"^(?:\((\d[\d., ]*)\)|(\d[\d., ]*)-)$", r"-\1\2")


def readable(cells: pa.Array, mark: Mark) -> pa.Array:
    """Which of the normalised cells are numbers under this decimal mark; null for a gap."""
    return pc.match_substring_regex(cells, PATTERNS[mark])


def parse(cells: pa.Array, mark: Mark) -> pa.Array:
    """Normalised cells that are all `readable`, as numbers."""
    cells = pc.replace_substring_regex(cells, rf"^\+|[ ']|{_SYMBOLS[mark][1]}", "")
    return cast(pc.replace_substring(cells, ",", ".") if mark == "comma" else cells)


def cast(cells: pa.Array) -> pa.Array:
    """Plain numbers as int64 if all are written as whole, else as float64. Raises `ArrowInvalid`."""
    numbers = pc.cast(cells, pa.float64())
    if pc.all(pc.equal(numbers, pc.floor(numbers))).as_py():
        whole = pc.match_substring_regex(cells, r"^-?\d{1,18}$")
        if pc.all(whole).as_py():
            return pc.cast(cells, pa.int64())
    return numbers


def are_codes(cells: pa.Array) -> bool:
    """Whether reading the cells as numbers would lose leading zeros, or digits of a long key."""
    if not pc.all(pc.ascii_is_decimal(cells)).as_py():
        return False
    return bool(pc.any(pc.match_substring_regex(cells, r"^(0\d|\d{19})")).as_py())
