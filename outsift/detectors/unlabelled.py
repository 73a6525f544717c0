"""What LOF and Isolation Forest share: they need no labels, but can run inside each class."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.dense import DenseEncoder, Scaling
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Scores
from outsift.detectors.estimator import DetectorEstimator
from outsift.errors import InputError
from outsift.naming import setting


class UnlabelledDetector(DetectorEstimator):
    """With `per_class`, each row is compared only with the rows of its own class."""

    per_class: bool

    def uses_labels(self) -> bool:
        return self.per_class

    def fit_rows(self, rows: LabelledRows) -> Self:
        if rows.target.task == "classes":
            return self.fit(rows.X, rows.labels)
        if self.per_class:
            has = "its target is a number" if rows.target.task == "numbers" else "it has no target"
            raise InputError(
                f"{setting('per_class')} compares each row with its own class, but this table has no classes: "
                f"{has}. Leave that setting out."
            )
        self.fit(rows.X)
        self._target = rows.target
        return self

    def score_rows(self, new: LabelledRows) -> Scores:
        """With `per_class`, a row of no known class is scored in the class that it fits best, which is its `rival`."""
        points = self.encoder_.transform(self._code(new.X))
        if not self.per_class:
            return Scores.ranking_only(
                self._score_in(0, points) if len(new) else np.zeros(0), new.target.blank
            )
        score, best = np.full(len(new), np.inf), np.full(len(new), -1)
        strangers = ~np.isin(new.labels, self.classes_)
        for part, label in enumerate(self.classes_):
            if len(rows := np.flatnonzero(strangers | (new.labels == label))):
                own = self._score_in(part, points[rows])
                best[rows[own < score[rows]]] = label
                score[rows] = np.minimum(score[rows], own)
        return replace(Scores.ranking_only(score), rival=np.where(strangers, best, -1))

    def _score_in(self, part: int, points: Floats) -> Floats:
        """Score one or more new points against one of the sets of rows that `_split` gave."""
        raise NotImplementedError

    def _split(self, X: Any, y: Any, scaling: Scaling) -> tuple[Floats, list[Ints]]:
        """The rows as plain numbers, and the sets of rows to score apart."""
        coded = self._code_training(X)
        self.encoder_ = DenseEncoder.fit(coded, scaling)
        labels = self._code_labels(y, len(coded)) if self.per_class else np.zeros(len(coded), dtype=int)
        return self.encoder_.transform(coded), [
            np.flatnonzero(labels == label) for label in np.unique(labels)
        ]
