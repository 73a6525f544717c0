"""The `RFOEX` estimator."""

from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.utils.validation import check_is_fitted

from outsift.arrays import Floats
from outsift.config.values import Weighting
from outsift.data.labelled_rows import LabelledRows
from outsift.data.units import group_codes
from outsift.detectors.base import Detector
from outsift.detectors.rfoex.factors import MAX_EXACT_ROWS, Factors, outlier_factors
from outsift.detectors.rfoex.proximity import Kind, Proximities
from outsift.learners.forest import Forest, RandomForest, RegressionForest


class RFOEX(Detector):
    """Scores each labelled row by how badly it fits its own class.

    `proximity` is the share of trees that predict one class for two rows ("vote") or put them in one leaf
    ("leaf"). `weights` are (A, B, C) in A·OF1 + B·OF2 + C·OF3, or text such as "103" or "101-multi", which
    is the product OF1 × OF3.

    After `fit`: `outlier_scores_` (n,), `factors_` (n, 3), `factor_shares_` (n, 3), `forest_`, and
    `estimated_`, which is true beyond `max_exact_rows` rows, where OF2 and OF3 come from a sample.
    """

    forest_: Forest

    def __init__(
        self,
        proximity: Kind = "vote",
        weights: Any = (1, 1, 1),
        n_estimators: int = 100,
        *,
        contamination: float = 0.03,
        max_exact_rows: int = MAX_EXACT_ROWS,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.proximity = proximity
        self.weights = weights
        self.n_estimators = n_estimators
        self.contamination = contamination
        self.max_exact_rows = max_exact_rows
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Score the rows. Those that share a value of `groups` are in or out of a tree's bag together."""
        self.fit_proximities(X, y, groups).fit_factors()
        return self

    def fit_rows(self, rows: LabelledRows) -> Self:
        self.fit_row_proximities(rows).fit_factors()
        return self

    def fit_row_proximities(self, rows: LabelledRows) -> Self:
        """`fit_proximities` for any kind of target."""
        if rows.target.task == "classes":
            return self.fit_proximities(rows.X, rows.labels, rows.groups)
        self._weighting = Weighting.parse(self.weights)
        X, self._labels = self._code_training(rows.X), rows.strata
        settings = {"min_leaf": 5, "random_state": self.random_state, "n_jobs": self.n_jobs}
        if rows.target.task == "numbers":
            ranks = rankdata(rows.labels)
            self.forest_ = RegressionForest(self.n_estimators, **settings).fit(X, ranks, rows.groups)
        else:
            n, shuffled = len(X), np.random.default_rng(0).permuted(X.values, axis=0)
            groups = None if rows.groups is None else np.append(rows.groups, n + np.arange(n))
            both = X.schema.wrap(np.vstack([X.values, shuffled]))
            self.forest_ = RandomForest(self.n_estimators, **settings).fit(
                both, np.arange(2 * n) // n, groups
            )
        self.proximities_ = Proximities.of(self.forest_, X, "leaf")
        return self

    def fit_proximities(self, X: Any, y: Any, groups: Any = None) -> Self:
        """The first half of `fit`: grow the forest, and pass every row down every tree."""
        self._weighting = Weighting.parse(self.weights)
        coded = self._code_training(X)
        self._labels = self._code_labels(y, len(coded))
        forest = RandomForest(self.n_estimators, random_state=self.random_state, n_jobs=self.n_jobs)
        self.forest_ = forest.fit(
            coded, self._labels, None if groups is None else group_codes(groups, len(coded))
        )
        self.proximities_ = Proximities.of(self.forest_, coded, self.proximity)
        return self

    def fit_factors(self) -> Factors:
        """The second half of `fit`: OF1, OF2 and OF3, and the scores."""
        factors = outlier_factors(
            self.proximities_, self._labels, max_exact_rows=self.max_exact_rows, n_jobs=self.n_jobs
        )
        self.factors_, self.estimated_ = factors.values, factors.estimated
        self.factor_shares_, self.outlier_scores_ = factors.shares(), factors.scores(self._weighting)
        return factors

    def proximity_matrix(self, rows: Any = None) -> Floats:
        """The dense (len(rows), n) proximities of the given training rows; for None, all n × n."""
        check_is_fitted(self, "proximities_")
        return self.proximities_.matrix(
            None if rows is None else np.arange(len(self.proximities_))[rows].ravel()
        )
