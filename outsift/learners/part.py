"""PART: a rule list from partial C4.5 trees, at Weka's defaults."""

from typing import Any, Self

import numpy as np

from outsift.learners.base import C45Learner
from outsift.learners.nodes import ever_more_room
from outsift.learners.partial_trees import CONDITION, Found, find_rules
from outsift.learners.ranks import Ranked
from outsift.learners.rules import ABOVE, AT_MOST, EQUAL, RuleLearner, RuleList


class PART(C45Learner, RuleLearner):
    """A decision list (Frank and Witten 1998): each rule is the heaviest leaf of a partial C4.5 tree.

    `confidence` and `min_leaf` are as in `J48`.

    Attributes
    ----------
    rules_ : RuleList
    n_rules_ : int
        The closing default rule included.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Find a rule, remove what it covers, and repeat."""
        search = self._search(X, y)
        n, k = len(search.labels), len(self.classes_)
        for growth in ever_more_room(n, k, self.confidence):
            found = Found(
                np.empty(len(growth.nodes), CONDITION), np.empty(n + 2, np.int64), np.empty((n + 1, k))
            )
            if n_rules := find_rules(growth, search, found):
                break
        self.rules_ = _finished(found, n_rules, search.data)
        return self


def _finished(found: Found, n_rules: int, data: Ranked) -> RuleList:
    """The rules with values in place of ranks."""
    conditions, counts = found.conditions[: found.first[n_rules]], found.counts[:n_rules].copy()
    feature, cut, branch = conditions["feature"].copy(), conditions["cut"], conditions["branch"]
    return RuleList(
        feature,
        np.where(cut, np.where(branch == 1, AT_MOST, ABOVE), EQUAL),
        data.values[feature, np.where(cut, cut, branch)],
        conditions["share"].copy(),
        found.first[: n_rules + 1].copy(),
        counts,
        counts / counts.sum(axis=1, keepdims=True),
    )
