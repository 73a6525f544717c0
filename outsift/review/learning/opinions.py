"""What the error model is told of each row. This is all of it that depends on the kind of target."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from outsift.arrays import Array, Floats, Ints
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Scores
from outsift.review.learning.answers import Answers
from outsift.review.learning.refit import Refit

_DETECTORS_SAY = 1.5  # nats, for its own rival
_TOP = 0.02  # without a target, the share of the rows whose score is above 0
_FLAGGED = 2.0  # and the least score of a row that stands out or has a suspect cell
_MAX_GROUPS = 30  # each costs a number for every row


@dataclass(frozen=True)
class Opinion:
    """Arrays have one entry per labelled row."""

    score: Floats  # the detector's, in nats
    first_doubt: Floats  # a refitted model's, before any answer
    doubt: Floats  # and after them
    groups: Ints  # rows of one group tend to be wrong together
    confusions: Ints  # and more so, those that would be wrong in the same way
    rival: Array  # the likeliest other value of the target
    rival_share: Floats  # its probability, if the row is wrong


def opinions_on(
    rows: LabelledRows, scores: Scores, cells: pd.DataFrame, coordinates: Floats
) -> Callable[[Answers], Opinion]:
    """With a target, `scores` must be log-odds. Only classes have a model that is refitted to the answers."""
    if rows.target.task == "classes":
        return _OnClasses(rows, scores, coordinates).after
    opinion = _on_numbers(rows, scores) if rows.target.task == "numbers" else _on_whole_rows(scores, cells)
    return lambda _: opinion


class _OnClasses:
    """A row's group is its label, and its confusion the class that a refitted classifier prefers."""

    def __init__(self, rows: LabelledRows, scores: Scores, coordinates: Floats) -> None:
        self._labels, self._scores, self._refit = rows.labels, scores, Refit(coordinates, rows.labels)
        none = np.arange(0)
        self._first_doubt = logsumexp(self._against(Answers(none, none > 0, none)), axis=1)

    def after(self, answers: Answers) -> Opinion:
        against = self._against(answers)
        doubt, confusions = logsumexp(against, axis=1), against.argmax(axis=1)
        against[np.arange(len(against)), self._scores.rival] += _DETECTORS_SAY
        share = np.exp(against.max(axis=1) - logsumexp(against, axis=1))
        doubts = self._scores.score, self._first_doubt, doubt
        return Opinion(*doubts, self._labels, confusions, against.argmax(axis=1), share)

    def _against(self, answers: Answers) -> Floats:
        """(n, K): the log-odds of each other class against the row's label."""
        votes, own = self._refit.votes(answers), (np.arange(len(self._labels)), self._labels)
        votes -= votes[own][:, None]
        votes[own] = -np.inf
        return votes


def _on_numbers(rows: LabelledRows, scores: Scores) -> Opinion:
    """A number's group is its band, and its confusion whether it looks too high or too low."""
    groups = rows.strata
    return _unrefitted(scores.score, groups, groups.max() + 1 + (rows.labels > scores.rival), scores.rival)


def _on_whole_rows(scores: Scores, cells: pd.DataFrame) -> Opinion:
    """A score has no scale that holds from table to table, so it counts by the logarithm of its rank.

    Rows whose worst cell is in one column are a group, and those where it is of one kind share a confusion.
    """
    n, worst = len(scores.score), cells.drop_duplicates("row")
    ranks = pd.Series(scores.score).rank(ascending=False).to_numpy()
    score, rows = np.log(_TOP * n / ranks), worst["row"].to_numpy(np.int64)
    flagged = np.isin(np.arange(n), rows) | (scores.odd is not None and scores.odd)
    score[flagged] = np.logaddexp(score[flagged], _FLAGGED)
    groups, kinds = np.zeros((2, n), dtype=np.int64)
    groups[rows] = 1 + pd.factorize(worst["column"])[0] % _MAX_GROUPS
    kinds[rows] = 1 + pd.factorize(worst["kind"])[0]
    return _unrefitted(score, groups, groups.max() + 1 + kinds, scores.rival)


def _unrefitted(score: Floats, groups: Ints, confusions: Ints, rival: Array) -> Opinion:
    no_doubt = np.zeros(len(score))
    return Opinion(score, no_doubt, no_doubt, groups, confusions, rival, np.ones(len(score)))
