"""The members that draw smooth surfaces, where trees draw steps: ridge regression and a Gaussian process."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import solve

from outsift.arrays import Floats, Ints
from outsift.data.columns.probe import at_most
from outsift.data.encoding import FeatureMatrix
from outsift.data.text.ridge import out_of_fold_ridge
from outsift.detectors.consensus.features import Embedding
from outsift.detectors.consensus.holdout import N_FOLDS
from outsift.detectors.consensus.kernel_ridge import Regions, leave_out, matern
from outsift.detectors.consensus.lesson import Member
from outsift.detectors.residuals.lesson import Lesson
from outsift.threads import blocks, in_threads

_ROWS_PER_CALL = 4096
_MAX_ROWS_PER_FOLD = 10_000
_LEAST_TRUST = 1e-3


def linear_member(lesson: Lesson, embedding: Embedding, ridge: float) -> Member:
    """Leaving a fold out is a subtraction of its moments."""
    folds = [np.flatnonzero(lesson.holdout.folds == fold) for fold in range(N_FOLDS)]

    def moments(rows: Ints) -> Floats:
        rows = at_most(rows, _MAX_ROWS_PER_FOLD)
        both = np.column_stack([embedding.points(rows), np.ones(len(rows)), lesson.z[rows]])
        return np.asarray((both.T * lesson.trust[rows]) @ both)

    own = np.array(in_threads(moments, folds, lesson.n_jobs))
    others = (own.sum(axis=0) - own)[:, :-1]
    slopes = np.linalg.solve(others[:, :, :-1] + ridge * np.eye(others.shape[1]), others[:, :, -1:])[:, :, 0]
    held_out = np.empty(len(lesson.z))
    for rows, of_fold in zip(folds, slopes, strict=True):
        held_out[rows] = _on_plane(embedding, of_fold, rows)
    return Member(held_out, partial(_linear_predictions, embedding, slopes.mean(axis=0)))


def _on_plane(embedding: Embedding, slopes: Floats, rows: Ints) -> Floats:
    parts = [embedding.points(rows[some]) @ slopes[:-1] for some in blocks(len(rows), _ROWS_PER_CALL)]
    return np.asarray(np.concatenate([[], *parts]) + slopes[-1])


def _linear_predictions(embedding: Embedding, slopes: Floats, X: FeatureMatrix) -> Floats:
    return _on_plane(embedding.of_rows(X), slopes, np.arange(len(X)))


def wide_member(lesson: Lesson, place: int) -> Member:
    """Ridge regression on all the terms of a text, or all the numbers of an embedding."""
    mean = float(lesson.z.mean())
    held_out, slopes = out_of_fold_ridge(
        lesson.X.vectors[place], (lesson.z - mean)[:, None], lesson.holdout.folds, lesson.n_jobs
    )
    return Member(mean + held_out[:, 0], partial(_wide_predictions, place, slopes[:, 0], mean))


def _wide_predictions(place: int, slopes: Floats, mean: float, X: FeatureMatrix) -> Floats:
    return np.asarray(mean + X.vectors[place] @ slopes)


def kernel_member(lesson: Lesson, embedding: Embedding, sharpness: float, noise: float) -> Member:
    """Each unit is left out in closed form. A doubted row counts as a noisier one."""
    n = len(lesson.z)
    regions = Regions.of(embedding, int(np.interp(n, [1500, 6000], [1500, 400])), sharpness)
    noises = noise / np.maximum(lesson.trust, _LEAST_TRUST)
    process, held_out = _Process(regions, lesson.z, noises), np.empty(n)

    def solve_region(rows: Ints) -> None:
        covariance, targets, mean, _ = process.region(rows)
        held_out[rows] = mean + leave_out(covariance, targets[:, None], lesson.holdout.units[rows])[0][:, 0]

    in_threads(solve_region, regions.rows, lesson.n_jobs)
    return Member(held_out, process.predict)


@dataclass(frozen=True)
class _Process:
    regions: Regions
    z: Floats
    noises: Floats

    def region(self, rows: Ints) -> tuple[Floats, Floats, float, float]:
        """The rows' covariances, their targets less the mean, that mean, and the rate of the kernel."""
        covariance, rate = self.regions.covariance(rows, self.noises[rows])
        mean = float(np.average(self.z[rows], weights=1 / self.noises[rows]))
        return covariance, (self.z[rows] - mean).astype(np.float32), mean, rate

    def predict(self, X: FeatureMatrix) -> Floats:
        predicted = np.empty(len(X))
        for rows, places, new in self.regions.nearest(X):
            covariance, targets, mean, rate = self.region(rows)
            pulls = solve(covariance.astype(np.float64), targets, assume_a="pos", check_finite=False)
            points = self.regions.embedding.points(rows)
            for some in blocks(len(places), _ROWS_PER_CALL):
                predicted[places[some]] = mean + matern(new[some], points, rate) @ pulls
        return predicted
