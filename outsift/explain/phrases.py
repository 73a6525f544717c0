"""The phrases of texts, and the texts that contain them. A phrase goes by a 64-bit hash of its characters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from outsift.arrays import Array, Ints
from outsift.data.text.cells import UNSPACED
from outsift.data.text.terms import LETTER, SIGN, code_points, kinds_of, mixed
from outsift.kernels import kernel
from outsift.threads import blocks, in_threads

_MOST_WORDS = 2
_MOST_SIGNS = 6  # characters, where a script has no spaces
_MAX_LENGTH = 40
_TEXTS_PER_CALL = 4096
_FILTER_BITS = 20
_STARTS, _IS_WHOLE = 1, 2


class Phrases(NamedTuple):
    """Each entry is one phrase of one text: texts[owners][starts : stops]."""

    owners: Ints
    starts: Ints
    stops: Ints
    hashes: Array


def phrases_of(texts: Sequence[str]) -> Phrases:
    """Every word and pair of words, once for each text. None holds a double quote or a line break."""
    points, ends = code_points(texts)
    kinds = kinds_of(points)
    kinds[(points >= 0x300) & (points <= 0x36F)] = LETTER  # an accent belongs to the word as it is written
    is_unspaced = np.any([(points >= ord(first)) & (points <= ord(last)) for first, last in UNSPACED], axis=0)
    kinds[is_unspaced] = SIGN
    inside = np.append((kinds[1:] == LETTER) & (kinds[:-1] == LETTER), False)
    is_used = ((kinds == LETTER) | (kinds == SIGN)) & (points != ord('"'))
    firsts, lasts = np.flatnonzero(is_used & ~np.roll(inside, 1)), np.flatnonzero(is_used & ~inside)
    breaks = np.cumsum(~is_used & (points != ord(" ")))
    is_word, spans = (kinds == LETTER) | is_unspaced, []
    for more in range(min(_MOST_SIGNS, len(firsts))):
        start, last = firsts[: len(firsts) - more], lasts[more:]
        longest = _MAX_LENGTH if more < _MOST_WORDS else _MOST_SIGNS * is_unspaced[start]
        fits = (last - start < longest) & (breaks[start] == breaks[last])
        fits &= (is_word[start] & is_word[last]) | (more == 0)
        spans.append([start[fits], last[fits] + 1])
    starts, stops = np.concatenate([np.empty((2, 0), np.int64), *spans], axis=1)
    owners, hashes = np.asarray(np.searchsorted(ends, starts)), _hash_spans(points, starts, stops)
    first = ~pd.Index(hashes + owners.astype(np.uint64)).duplicated()
    offsets = np.append(0, ends + 1)[owners]
    return Phrases(owners[first], (starts - offsets)[first], (stops - offsets)[first], hashes[first])


def containing(texts: Sequence[str], phrases: Sequence[str]) -> tuple[Ints, Ints]:
    """The pairs of a text and one of the distinct `phrases` that stands anywhere in it, be it inside a word."""
    if not phrases:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    points, ends = code_points(phrases)
    starts = np.append(0, ends[:-1] + 1)
    wanted = pd.Index(_hash_spans(points, starts, ends))
    beginnings = _hash_spans(points, np.repeat(starts, ends - starts + 1), np.arange(len(points)))
    sieve = np.zeros(1 << _FILTER_BITS, np.uint8)
    sieve[beginnings >> np.uint64(64 - _FILTER_BITS)] = _STARTS
    sieve[wanted.to_numpy() >> np.uint64(64 - _FILTER_BITS)] = _IS_WHOLE

    def search(some: slice) -> Ints:
        own, own_ends = code_points(texts[some])
        places, hashes = _sift(own, sieve)
        found, owners = wanted.get_indexer(hashes), some.start + np.searchsorted(own_ends, places)
        return np.asarray(pd.unique((owners * len(phrases) + found)[found >= 0]))

    pairs = np.concatenate(in_threads(search, blocks(len(texts), _TEXTS_PER_CALL)))
    return pairs // len(phrases), pairs % len(phrases)


@kernel
def _hash_spans(points: Array, starts: Ints, stops: Ints) -> Array:
    hashes = np.ones(len(starts), np.uint64)
    for i in range(len(starts)):
        for point in points[starts[i] : stops[i]]:
            hashes[i] = mixed(hashes[i], np.uint64(point))
    return hashes


@kernel
def _sift(points: Array, sieve: Array) -> tuple[Ints, Array]:
    """Where each stretch starts that the sieve takes for a whole phrase, and its hash. A few are no such phrase."""
    places, hashes, n = np.empty(2 * len(points), np.int64), np.empty(2 * len(points), np.uint64), 0
    for start in range(len(points)):
        if n + _MAX_LENGTH > len(places):
            places = np.concatenate((places, np.empty(len(places) + _MAX_LENGTH, np.int64)))
            hashes = np.concatenate((hashes, np.empty(len(hashes) + _MAX_LENGTH, np.uint64)))
        state = np.uint64(1)
        for point in points[start : start + _MAX_LENGTH]:
            state = mixed(state, np.uint64(point))
            mark = sieve[state >> np.uint64(64 - _FILTER_BITS)]
            if not mark:
                break
            places[n], hashes[n] = start, state
            n += mark == _IS_WHOLE
    return places[:n], hashes[:n]
