"""The `NumberConsensus` estimator."""

from typing import Any, Self

import numpy as np

from outsift.arrays import Ints
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.estimator import DetectorEstimator
from outsift.detectors.residuals.core import NumberConsensusCore
from outsift.targets import Numbers


class NumberConsensus(DetectorEstimator, NumberConsensusCore):
    """Gives each row the probability that its number is wrong.

    Several models predict each value without having seen it, and another how far off they are for rows like it. A
    value is then either right, another row's, wild, or a slip: out by a factor of 10, 100 or 1,000, of the wrong
    sign, a sentinel such as −999, or swapped with another column. The rate of each is fitted to the table.
    `fit_predict` gives −1 to the rows that are more likely wrong than right, or to the top share of them if
    `contamination` is a number.

    After `fit`, with one entry per row:

    - `outlier_scores_`: the log odds that the value is wrong, and `p_wrong_` the probability.
    - `expected_`, and `usual_` (n, 2): the median of the right value, and the range that holds it 19 times in 20.
    - `suggested_`: for a slip the mended value, for another likely error the expected one, and otherwise NaN.

    `member_weights_` maps each model to its share of the pool. `p_wrong_` supposes that values can be wrong at all:
    `shows_errors_` says whether the table itself bears that out, and `weak_` that its columns barely predict them.
    `notes_` are sentences for the user.
    """

    def __init__(
        self, *, contamination: Any = "auto", random_state: Any = None, n_jobs: int | None = None
    ) -> None:
        super().__init__(random_state=random_state, n_jobs=n_jobs)
        self.contamination = contamination

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Score the rows. Copies of a row, and rows that share a value of `groups`, never vouch for each other."""
        coded = self._code_training(X)
        return self._fit(
            LabelledRows.build(coded, self._code_numbers(y, len(coded)), groups, target=Numbers())
        )

    def _outliers(self) -> Ints:
        return np.flatnonzero(self.p_wrong_ > 0.5) if self.contamination == "auto" else super()._outliers()
