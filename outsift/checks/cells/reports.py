"""Tables in which several sources report on the same things, and some of them often get it wrong.

A thing's value is then far from exact, so `dependencies` passes it by.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from outsift.arrays import Floats
from outsift.checks.cells.columns import Levels
from outsift.checks.cells.dependencies import MANY_KEYS
from outsift.checks.cells.groups import MIN_GROUP, Votes, pairs_of
from outsift.checks.cells.suspect import Suspect

_MIN_SOURCES = 5
_MAX_DISAGREEMENT = 0.75  # of two reports on one thing
_MIN_VARIETY = 0.9  # how often any two rows differ
_MIN_BY_SOURCE = 0.2  # the share of the variance in agreeing with the other sources that the source explains
_MIN_COLUMNS = 2
_TRUST = 0.5


def find_outvoted(columns: Sequence[Levels], by_key: Floats, by_chance: Floats) -> list[Suspect]:
    """The reports that differ from the commonest one on their thing."""
    reported = (by_key <= _MAX_DISAGREEMENT) & (by_chance >= _MIN_VARIETY)
    for k in np.flatnonzero(reported.sum(axis=1) >= _MIN_COLUMNS).tolist():
        key = columns[k]
        sources = compress(columns, by_key[k] == 1)
        if source := next((own for own in sources if _reports_once(own, key)), None):
            ballots = (Votes.of(key, own) for own in compress(columns, reported[k]))
            uneven = [votes for votes in ballots if _explained_by(source, votes) >= _MIN_BY_SOURCE]
            if len(uneven) >= _MIN_COLUMNS:
                outvoted = (votes.only(~votes.agrees & (votes.most >= MIN_GROUP)) for votes in uneven)
                return [suspect for votes in outvoted for suspect in votes.suspects(_TRUST)]
    return []


def _reports_once(source: Levels, key: Levels) -> bool:
    """Whether many things have several sources each, and none of them twice."""
    if min(int((key.counts >= _MIN_SOURCES).sum()), len(source.codes) / len(source.distinct)) < MANY_KEYS:
        return False
    rows = np.flatnonzero((key.codes >= 0) & (source.codes >= 0))
    return bool(pd.Index(pairs_of(key, source, rows)).is_unique)


def _explained_by(source: Levels, votes: Votes) -> float:
    sources, agrees = source.codes[votes.rows] + 1, votes.agrees
    rates = np.bincount(sources, agrees) / np.maximum(np.bincount(sources), 1)
    return float(rates[sources].var() / agrees.var()) if agrees.var() else 0.0
