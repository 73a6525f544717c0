"""Ranking rows by their distance from the ordinary ones, and marking those that stand out."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from outsift.arrays import Array, Floats, Ints
from outsift.blas import serial_blas
from outsift.data.core import seed_from
from outsift.data.encoding import FeatureMatrix
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Detector, Scores
from outsift.detectors.oddness.company import PEERS
from outsift.detectors.oddness.coordinates import Coordinates, width
from outsift.detectors.oddness.ranking import Ranking
from outsift.detectors.oddness.rows import Rows
from outsift.detectors.oddness.standing import Standing
from outsift.errors import InputError
from outsift.threads import blocks, in_threads

STANDS_OUT = 1.0  # a row with a higher score does
_SAMPLE_ROWS, _SAMPLE_CELLS = 20_000, 4_000_000
_BLOCK_ROWS, _BLOCK_CELLS = 8192, 500_000


class OddnessCore(Detector):
    """The algorithm of `Oddness`, which describes the scores."""

    def __init__(self, *, random_state: Any = None, n_jobs: int | None = None) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs

    def uses_labels(self) -> bool:
        return False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Score the rows of `X`. `y` is ignored."""
        coded = self._code_training(X)
        if len(coded) < 2:
            raise InputError(
                "Oddness compares rows with each other, and there is only 1 sample. Give it more rows."
            )
        size = np.clip(_SAMPLE_CELLS // width(coded), PEERS, _SAMPLE_ROWS)
        order = np.random.default_rng(seed_from(self.random_state)).permutation(len(coded))
        sample = Rows.of(coded.take(order[:size]))
        with serial_blas():
            coordinates = Coordinates.fit(sample.X)
            self._ranking = Ranking.fit(sample, coordinates.evened())
            self._standing = Standing.fit(sample, coordinates)
        distance = self._in_blocks(self._ranking.distance, coded)
        self._middling = float(np.median(distance)) or 1.0
        self.outlier_scores_ = self._scores(coded, distance)
        return self

    def own_scores(self) -> Scores:
        return _with_odd(self.outlier_scores_)

    def score_rows(self, new: LabelledRows) -> Scores:
        coded = self._code(new.X)
        return _with_odd(self._scores(coded, self._in_blocks(self._ranking.distance, coded)))

    def cell_scores(self, X: Any) -> Floats:
        """(n, columns) for any rows: each cell's part in making its row odd, from 0. About 1 is enough."""
        coded = self._code(X)
        return self._in_blocks(self._standing.cell_scores, coded)

    def partners(self, X: FeatureMatrix, columns: list[int], count: int) -> Ints:
        """For each of `columns`, the `count` others that say most about it in the rows `X`."""
        step = -(-len(X) * width(X) // _SAMPLE_CELLS)
        return self._standing.coordinates.partners(X.take(slice(None, None, step)), columns, count)

    def _scores(self, X: FeatureMatrix, distance: Floats) -> Floats:
        stands_out = self._in_blocks(self._standing.stands_out, X)
        return np.asarray(distance / (distance + self._middling) + STANDS_OUT * stands_out)

    def _in_blocks(self, measure: Callable[[Rows], Array], X: FeatureMatrix) -> Array:
        parts = blocks(len(X), min(_BLOCK_ROWS, 1 + _BLOCK_CELLS // width(X))) or [slice(0)]
        with serial_blas():
            return np.concatenate(in_threads(lambda some: measure(Rows.of(X.take(some))), parts, self.n_jobs))


def _with_odd(score: Floats) -> Scores:
    return replace(Scores.ranking_only(score), odd=score > STANDS_OUT)
