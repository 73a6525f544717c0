"""The `RFOEX` estimator."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from outsift.arrays import Floats
from outsift.data.numeric_y import task_of
from outsift.detectors.estimator import DetectorEstimator
from outsift.detectors.rfoex.core import RFOEXCore
from outsift.detectors.rfoex.factors import MAX_EXACT_ROWS, Factors
from outsift.detectors.rfoex.proximity import Kind


class RFOEX(DetectorEstimator, RFOEXCore):
    """Scores each row by how badly it fits the rows of its class, those of a like value, or, without `y`, all rows.

    `proximity` is the share of trees that predict one class for two rows ("vote") or put them in one leaf
    ("leaf"); without classes it is always the latter. `weights` are (A, B, C) in A·OF1 + B·OF2 + C·OF3, or text
    such as "103" or "101-multi", which is the product OF1 × OF3. `task` is "classes", "numbers" or "none";
    "auto" takes `y` for numbers only if it has a fraction.

    After `fit`: `outlier_scores_` (n,), `factors_` (n, 3), `factor_shares_` (n, 3), `forest_`, and
    `estimated_`, which is true for classes beyond `max_exact_rows` rows, where OF2 and OF3 come from a sample.
    """

    def __init__(
        self,
        proximity: Kind = "vote",
        weights: Any = (1, 1, 1),
        n_estimators: int = 100,
        *,
        task: str = "auto",
        contamination: float = 0.03,
        max_exact_rows: int = MAX_EXACT_ROWS,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            proximity,
            weights,
            n_estimators,
            max_exact_rows=max_exact_rows,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.task = task
        self.contamination = contamination

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.task in ("classes", "numbers")
        return tags

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Score the rows. Those that share a value of `groups` are in or out of a tree's bag together."""
        self.fit_proximities(X, y, groups).fit_factors()
        return self

    def fit_proximities(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """The first half of `fit`: grow the forest, and pass every row down every tree."""
        return self._grow(X, y, groups, task_of(y, self.task))

    @property
    def factor_shares_(self) -> Floats:
        return Factors(self.factors_).shares()

    def factor_samples(self, X: Any, y: Any = None) -> Floats:
        """(n, 3) OF1, OF2 and OF3 of rows that the fit has not seen."""
        return self._as_in_pipeline().row_factors(self._new_rows(X, y)).values

    def proximity_matrix(self, rows: Any = None) -> Floats:
        """The dense (len(rows), n) proximities of the given training rows; for None, all n × n."""
        check_is_fitted(self, "proximities_")
        return self.proximities_.matrix(
            None if rows is None else np.arange(len(self.proximities_))[rows].ravel()
        )
