"""Members that are sums over rows, so that leaving a fold out is a subtraction: ridge regression and naive Bayes."""

from collections.abc import Callable

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.consensus.features import Embedding, Features
from outsift.detectors.consensus.holdout import N_FOLDS
from outsift.detectors.consensus.kernel_ridge import matern, spread
from outsift.threads import blocks, in_threads

_ROWS_PER_CALL = 1024
_MAX_TRAINING_ROWS = 200_000
_LANDMARKS = 256
_BAYES_BINS = 9


def linear_scores(embedding: Embedding, labels: Ints, folds: Ints, seed: int, n_jobs: int | None) -> Floats:
    """(n, K) out-of-fold ridge regression on the class indicators."""
    ridge = 5 + 0.3 * len(embedding.source)
    return ridge_scores(embedding.narrowed().points, labels, folds, ridge, seed, n_jobs)


def landmark_scores(embedding: Embedding, labels: Ints, folds: Ints, seed: int, n_jobs: int | None) -> Floats:
    """(n, K) out-of-fold kernel ridge by Nyström's method: the smooth trend that no single region can see."""
    landmarks = embedding.points(np.random.default_rng(seed).choice(len(labels), _LANDMARKS, replace=False))
    rate = 1.5 / spread(landmarks)
    variances, axes = np.linalg.eigh(matern(landmarks, landmarks, rate).astype(np.float64))
    basis = (axes / np.sqrt(np.abs(variances) + 1e-3)).astype(np.float32)

    def design(rows: Ints) -> Floats:
        return np.asarray(matern(embedding.points(rows), landmarks, rate) @ basis)

    return ridge_scores(design, labels, folds, 0.3, seed, n_jobs)


def ridge_scores(
    design: Callable[[Ints], Floats], labels: Ints, folds: Ints, ridge: float, seed: int, n_jobs: int | None
) -> Floats:
    """Out-of-fold ridge regression of the centred class indicators on `design(rows)`, plus the class shares."""
    n = len(labels)
    prior = (np.bincount(labels) / n).astype(np.float32)
    order = np.random.default_rng(seed).permutation(n) if n > _MAX_TRAINING_ROWS else np.arange(n)

    def moments(fold: int) -> Floats:
        rows = np.sort(order[folds[order] == fold][: _MAX_TRAINING_ROWS // N_FOLDS])
        parts = []
        for some in np.array_split(rows, 1 + len(rows) // _ROWS_PER_CALL):
            points, targets = design(some), (labels[some, None] == np.arange(len(prior))) - prior
            parts.append(np.hstack([points.T @ points, points.T @ targets]))
        return np.asarray(np.sum(parts, axis=0, dtype=np.float64))

    own = np.array(in_threads(moments, range(N_FOLDS), n_jobs))
    others, width = own.sum(axis=0) - own, own.shape[1]
    slopes = np.linalg.solve(others[:, :, :width] + ridge * np.eye(width), others[:, :, width:])
    scores = np.empty((n, len(prior)), dtype=np.float32)

    def predict(fold: int) -> None:
        rows = np.flatnonzero(folds == fold)
        for some in blocks(len(rows), _ROWS_PER_CALL):
            scores[rows[some]] = design(rows[some]) @ slopes[fold].astype(np.float32) + prior

    in_threads(predict, range(N_FOLDS), n_jobs)
    return scores


def bayes_scores(X: FeatureMatrix, features: Features, labels: Ints, folds: Ints) -> Floats:
    """(n, K) out-of-fold naive Bayes log likelihoods. This member alone keeps every level of a feature apart."""
    n, n_classes = len(labels), int(labels.max()) + 1
    smoothing = n_classes * np.bincount(labels) / n
    scores = np.zeros((n, n_classes), dtype=np.float32)
    for j, cells in enumerate(features.coarse(_BAYES_BINS)):
        if features.nominal[j]:
            cells = np.nan_to_num(X.values[:, j] + 1).astype(np.int64)
        n_cells = int(cells.max()) + 1
        places = folds * n_cells + cells
        own = np.bincount(places * n_classes + labels, minlength=N_FOLDS * n_cells * n_classes)
        own = own.reshape(N_FOLDS, n_cells, n_classes)
        others = own.sum(axis=0) - own + smoothing
        logs = np.log(others / others.sum(axis=1, keepdims=True), dtype=np.float32)
        scores += logs.reshape(-1, n_classes).take(places, axis=0)
    return scores
