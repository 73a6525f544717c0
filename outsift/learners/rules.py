"""An ordered list of rules, which is what PART and JRip learn."""

from typing import NamedTuple

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.kernels import kernel
from outsift.learners.base import Learner
from outsift.learners.splits import TINY

EQUAL, AT_MOST, ABOVE, AT_LEAST = 0, 1, 2, 3
_SIGNS = ("=", "<=", ">", ">=")


class RuleList(NamedTuple):
    """Rule r's conditions are `first[r]` up to `first[r + 1]`. The last rule has none."""

    feature: Ints
    operator: Ints
    value: Floats
    gap_share: Floats  # how much of a row with a gap meets the condition
    first: Ints
    counts: Floats  # (rules, classes) training weights
    probabilities: Floats  # (rules, classes)


class RuleLearner(Learner):
    """The first rule that covers a row decides. What it leaves of a row with gaps goes on to the next."""

    rules_: RuleList

    @property
    def n_rules_(self) -> int:
        return len(self.rules_.counts)

    def _probabilities(self, X: FeatureMatrix) -> Floats:
        out = np.zeros((len(X), len(self.classes_)))
        _apply(self.rules_, X.values, out)
        return out

    def _lines(self) -> list[str]:
        rules = self.rules_
        signs = [_SIGNS[operator] for operator in rules.operator]
        conditions = list(map(self._condition, rules.feature, signs, rules.value))
        return [
            (" and ".join(conditions[rules.first[r] : rules.first[r + 1]]) or "otherwise")
            + f": {self._outcome(rules.counts[r], int(rules.probabilities[r].argmax()))}"
            for r in range(self.n_rules_)
        ]


@kernel
def _apply(rules: RuleList, X: Floats, out: Floats) -> None:
    feature, operator, value, gap_share, first, _, probabilities = rules
    for row in range(len(X)):
        left = 1.0
        for rule in range(len(probabilities)):
            part = left
            for i in range(first[rule], first[rule + 1]):
                cell = X[row, feature[i]]
                if cell != cell:
                    part *= gap_share[i]
                elif cell == value[i]:
                    part *= operator[i] != ABOVE
                elif cell < value[i]:
                    part *= operator[i] == AT_MOST
                else:
                    part *= operator[i] >= ABOVE
                if part == 0:
                    break
            if part > 0:
                part = part if left - part > TINY else left
                for c in range(out.shape[1]):
                    out[row, c] += part * probabilities[rule, c]
                left -= part
                if left == 0:
                    break
