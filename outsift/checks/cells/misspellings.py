"""Rare values that are a common one with a slip of the finger, or in other capitals."""

import re

import numpy as np
import pyarrow.compute as pc
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from outsift.arrays import Bools, Ints
from outsift.checks.cells.columns import Levels
from outsift.checks.cells.suspect import Suspect, score_of
from outsift.checks.spellings import MIN_WORD, is_slip, without_repeats

_MIN_COMMON = 8  # rows
_RARER = 8  # times as many rows has the value than its misspelling
_LETTERS_PER_SLIP, _MAX_SLIPS = 5, 5  # in the words that differ
_MAX_CODE = 4  # letters; abbreviations in capitals are often one letter apart
_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+")  # GasA is two
_MAX_UNSEEN = 0.05  # the share of rows with a value of their own, beyond which near values occur by chance
_MAX_COMMON, _MAX_PAIRS, _MAX_LENGTH = 2000, 2_000_000, 200


def find_misspellings(column: Levels, borne_out: Bools | None) -> list[Suspect]:
    """`borne_out` are the rows whose value another column confirms."""
    counts = column.counts
    if counts.max(initial=0) < _MIN_COMMON:
        return []
    short = np.flatnonzero(
        (counts > 0) & (np.asarray(pc.utf8_length(column.texts).fill_null(0)) <= _MAX_LENGTH)
    )
    short = short[np.argsort(-counts[short], kind="stable")]
    common = short[counts[short] >= _MIN_COMMON][:_MAX_COMMON]
    rare = short[_RARER * counts[short] <= counts.max()][::-1][: _MAX_PAIRS // max(len(common), 1)]
    if not len(common) or not len(rare):
        return []
    meant, slips = _nearest(column, rare, common)
    near = (meant >= 0) & (counts[meant] >= _RARER * counts[rare])
    # Good and Turing: the share of values seen once is the chance that a row brings a true new one.
    n_unseen = np.count_nonzero(counts == 1) - np.count_nonzero(near & (counts[rare] == 1))
    near &= (slips == 0) | (n_unseen <= _MAX_UNSEEN * counts.sum())
    meaning = dict(zip(rare[near].tolist(), meant[near].tolist(), strict=True))
    return [
        _suspect(column, code, rows, meaning[code])
        for code, rows in column.rows_of(rare[near])
        if borne_out is None or not borne_out[rows].any()
    ]


def _nearest(column: Levels, rare: Ints, common: Ints) -> tuple[Ints, Ints]:
    """For each rare value the one common value that it may stand for, or −1, and the slips between them."""
    written, known = (
        [_folded(text) for text in column.texts.take(own).to_pylist()] for own in (rare, common)
    )
    distances = cdist(written, known, scorer=OSA.distance, score_cutoff=_MAX_SLIPS, dtype=np.uint8)
    distances[rare[:, None] == common] = 1 + _MAX_SLIPS
    best, slips = distances.argmin(axis=1), distances.min(axis=1)
    near = (slips == 0) | ((slips <= _MAX_SLIPS) & ((distances == slips[:, None]).sum(axis=1) == 1))
    for i in np.flatnonzero(near):
        near[i] = _is_misspelt(column.text(rare[i]), column.text(common[best[i]]), slips[i])
    return np.where(near, common[best], -1), slips


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _is_misspelt(written: str, meant: str, slips: int) -> bool:
    if not slips:
        return len(written.strip()) > 1  # a and A may be two grades
    own, other = (_WORD.findall(text) for text in (written, meant))
    if (
        slips == 1
        and "".join(own).casefold() == "".join(other).casefold()
        and not re.search(r"\d|[+#<>]|-$", written + meant)
    ):
        return True  # a space, a hyphen or a point
    if written.isupper() and len(written) == len(meant) <= _MAX_CODE:
        return False
    words = [{word.casefold() for word in each} for each in (own, other)]
    differing = "".join(words[0] - words[1]), "".join(words[1] - words[0])
    has_prefix = slips > 1 and max(differing, key=len).endswith(min(differing, key=len))  # as in "unemployed"
    few_enough = slips <= max(min(map(len, differing)) // _LETTERS_PER_SLIP, 1)
    single, meant_single = map(without_repeats, differing)
    few_enough |= single == meant_single and len(single) >= MIN_WORD  # and not XL beside XXXL
    return few_enough and not has_prefix and is_slip(" ".join(own).casefold(), " ".join(other).casefold())


def _suspect(column: Levels, code: int, rows: Ints, meant: int) -> Suspect:
    reason = (
        f"{column.name} is {column.show(code)}, a spelling that {len(rows):,} of the rows "
        f"{'has' if len(rows) == 1 else 'have'}; {column.counts[meant]:,} have {column.show(meant)}."
    )
    score = score_of(np.sqrt(column.counts[meant] / len(rows) / _RARER) + 1)
    return Suspect(column.name, rows, "misspelling", score, reason, column.text(meant))
