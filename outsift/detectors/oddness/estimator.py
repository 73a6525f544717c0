"""The `Oddness` estimator."""

from typing import Any

import numpy as np

from outsift.arrays import Ints
from outsift.detectors.estimator import DetectorEstimator
from outsift.detectors.oddness.core import STANDS_OUT, OddnessCore


class Oddness(DetectorEstimator, OddnessCore):
    """Scores each row by its distance from the table's ordinary rows, and says which rows stand out. It needs no label.

    Columns may be numbers in any unit, times or categories. A gap is never odd in itself. `fit_predict` gives −1 to
    the rows that stand out, which may be none, or to the top share of all if `contamination` is a number.

    After `fit`, `outlier_scores_` is from 0 to 1, with 0.5 for a middling row, and 1 more where the row stands out.
    """

    def __init__(
        self, *, contamination: Any = "auto", random_state: Any = None, n_jobs: int | None = None
    ) -> None:
        super().__init__(random_state=random_state, n_jobs=n_jobs)
        self.contamination = contamination

    @property
    def offset_(self) -> float:
        return -STANDS_OUT if self.contamination == "auto" else super().offset_

    def _outliers(self) -> Ints:
        if self.contamination == "auto":
            return np.flatnonzero(self.outlier_scores_ > STANDS_OUT)
        return super()._outliers()
