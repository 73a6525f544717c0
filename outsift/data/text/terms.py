"""The terms of a text, in any script: its words, its pairs of words, and the runs of letters within its words."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from outsift.arrays import Array, Floats, Ints
from outsift.kernels import inline_kernel, kernel
from outsift.threads import blocks, in_threads

N_HASHES = 1 << 20  # a term goes by its hash: even for words and pairs, odd for runs of letters
MAX_CHARACTERS = 4000  # that are read of one text
SPACE, LETTER, SIGN, ACCENT = range(4)  # a sign is a word by itself: punctuation, an emoji or an ideograph

_RUN = 4  # letters, among which a word's two edges count. Runs of 3 to 5 did no better, with twice the terms.
_TEXTS_PER_CALL = 2048
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def find_terms(texts: Sequence[str], columns: Ints) -> csr_array:
    """(texts, columns) with a 1 where a text has a term. `columns` gives each hash its column, or −1."""
    width = max(int(columns.max()) + 1, 1)

    def of_block(some: slice) -> csr_array:
        folded = [unicodedata.normalize("NFKD", text[:MAX_CHARACTERS]).casefold() for text in texts[some]]
        points, ends = code_points(folded)
        found, stops = _list_terms(points, kinds_of(points), ends, columns, width)
        return csr_array((np.ones(len(found), np.float32), found, stops), shape=(len(folded), width))

    return vstack(in_threads(of_block, blocks(len(texts), _TEXTS_PER_CALL) or [slice(0)]), format="csr")


def weigh_terms(found: csr_array, weights: Floats, families: Ints) -> None:
    """Give each term its column's weight, and scale each of a row's two families of terms to a length of √½."""
    _weigh(
        found.indices.astype(np.int32, copy=False),
        found.indptr.astype(np.int64),
        weights,
        families,
        found.data,
    )


def code_points(texts: Sequence[str]) -> tuple[Array, Ints]:
    """The characters of all texts as uint32, with a NUL after each text, and the places of those NULs."""
    points = np.frombuffer("\0".join([*texts, ""]).encode("utf-32-le", "replace"), np.uint32)
    return points, np.cumsum([len(text) + 1 for text in texts], dtype=np.int64) - 1


def kinds_of(points: Array) -> Array:
    """SPACE, LETTER, SIGN or ACCENT for each character."""
    table = np.zeros(points.max(initial=0) + 1, np.uint8)
    table[points] = 1
    present = np.flatnonzero(table)
    table[present] = [_kind(chr(point)) for point in present]
    return np.asarray(table[points])


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    # People often leave out the accents of Latin, Greek and Cyrillic, but never the vowel marks of other scripts.
    if "\u0300" <= character <= "\u036f" or "\ufe00" <= character <= "\ufe0f" or category == "Cf":
        return ACCENT
    if category[0] in "PS" or unicodedata.name(character, "").startswith("CJK"):
        return SIGN
    return LETTER if category[0] in "LMN" else SPACE


@kernel
def _list_terms(points: Array, kinds: Array, ends: Ints, columns: Ints, width: int) -> tuple[Ints, Ints]:
    """The columns of each text's terms, each once, and where each text's list stops: the arrays of a CSR matrix."""
    found, stops = np.empty(2 * len(points), np.int32), np.zeros(len(ends) + 1, np.int32)
    last_in, word = np.full(width, -1, np.int32), np.zeros(len(points) + 2, np.uint64)
    n, place = 0, 0
    for text in range(len(ends)):
        before = np.uint64(1)  # so that the first word makes a pair with the start
        while place < ends[text]:
            place, length = _next_word(points, kinds, place, word)
            if not length:
                continue
            whole = np.uint64(0)
            for i in range(1, length + 1):
                whole = mixed(whole, word[i])
            n = _add(columns[2 * _slot(whole)], text, last_in, found, n)
            n = _add(columns[2 * _slot(mixed(mixed(before, before), whole))], text, last_in, found, n)
            before = whole
            for first in range(length + 3 - _RUN):
                run = np.uint64(1)
                for i in range(first, first + _RUN):
                    run = mixed(run, word[i])
                n = _add(columns[2 * _slot(run) + 1], text, last_in, found, n)
        place, stops[text + 1] = ends[text] + 1, n
    return found[:n].copy(), stops


@inline_kernel
def _next_word(points: Array, kinds: Array, place: int, word: Array) -> tuple[int, int]:
    """Put the word that starts at `place` between two zeros. Returns the next place and its length, 0 if none."""
    length = 0
    if kinds[place] == LETTER:
        while kinds[place] == LETTER or kinds[place] == ACCENT:
            word[length + 1] = points[place]
            length += kinds[place] == LETTER
            place += 1
    else:
        word[1], length = points[place], int(kinds[place] == SIGN)
        place += 1
    word[length + 1] = 0
    return place, length


@inline_kernel
def mixed(state: np.uint64, value: np.uint64) -> np.uint64:
    """A hash, one value further."""
    return (state ^ (state >> np.uint64(29)) ^ value) * _MIXER


@inline_kernel
def _slot(state: np.uint64) -> int:
    return int(np.int64(state >> np.uint64(40))) % (N_HASHES // 2)


@inline_kernel
def _add(column: int, text: int, last_in: Ints, found: Ints, n: int) -> int:
    if column < 0 or last_in[column] == text:
        return n
    last_in[column], found[n] = text, column
    return n + 1


@kernel
def _weigh(indices: Ints, stops: Ints, weights: Floats, families: Ints, values: Floats) -> None:
    squares = np.zeros(2)
    for row in range(len(stops) - 1):
        squares[0] = squares[1] = 0
        for j in indices[stops[row] : stops[row + 1]]:
            squares[families[j]] += weights[j] ** 2
        squares[0], squares[1] = np.sqrt(2 * squares[0]), np.sqrt(2 * squares[1])
        for place in range(stops[row], stops[row + 1]):
            values[place] = weights[indices[place]] / squares[families[indices[place]]]
