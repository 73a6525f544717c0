"""Members that are sums over rows, so that leaving a fold out is a subtraction: ridge regression and naive Bayes."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from outsift.arrays import Array, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.consensus.features import Embedding, Features
from outsift.detectors.consensus.holdout import N_FOLDS
from outsift.detectors.consensus.kernel_ridge import matern, spread
from outsift.detectors.consensus.lesson import Lesson, Member
from outsift.threads import blocks, in_threads

_ROWS_PER_CALL = 1024
_MAX_TRAINING_ROWS = 30_000  # over a hundred for each of at most 256 slopes
_LANDMARKS = 256
_BAYES_BINS = 9


Design = Callable[[Embedding, Ints | slice], Floats]  # the regressors of some of an embedding's rows


def linear_member(lesson: Lesson, embedding: Embedding) -> Member:
    """Ridge regression on the class indicators."""
    return _ridge_member(lesson, embedding.narrowed(), Embedding.points, 5 + 0.3 * len(embedding.source))


def landmark_member(lesson: Lesson, embedding: Embedding) -> Member:
    """Kernel ridge by Nyström's method: the smooth trend that no single region can see."""
    rng = np.random.default_rng(lesson.seed)
    landmarks = embedding.points(rng.choice(len(lesson.labels), _LANDMARKS, replace=False))
    rate = 1.5 / spread(landmarks)
    variances, axes = np.linalg.eigh(matern(landmarks, landmarks, rate).astype(np.float64))
    basis = (axes / np.sqrt(np.abs(variances) + 1e-3)).astype(np.float32)
    return _ridge_member(lesson, embedding, partial(_nearness, landmarks, rate), 0.3, basis)


def _nearness(landmarks: Floats, rate: float, embedding: Embedding, rows: Ints | slice) -> Floats:
    return matern(embedding.points(rows), landmarks, rate)


def _ridge_member(
    lesson: Lesson, embedding: Embedding, design: Design, ridge: float, basis: Floats | None = None
) -> Member:
    labels, folds = lesson.labels, lesson.holdout.folds
    scores, slopes = ridge_scores(
        partial(design, embedding), labels, folds, ridge, lesson.seed, lesson.n_jobs, basis
    )
    return Member(
        scores, partial(_ridge_predictions, embedding, design, slopes, np.bincount(labels) / len(labels))
    )


def _ridge_predictions(
    embedding: Embedding, design: Design, slopes: Floats, prior: Floats, X: FeatureMatrix
) -> Floats:
    new = embedding.of_rows(X)
    return np.concatenate([design(new, some) @ slopes + prior for some in blocks(len(X), _ROWS_PER_CALL)])


def ridge_scores(
    design: Callable[[Ints], Floats],
    labels: Ints,
    folds: Ints,
    ridge: float,
    seed: int,
    n_jobs: int | None,
    basis: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Out-of-fold ridge regression of the class indicators on `design(rows)`, and the mean of the folds' slopes.

    With `basis`, the regressors are `design(rows) @ basis`. The slopes take that product in, so no row needs it.
    """
    n = len(labels)
    prior = (np.bincount(labels) / n).astype(np.float32)
    order = np.random.default_rng(seed).permutation(n) if n > _MAX_TRAINING_ROWS else np.arange(n)

    def moments(fold: int) -> Floats:
        rows = np.sort(order[folds[order] == fold][: _MAX_TRAINING_ROWS // N_FOLDS])
        parts = []
        for some in np.array_split(rows, 1 + len(rows) // _ROWS_PER_CALL):
            points, targets = design(some), (labels[some, None] == np.arange(len(prior))) - prior
            points = points if basis is None else points @ basis
            parts.append(np.hstack([points.T @ points, points.T @ targets]))
        return np.asarray(np.sum(parts, axis=0, dtype=np.float64))

    own = np.array(in_threads(moments, range(N_FOLDS), n_jobs))
    others, width = own.sum(axis=0) - own, own.shape[1]
    slopes = np.linalg.solve(others[:, :, :width] + ridge * np.eye(width), others[:, :, width:])
    slopes = (slopes if basis is None else basis @ slopes).astype(np.float32)
    scores = np.empty((n, len(prior)), dtype=np.float32)

    def predict(fold: int) -> None:
        rows = np.flatnonzero(folds == fold)
        for some in blocks(len(rows), _ROWS_PER_CALL):
            scores[rows[some]] = design(rows[some]) @ slopes[fold] + prior

    in_threads(predict, range(N_FOLDS), n_jobs)
    return scores, slopes.mean(axis=0)


def bayes_member(lesson: Lesson) -> Member:
    """Naive Bayes log likelihoods. This member alone keeps every level of a feature apart."""
    labels, n_classes = lesson.labels, int(lesson.labels.max()) + 1
    smoothing = n_classes * np.bincount(labels) / len(labels)
    scores, tables = np.zeros((len(labels), n_classes), dtype=np.float32), []
    for cells in _bayes_cells(lesson.features, lesson.X, lesson.features.coarse(_BAYES_BINS)):
        n_cells = int(cells.max()) + 1
        places = lesson.holdout.folds * n_cells + cells
        own = np.bincount(places * n_classes + labels, minlength=N_FOLDS * n_cells * n_classes)
        own = own.reshape(N_FOLDS, n_cells, n_classes)
        others = own.sum(axis=0) - own + smoothing
        logs = np.log(others / others.sum(axis=1, keepdims=True), dtype=np.float32)
        scores += logs.reshape(-1, n_classes).take(places, axis=0)
        tables.append(np.pad(logs.mean(axis=0), ((0, 1), (0, 0))))  # a cell that no row had says nothing
    return Member(scores, partial(_bayes_predictions, lesson.features, tables))


def _bayes_cells(features: Features, X: FeatureMatrix, binned: Array) -> Iterator[Ints]:
    for j, cells in enumerate(binned):
        yield np.nan_to_num(X.values[:, j] + 1).astype(np.int64) if features.bins.nominal[j] else cells


def _bayes_predictions(features: Features, tables: list[Floats], X: FeatureMatrix) -> Floats:
    columns = _bayes_cells(features, X, features.coarse(_BAYES_BINS, X))
    return np.asarray(
        sum(own.take(cells, axis=0, mode="clip") for own, cells in zip(tables, columns, strict=True))
    )
