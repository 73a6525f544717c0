"""The kernel members: Gaussian-process regression on the labels, with each unit left out in closed form."""

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.detectors.consensus.features import Embedding
from outsift.threads import in_threads

_DIRECT_ROWS = 48  # below this, halving a matrix again costs more in calls than it saves


def kernel_scores(
    embedding: Embedding, labels: Ints, units: Ints, sharpness: float, ridge: float, n_jobs: int | None
) -> Floats:
    """(n, K) leave-out predictions of the class indicators, each divided by its standard deviation.

    The cost is cubic, so a large table is cut into regions of nearby rows, and each region is solved alone.
    """
    n = len(labels)
    prior = (np.bincount(labels) / n).astype(np.float32)
    scores = np.empty((n, len(prior)), dtype=np.float32)

    def solve(rows: Ints) -> None:
        targets = (labels[rows, None] == np.arange(len(prior))) - prior
        points = embedding.points(rows)
        points -= points.mean(axis=0)
        covariance = matern(points, points, sharpness / spread(points))
        np.fill_diagonal(covariance, 1 + ridge)
        predicted, variance = leave_out(covariance, targets, units[rows])
        scores[rows] = (predicted + prior) / np.sqrt(np.maximum(variance - ridge, 0) + 0.03)[:, None]

    region_rows = int(np.interp(n, [1500, 6000, 15_000], [1500, 700, 400]))
    in_threads(solve, _regions(embedding, np.arange(n), region_rows), n_jobs)
    return scores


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


def _regions(embedding: Embedding, rows: Ints, most: int) -> list[Ints]:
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
    return _regions(embedding, np.sort(low), most) + _regions(embedding, np.sort(high), most)
