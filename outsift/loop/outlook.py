"""What the answers so far say of the other rows: in which order to read them, and how many are wrong."""

from collections.abc import Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from outsift.arrays import Array, Floats, Ints
from outsift.config.clean import DetectOptions
from outsift.detectors.base import ranking
from outsift.findings.reference import make_detector
from outsift.pipeline import Outcome
from outsift.review.decisions import RowDecisions, mended_rows
from outsift.review.labels import rounded_like
from outsift.review.learning.answers import Answers, with_odd_features
from outsift.review.learning.learner import Learner
from outsift.review.learning.teaching import chances, open_conflicts

BATCH = 20

_TAILS = (0.05, 0.95)
# Rows from the top say little about the rest. So every second of the first answers is on a row drawn by lot, and
# after them one in two batches.
_SURVEY = 60
_LEAN = 1.2  # a row is drawn in proportion to this power of its chance of being wrong
_PLANNED = 2000  # places in the queue that may hold such a row
# A row that is flagged for anything but its label ranks at least as one with this chance.
_FLAG_WORTH = logit(0.2)
_ONE_OF_A_SLICE = 10  # a slice can be large, and the answers on one row in so many decide about the others


@dataclass(frozen=True)
class Remaining:
    """Wrong labels or values among the undecided rows, or without a target faulty rows, with a 90 % interval."""

    estimate: float
    low: float
    high: float
    next_20: float  # how many of them the next 20 rows should yield


@dataclass(frozen=True)
class Outlook:
    """Arrays are by position in the input."""

    decisions: RowDecisions
    closed: frozenset[int]  # the rows that are decided or mended
    order: Ints  # of all rows, with the closed ones last
    p_wrong: Floats  # as a run with these decisions reports it; NaN for a row without a label
    # What each row adds to the estimate, whose model allows for errors that the detector misses.
    expected: Floats
    rival: Array  # the likeliest other value of the target
    usual: Floats | None  # (n, 2), for numbers
    counts: Floats  # the estimate, and the ends of its interval

    def remaining(self, closed: Set[int], coming: list[int]) -> Remaining:
        """Rows that have been decided since take their chances with them, until their answers are learnt."""
        since = list(closed - self.closed)
        estimate, low, high = np.maximum(self.counts - np.nansum(self.expected[since]), 0).tolist()
        return Remaining(estimate, low, high, min(float(np.nansum(self.expected[coming])), estimate))


class Forecaster:
    """An outlook follows from the table, the seed and the decisions alone, so a restart changes nothing in it."""

    def __init__(self, outcome: Outcome) -> None:
        first, self._seed, self._flags = outcome.fitted.reference, outcome.config.seed, outcome.flags
        self._dataset, self._rows, cells = outcome.given.dataset, first.rows, outcome.flags.cells
        self._odd = with_odd_features(self._dataset, cells)
        scores, patterns, kind = first.scores, outcome.fitted.patterns, self._dataset.kind
        in_patterns = [*patterns.misspelt, *list(patterns.sliced)[::_ONE_OF_A_SLICE]]
        flagged = [*cells["row"], *first.rows.positions[first.removed], *in_patterns]
        self._flagged = flagged if self._dataset.target else []  # without one, the model knows of every flag
        if self._dataset.target and not scores.has_chances:
            default = make_detector(DetectOptions.checked(seed=self._seed), kind.task)
            scores = default.fit_rows(first.rows).own_scores()
        self._first, self._scores = first, scores
        self._learner = Learner(first.rows, scores, self._seed, cells)
        self._numbers = self._usual = None
        if scores.usual is not None:
            likeliest = np.where(np.isnan(scores.suggested), scores.rival, scores.suggested)
            self._numbers, self._usual = (
                self._spread(rounded_like(own, self._dataset.labels), np.nan)
                for own in (likeliest, scores.usual)
            )

    def closed(self, decisions: RowDecisions) -> dict[int, str]:
        """What each row that needs no more asking amounts to. One that had to be mended was as bad as a removed one."""
        changed = {row for (row, _), edit in decisions.edits.items() if edit.is_change}
        mended = mended_rows(self._flags, decisions, self._dataset.target)
        closed = {**{row: "remove" if row in changed else "keep" for row in mended}, **decisions.actions}
        return closed if self._dataset.target else closed | dict.fromkeys(changed & closed.keys(), "remove")

    def outlook(self, decisions: RowDecisions) -> Outlook:
        positions, closed = self._rows.positions, self.closed(decisions)
        is_open = ~np.isin(np.arange(len(self._dataset.labels)), list(closed))
        judged = decisions if self._dataset.target else replace(decisions, actions=closed)
        answers = Answers.of(judged, self._rows, self._odd)
        belief = self._learner.belief(answers, np.flatnonzero(is_open[positions]))
        worth, expected = self._spread(belief.log_odds, -np.inf), self._spread(belief.p_wrong, np.nan)
        reported = chances(self._scores, belief, answers) if self._scores.has_chances else belief.p_wrong
        p_wrong = self._spread(reported, np.nan)
        rival = (
            self._spread(belief.rival, self._dataset.kind.blank) if self._numbers is None else self._numbers
        )
        p_wrong[positions[answers.places]] = expected[positions[answers.places]] = answers.wrong
        flagged = [*self._flagged, *open_conflicts(self._dataset, self._first, decisions).reasons]
        worth[flagged] = np.maximum(worth[flagged], _FLAG_WORTH)
        best = ranking(worth)
        queue = _with_draws(best[is_open[best]], worth, len(answers), self._seed)
        counts = np.quantile(belief.totals, [0.5, *_TAILS])
        if not (answers.wrong.any() or self._first.scores.shows_errors):
            counts[1] = 0  # the model leaves out that a table may have no wrong label at all
        order = np.concatenate([queue, np.flatnonzero(~is_open)])
        return Outlook(decisions, frozenset(closed), order, p_wrong, expected, rival, self._usual, counts)

    def _spread(self, values: Array, blank: Any) -> Array:
        """From the labelled rows to all rows."""
        everywhere = np.full((len(self._dataset.labels), *values.shape[1:]), blank, dtype=values.dtype)
        everywhere[self._rows.positions] = values
        return everywhere


def _with_draws(best: Ints, log_odds: Floats, n_answers: int, seed: int) -> Ints:
    """`best`, with some places given to rows that are drawn by lot, with a lean to the top."""
    waits = np.random.default_rng([seed, n_answers // BATCH]).exponential(size=len(log_odds))
    drawn = best[ranking(expit(log_odds[best]) ** _LEAN / waits[best])]  # Efraimidis and Spirakis 2006
    from_top, by_lot, head = (
        iter(best[:_PLANNED].tolist()),
        iter(drawn[:_PLANNED].tolist()),
        dict[int, None](),
    )
    for turn in range(n_answers + 1, n_answers + 1 + min(len(best), _PLANNED)):
        source = from_top if turn % (2 if turn <= _SURVEY else 2 * BATCH) else by_lot
        head[next(row for row in source if row not in head)] = None
    return np.concatenate([np.fromiter(head, np.int64), best[~np.isin(best, list(head))]])
