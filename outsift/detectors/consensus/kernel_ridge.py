"""The kernel members: Gaussian-process regression on the labels, with each unit left out in closed form."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.consensus.features import Embedding
from outsift.detectors.consensus.lesson import Lesson, Member
from outsift.threads import in_threads

_DIRECT_ROWS = 48  # below this, halving a matrix again costs more in calls than it saves


def kernel_member(lesson: Lesson, embedding: Embedding, sharpness: float, ridge: float) -> Member:
    """Predictions of the class indicators, each divided by its standard deviation.

    The cost is cubic, so a large table is cut into regions of nearby rows, and each region is solved alone.
    """
    n = len(lesson.labels)
    region_rows = int(np.interp(n, [1500, 6000, 15_000], [1500, 700, 400]))
    process = _Process(Regions.of(embedding, region_rows, sharpness), lesson.labels, ridge)
    scores = np.empty((n, lesson.labels.max() + 1), dtype=np.float32)

    def solve(rows: Ints) -> None:
        covariance, targets, _ = process.region(rows)
        scores[rows] = process.scores(*leave_out(covariance, targets, lesson.holdout.units[rows]))

    in_threads(solve, process.regions.rows, lesson.n_jobs)
    return Member(scores, process.predict)


@dataclass(frozen=True)
class Regions:
    """Sets of nearby rows. It keeps the rows and not their covariances, which are far larger and quick to work out."""

    embedding: Embedding
    rows: list[Ints]
    sharpness: float

    @classmethod
    def of(cls, embedding: Embedding, most: int, sharpness: float) -> "Regions":
        return cls(embedding, _cut(embedding, np.arange(len(embedding.binned)), most), sharpness)

    def covariance(self, rows: Ints, noise: Floats | float) -> tuple[Floats, float]:
        """Of one region's rows, and the rate of the kernel there."""
        points = self.embedding.points(rows)
        points -= points.mean(axis=0)
        covariance = matern(points, points, rate := self.sharpness / spread(points))
        np.fill_diagonal(covariance, 1 + noise)
        return covariance, rate

    def nearest(self, X: FeatureMatrix) -> Iterator[tuple[Ints, Ints, Floats]]:
        """A region's rows, with the places and the points of the new rows whose nearest centre is that region's."""
        new = self.embedding.of_rows(X).points(slice(None))
        nearest = cdist(new, [self.embedding.points(rows).mean(axis=0) for rows in self.rows]).argmin(axis=1)
        for region in np.unique(nearest):
            places = np.flatnonzero(nearest == region)
            yield self.rows[region], places, new[places]


@dataclass(frozen=True)
class _Process:
    regions: Regions
    labels: Ints
    ridge: float

    def region(self, rows: Ints) -> tuple[Floats, Floats, float]:
        """The rows' covariances, their centred class indicators, and the rate of the kernel."""
        covariance, rate = self.regions.covariance(rows, self.ridge)
        return covariance, (self.labels[rows, None] == np.arange(len(self._prior))) - self._prior, rate

    def scores(self, predicted: Floats, variance: Floats) -> Floats:
        return np.asarray(
            (predicted + self._prior) / np.sqrt(np.maximum(variance - self.ridge, 0) + 0.03)[:, None]
        )

    def predict(self, X: FeatureMatrix) -> Floats:
        scores = np.empty((len(X), len(self._prior)))
        for rows, places, new in self.regions.nearest(X):
            covariance, targets, rate = self.region(rows)
            root = _inverse_root(covariance)
            links = matern(new, self.regions.embedding.points(rows), rate) @ root
            variance = 1 + self.ridge - np.square(links).sum(axis=1)
            scores[places] = self.scores(links @ (root.T @ targets), variance)
        return scores

    @property
    def _prior(self) -> Floats:
        return (np.bincount(self.labels) / len(self.labels)).astype(np.float32)


def spread(centred: Floats) -> float:
    """The root mean squared distance between two of these points."""
    return float(np.sqrt(2 * np.square(centred).sum() / len(centred))) + 1e-3


def matern(left: Floats, right: Floats, rate: float) -> Floats:
    """The Matérn 3/2 covariances (1 + r)·exp(−r) between two sets of points, for r = rate × distance."""
    left, right = left * rate, right * rate
    r = (-2 * left) @ right.T
    r += np.square(left).sum(axis=1)[:, None]
    r += np.square(right).sum(axis=1)
    np.sqrt(np.abs(r, out=r), out=r)
    covariance = np.negative(r)
    np.exp(covariance, out=covariance)
    r += 1
    covariance *= r
    return np.asarray(covariance)


def leave_out(covariance: Floats, targets: Floats, units: Ints) -> tuple[Floats, Floats]:
    """The (n, K) means and (n,) variances of each row's targets, given those of the other units only.

    With P the inverse covariance, the residuals of a unit u are inv(P[u, u]) · (P · targets)[u].
    """
    root = _inverse_root(covariance)
    pulls = root @ (root.T @ targets)
    predicted, variance = np.empty_like(targets), np.empty(len(targets), dtype=targets.dtype)
    _, codes, sizes = np.unique(units, return_inverse=True, return_counts=True)
    order = np.argsort(codes, kind="stable")
    for size in np.unique(sizes):
        rows = order[sizes[codes[order]] == size].reshape(-1, size)
        own = root[rows]
        conditional = np.linalg.inv(own @ own.transpose(0, 2, 1))
        predicted[rows] = targets[rows] - conditional @ pulls[rows]
        variance[rows] = conditional.diagonal(axis1=1, axis2=2)
    return predicted, variance


def _inverse_root(matrix: Floats) -> Floats:
    """Overwrite a positive definite matrix with the upper triangular R for which R·Rᵀ is its inverse.

    LAPACK has this, but SciPy calls it holding the GIL and NumPy only in float64. Halving leaves nearly all the
    work to matrix products, which are as fast and have neither fault.
    """
    if len(matrix) <= _DIRECT_ROWS:
        matrix[:] = np.linalg.inv(np.linalg.cholesky(matrix).T)
        return matrix
    half = len(matrix) // 2
    first = _inverse_root(matrix[:half, :half])
    link = first.T @ matrix[:half, half:]
    matrix[half:, half:] -= link.T @ link
    second = _inverse_root(matrix[half:, half:])
    np.negative(first @ link @ second, out=matrix[:half, half:])
    matrix[half:, :half] = 0
    return matrix


def _cut(embedding: Embedding, rows: Ints, most: int) -> list[Ints]:
    """Cut the rows across their widest direction, again and again, into equal parts of at most `most` rows."""
    n_parts = -(-len(rows) // most)
    if n_parts == 1:
        return [rows]
    sample = embedding.points(rows[:: len(rows) // 400])
    sample -= sample.mean(axis=0)
    direction = sample[np.square(sample).sum(axis=1).argmax()]
    for _ in range(6):
        direction = sample.T @ (sample @ direction)
        direction /= np.abs(direction).max() + 1e-30
    along = np.concatenate([embedding.points(some) @ direction for some in np.array_split(rows, n_parts)])
    low, high = np.split(rows[np.argsort(along, kind="stable")], [len(rows) * (n_parts // 2) // n_parts])
    return _cut(embedding, np.sort(low), most) + _cut(embedding, np.sort(high), most)
