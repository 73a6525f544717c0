"""What the error model is told of each row. This is all of it that depends on the kind of target."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit, logsumexp
from scipy.stats import rankdata

from outsift.arrays import Array, Floats, Ints
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Scores
from outsift.review.learning.answers import Answers
from outsift.review.learning.refit import Refit

_DETECTORS_SAY = 1.5  # nats, for its own rival
_CERTAIN = 1e-6  # no chance is taken as nearer to 0 or 1
_NATS_PER_RANK = 1.0  # lost each time a row's rank grows e-fold
_LEAST_ODD = 1.0  # the rank at which the odds are even, where the detector picks fewer rows


@dataclass(frozen=True)
class Opinion:
    """Arrays have one entry per labelled row."""

    score: Floats  # the detector's log-odds that the row is wrong
    first_doubt: Floats  # a refitted model's, before any answer
    doubt: Floats  # and after them
    groups: Ints  # rows of one group tend to be wrong together
    confusions: Ints  # and more so, those that would be wrong in the same way
    rival: Array  # the likeliest other value of the target
    rival_share: Floats  # its probability, if the row is wrong


class OnClasses:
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


class OnScores:
    """Nothing is refitted. A number's group is its band, and its confusion whether it looks too high or too low."""

    def __init__(self, rows: LabelledRows, scores: Scores) -> None:
        groups, n = rows.strata, len(rows)
        confusions = groups.max() + 1 + (rows.labels > scores.rival)
        doubts = _log_odds(scores), np.zeros(n), np.zeros(n)
        self._opinion = Opinion(*doubts, groups, confusions, scores.rival, np.ones(n))

    def after(self, answers: Answers) -> Opinion:
        return self._opinion


def _log_odds(scores: Scores) -> Floats:
    """A score without chances counts by its rank, with even odds where the detector draws its line."""
    if scores.has_chances:
        return np.asarray(logit(np.clip(scores.p_wrong, _CERTAIN, 1 - _CERTAIN)))
    n_odd = max(0 if scores.odd is None else int(scores.odd.sum()), _LEAST_ODD)
    return np.asarray(_NATS_PER_RANK * np.log(n_odd / rankdata(-scores.score)))
