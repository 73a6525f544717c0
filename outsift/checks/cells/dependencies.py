"""Breaks in a near-exact dependency between two columns, such as a ZIP code and its city."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from outsift.arrays import Bools, Floats, Ints
from outsift.checks.cells.columns import Levels
from outsift.checks.cells.groups import MIN_GROUP, Votes
from outsift.checks.cells.suspect import Suspect

MANY_KEYS = 15  # with fewer, a close tie between two columns is commonplace, and so are its true exceptions
_MAX_BROKEN, _MAX_BROKEN_IF_FEW = 0.1, 0.005  # the share of rows
_MAX_OF_CHANCE = 0.06  # the rows that break it, for each that lacks the column's commonest value
_MAJORITY = 2  # rows with the group's value, for each with the suspect one
_VARIANT_ROWS, _VARIANT_SHARE = 3, 0.1  # a value that is this common in its group is a second true one
_NEAR, _MAX_NEAR = 0.1, 0.6  # a difference in the share of rows between two numbers; the share of such breaks
_MAX_CHANGED = 0.5  # of a typo's characters
_KEYS_TRIED = 3
_SAMPLING_SLACK, _LOOSELY_OF_CHANCE = 0.02, 0.75  # for the first look, which is at a sample


def find_breaks(
    columns: Sequence[Levels], by_key: Floats, by_chance: Floats
) -> tuple[list[Suspect], dict[str, Bools]]:
    """The cells that break a dependency and that no other one bears out; and by column, the rows borne out."""
    allowed = np.array(
        [_allowed(int((own.counts >= MIN_GROUP).sum())) if own.may_be_key else -1 for own in columns]
    )
    # A broken row differs from both its neighbours, hence the 2.
    likely = (by_key <= 2 * allowed[:, None] + _SAMPLING_SLACK) & (by_key < _LOOSELY_OF_CHANCE * by_chance)
    breaks = []
    borne_out: dict[str, Bools] = {}
    for j, column in enumerate(columns):
        keys = np.flatnonzero(likely[:, j])
        best = keys[np.argsort(by_key[keys, j], kind="stable")][:_KEYS_TRIED]
        for votes in filter(_holds, (Votes.of(columns[k], column) for k in best)):
            confirmed = borne_out.setdefault(column.name, np.zeros(len(column.codes), bool))
            confirmed[votes.rows[(votes.own > 1) & (2 * votes.own > votes.size)]] = True
            outvoted = (votes.most >= _MAJORITY * votes.own) & (2 * votes.most > votes.size)
            variant = (votes.own >= _VARIANT_ROWS) & (votes.own > _VARIANT_SHARE * votes.size)
            breaks.append(votes.only(outvoted & ~variant))
    return _blamed(breaks, borne_out), borne_out


def _blamed(breaks: Sequence[Votes], borne_out: Mapping[str, Bools]) -> list[Suspect]:
    """A wrong key puts its row in the wrong group, where it seems to break every column that depends on the key."""
    as_key = Counter((votes.key.name, row) for votes in breaks for row in votes.rows.tolist())
    doubted = {(votes.column.name, row) for votes in breaks for row in votes.rows.tolist()}
    found: list[Suspect] = []
    for votes in breaks:
        key, name = votes.key.name, votes.column.name
        key_is_worse = [
            (key, row) in doubted and as_key[key, row] > as_key[name, row] for row in votes.rows.tolist()
        ]
        found += votes.only(~np.array(key_is_worse, bool) & ~borne_out[name][votes.rows]).suspects(trust=1)
    return found


def _allowed(n_keys: int) -> float:
    return _MAX_BROKEN if n_keys >= MANY_KEYS else _MAX_BROKEN_IF_FEW


def _holds(votes: Votes) -> bool:
    """Whether the key nearly always gives the value, and does so far better than a guess."""
    judged = votes.size >= MIN_GROUP
    broken = judged & (2 * votes.own <= votes.size)
    n_keys = round(float((1 / votes.size[judged]).sum()))
    if n_keys < 2 or broken.sum() > _allowed(n_keys) * judged.sum() or _merely_varies(votes):
        return False
    # Typos say nothing on whether the key chooses among the true values, and may outnumber the rarer of those.
    judged[broken] = ~_are_typos(votes.only(broken), true_codes=votes.column.codes[votes.leader[judged]])
    counts = np.bincount(votes.column.codes[votes.rows[judged]])
    return bool(np.count_nonzero(broken & judged) < _MAX_OF_CHANCE * (counts.sum() - counts.max()))


def _are_typos(votes: Votes, true_codes: Ints) -> Bools:
    """Whether each row's text is much like its leader's, and is not one that some group has for its value."""
    column = votes.column
    own, meant = column.codes[votes.rows], column.codes[votes.leader]
    if column.is_measure or not len(own):
        return np.zeros(len(own), bool)
    texts = (column.texts.take(codes).to_pylist() for codes in (own, meant))
    are_alike = cpdist(*texts, scorer=OSA.normalized_distance) <= _MAX_CHANGED
    return np.asarray(are_alike & ~np.isin(own, true_codes))


def _merely_varies(votes: Votes) -> bool:
    """Whether the numbers that differ from their group's are mostly close to it, as rounding or a trend makes them."""
    column, differs = votes.column, ~votes.agrees
    if not column.is_measure or np.count_nonzero(differs) < MIN_GROUP:
        return False
    order = column.distinct.argsort()
    below = np.empty(len(order))
    below[order] = (np.cumsum(column.counts[order]) - column.counts[order]) / column.counts.sum()
    own, meant = column.codes[votes.rows[differs]], column.codes[votes.leader[differs]]
    lower = np.where(below[own] < below[meant], own, meant)
    between = np.abs(below[own] - below[meant]) - column.counts[lower] / column.counts.sum()
    return bool(np.mean(between < _NEAR) > _MAX_NEAR)
