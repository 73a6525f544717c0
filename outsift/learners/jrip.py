"""JRip: the RIPPER rule learner, at Weka's defaults."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from outsift.arrays import Ints
from outsift.learners.base import check_count
from outsift.learners.ranks import Ranked, new_tally, rank
from outsift.learners.ripper import RuleSet, learn_rules, remove_covered
from outsift.learners.ripper_rule import NO_LIMIT, Problem
from outsift.learners.rules import AT_LEAST, AT_MOST, EQUAL, RuleLearner, RuleList


class JRip(RuleLearner):
    """RIPPER (Cohen 1995): rules for each class from the rarest up, with the commonest as the default.

    Parameters
    ----------
    folds : int
        Each rule is pruned on one of this many parts of the rows, and grown on the others.
    min_covered : int
        A growing rule must keep this many rows of its class.
    n_optimisations : int
        How often each class's rules are reconsidered.
    random_state : int, RandomState or None
        Decides the parts. It is fixed by default, as in Weka.

    Attributes
    ----------
    rules_ : RuleList
    n_rules_ : int
        The closing default rule included.
    """

    def __init__(
        self, folds: int = 3, min_covered: int = 2, n_optimisations: int = 2, random_state: Any = 0
    ) -> None:
        self.folds = folds
        self.min_covered = min_covered
        self.n_optimisations = n_optimisations
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn each class's rules from the rows that the rarer classes' rules leave."""
        check_count("folds", self.folds, 2)
        check_count("min_covered", self.min_covered, 1)
        check_count("n_optimisations", self.n_optimisations, 0)
        coded = self._code_training(X)
        labels = self._code_labels(y, len(coded))
        data, k = rank(coded), len(self.classes_)
        problem, rows = self._problem(data), np.arange(len(coded), dtype=np.uint32)
        *rarer, commonest = np.bincount(labels).argsort(kind="stable").tolist()
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=len(rarer)).tolist()
        rule_sets, counts = [], []
        for label, seed in zip(rarer, seeds, strict=True):
            problem.positive[:] = labels == label
            rule_sets.append(learn_rules(problem, rows, self.n_optimisations, seed))
            counts.append(np.zeros((len(rule_sets[-1].first) - 1, k), np.int64))
            rows = rows[: remove_covered(data.ranks, rule_sets[-1], rows, labels, counts[-1])]
        rule_sets.append(RuleSet(np.empty((0, 3), np.int64), np.zeros(2, np.int64)))
        counts.append(np.bincount(labels[rows], minlength=k)[None])
        self.rules_ = _finished(rule_sets, np.concatenate(counts), commonest, data)
        return self

    def _problem(self, data: Ranked) -> Problem:
        n = data.ranks.shape[1]
        n_possible = np.where(data.n_levels, data.n_levels, 2 * (data.n_ranks - 1)).sum()
        return Problem(
            data,
            np.empty(n, np.uint32),
            int(self.min_covered),
            int(self.folds),
            int(n_possible),
            new_tally(data, 2),
            np.ones(n),
            np.log2(np.arange(1.0, n + 2)),
        )


def _finished(rule_sets: list[RuleSet], counts: Ints, commonest: int, data: Ranked) -> RuleList:
    """One list, with values in place of ranks. A default rule that no row reaches names the commonest class."""
    feature, low, high = np.concatenate([own.conditions for own in rule_sets]).T
    lengths = [own.first[1:] - own.first[:-1] for own in rule_sets]
    votes = counts.astype(np.float64)
    votes[~counts.any(axis=1), commonest] = 1
    return RuleList(
        feature.copy(),
        np.where(data.n_levels[feature], EQUAL, np.where(high == NO_LIMIT, AT_LEAST, AT_MOST)),
        data.values[feature, np.where(high == NO_LIMIT, low, high)],
        np.zeros(len(feature)),
        np.concatenate([[0], *lengths]).cumsum(),
        counts.astype(np.float64),
        votes / votes.sum(axis=1, keepdims=True),
    )
