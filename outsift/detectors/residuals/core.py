"""The consensus for numbers, as a detector."""

from dataclasses import replace
from typing import Any, Self

from outsift.blas import serial_blas
from outsift.data.core import seed_from
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Detector, Scores
from outsift.detectors.residuals.views import Views


class NumberConsensusCore(Detector):
    """The algorithm of `NumberConsensus`, which describes the fitted attributes."""

    def __init__(self, *, random_state: Any = None, n_jobs: int | None = None) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs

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
