"""The `Consensus` estimator."""

from typing import Any, Self

import numpy as np

from outsift.arrays import Ints
from outsift.detectors.base import Detector
from outsift.learners.forest import RandomForest


class Consensus(Detector):
    """Gives each labelled row the probability that its label is wrong."""

    def __init__(
        self, *, contamination: Any = "auto", random_state: Any = None, n_jobs: int | None = None
    ) -> None:
        self.contamination = contamination
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Score the rows. Those that share a value of `groups` never vouch for each other."""
        coded = self._code_training(X)
        labels = self._code_labels(y, len(coded))
        forest = RandomForest(min_leaf=3, random_state=self.random_state, n_jobs=self.n_jobs)
        shares = forest.fit(coded, labels, groups).oob_proba(coded) + 0.01
        rows, n_classes = np.arange(len(labels)), len(self.classes_)
        own = shares[rows, labels]
        shares[rows, labels] = 0
        self.rival_index_ = shares.argmax(axis=1)
        odds = 0.05 * ((shares.max(axis=1) + 1e-9) / own) ** 2
        self.outlier_scores_ = np.log(odds)
        self.p_wrong_ = odds / (1 + odds)
        self.suggested_index_ = np.where(self.p_wrong_ > 0.8, self.rival_index_, -1)
        self.suggested_labels_ = np.array([*self.classes_.tolist(), None], dtype=object)[
            self.suggested_index_
        ]
        self.ambiguous_ = (self.p_wrong_ > 0.45) & (self.p_wrong_ <= 0.5)
        self.member_weights_ = {"forest": 1.0}
        flips = np.zeros((n_classes, n_classes))
        np.add.at(flips, (np.where(self.p_wrong_ > 0.5, self.rival_index_, labels), labels), 1)
        self.flip_matrix_ = flips / np.maximum(flips.sum(axis=1, keepdims=True), 1)
        return self

    def _outliers(self) -> Ints:
        return np.flatnonzero(self.p_wrong_ > 0.5) if self.contamination == "auto" else super()._outliers()
