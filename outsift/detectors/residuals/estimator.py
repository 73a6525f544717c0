"""The `NumberConsensus` estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from outsift.arrays import Ints
from outsift.blas import serial_blas
from outsift.data.estimator import seed_from
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Detector, Scores
from outsift.detectors.residuals.views import Views
from outsift.targets import Numbers


class NumberConsensus(Detector):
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
        self.contamination = contamination
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Score the rows. Copies of a row, and rows that share a value of `groups`, never vouch for each other."""
        coded = self._code_training(X)
        return self._fit(
            LabelledRows.build(coded, self._code_numbers(y, len(coded)), groups, target=Numbers())
        )

    def fit_rows(self, rows: LabelledRows) -> Self:
        self._code_training(rows.X)
        return self._fit(replace(rows, labels=self._code_numbers(rows.labels, len(rows))))

    def _fit(self, rows: LabelledRows) -> Self:
        with serial_blas():
            self._views, own = Views.fit(rows, seed_from(self.random_state), self.n_jobs)
        self.outlier_scores_, self.p_wrong_, self.ambiguous_ = own.score, own.p_wrong, own.ambiguous
        self.expected_, self.usual_, self.suggested_ = own.rival, own.usual, own.suggested
        self.shows_errors_, self.weak_, self.notes_ = own.shows_errors, own.weak, self._views.notes
        judge = self._views.informed or self._views.whole
        weights = judge.noise.weights
        shares = (weights / (weights.sum() or 1)).tolist()
        self.member_weights_ = dict(zip(judge.forecaster.names, shares, strict=True))
        return self

    def own_scores(self) -> Scores:
        return Scores(
            self.outlier_scores_,
            self.p_wrong_,
            self.suggested_,
            self.expected_,
            self.ambiguous_,
            self.shows_errors_,
            self.weak_,
            self.usual_,
        )

    def score_rows(self, new: LabelledRows) -> Scores:
        with serial_blas():
            return self._views.score(self._code(new.X), new.labels, self.n_jobs)

    def _outliers(self) -> Ints:
        return np.flatnonzero(self.p_wrong_ > 0.5) if self.contamination == "auto" else super()._outliers()
