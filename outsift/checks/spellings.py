"""Rare labels that are a large class's name with a slip of the finger."""

import re
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from outsift.checks.votes import Poll
from outsift.data.labelled_rows import LabelledRows
from outsift.data.prepared import PreparedTable
from outsift.learners.forest_core import RandomForestCore

_RARER = 10  # times as many rows has the class than a misspelling of it
_MAX_CHANGED = 0.3  # of the letters
MIN_WORD = 4  # a shorter word that differs, as in "grade A" and "grade F", is another name and no slip


@dataclass(frozen=True)
class Misspelling:
    place: int  # among the labelled rows
    meant: int  # the class
    votes: float  # the share of the forest's votes, over the rows of this spelling, that go to that class
    reason: str


def find_misspellings(
    table: PreparedTable, rows: LabelledRows, forest: RandomForestCore
) -> list[Misspelling]:
    """The rows of a rare label that is spelt like one large class only, if the features put them in that class."""
    sizes, names = np.bincount(rows.labels), [str(name).casefold() for name in table.classes]
    rare = np.flatnonzero(_RARER * sizes <= sizes.max())
    near = cdist([names[k] for k in rare], names, scorer=OSA.normalized_distance) <= _MAX_CHANGED
    single = np.array([without_repeats(name) for name in names])
    near |= (single[rare, None] == single) & (np.char.str_len(single) >= MIN_WORD)
    near &= sizes >= _RARER * sizes[rare, None]
    found = []
    for label, candidates in zip(rare, near, strict=True):
        if candidates.sum() != 1 or not is_slip(names[label], names[meant := int(candidates.argmax())]):
            continue
        places = np.flatnonzero(rows.labels == label)
        votes = Poll.of(forest, rows.X, places).shares().mean(axis=0)
        if votes.argmax() == meant:
            reason = (
                f"The label '{table.classes[label]}' is on {sizes[label]:,} of the rows, and looks like a misspelling "
                f"of '{table.classes[meant]}', which is on {sizes[meant]:,}."
            )
            found += [Misspelling(int(place), meant, float(votes[meant]), reason) for place in places]
    return found


def without_repeats(text: str) -> str:
    """`gaalaa` is gala: a key that sticks is one slip, however often it does."""
    return re.sub(r"([^\W\d_])\1+", r"\1", text)


def is_slip(written: str, meant: str) -> bool:
    """Whether they have the same digits, and differ in more than a word as short as a code."""
    differing = set(re.findall(r"[^\W_]+", written)) ^ set(re.findall(r"[^\W_]+", meant))
    return re.findall(r"\d+", written) == re.findall(r"\d+", meant) and (
        max(map(len, differing), default=0) >= MIN_WORD
    )
