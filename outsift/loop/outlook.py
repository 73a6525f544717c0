"""What the answers so far say of the other rows."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression

from outsift.arrays import Floats, Ints
from outsift.pipeline import Outcome
from outsift.review.decisions import RowDecisions


@dataclass(frozen=True)
class Remaining:
    """Wrong labels among the undecided rows, with a 90 % interval."""

    estimate: float
    low: float
    high: float
    next_20: float  # how many of them the next 20 rows should yield


@dataclass(frozen=True)
class Outlook:
    """Arrays are by position in the input."""

    decisions: RowDecisions
    order: Ints
    p_wrong: Floats
    rival: Ints

    def remaining(self, decisions: RowDecisions, coming: list[int]) -> Remaining:
        chances = np.nan_to_num(self.p_wrong)
        total = float(chances.sum() - chances[list(decisions.actions)].sum())
        error = 1.645 * (total + total**2 / (1 + len(decisions.actions))) ** 0.5
        return Remaining(total, max(total - error, 0), total + error, float(chances[coming].sum()))


class Forecaster:
    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome

    def outlook(self, decisions: RowDecisions) -> Outlook:
        reference, n = self._outcome.reference, len(self._outcome.given.dataset.labels)
        place, rival, positions = np.full(n, np.nan), np.full(n, -1), reference.rows.positions
        place[positions] = np.log(rankdata(-reference.scores.score) / len(positions))
        rival[positions] = reference.scores.rival
        seen = [row for row in decisions.actions if not np.isnan(place[row])]
        wrong = [True, False, *(decisions.actions[row] != "keep" for row in seen)]
        curve = LogisticRegression().fit(np.array([-6, 0, *place[seen]])[:, None], wrong)
        p_wrong = np.full(n, np.nan)
        p_wrong[positions] = curve.predict_proba(place[positions, None])[:, 1]
        return Outlook(decisions, np.argsort(place, kind="stable"), p_wrong, rival)
