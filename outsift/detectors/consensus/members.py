"""The members of the consensus. Each scores every class for every row, without the labels of that row's unit."""

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.consensus.additive import bayes_scores, landmark_scores, linear_scores
from outsift.detectors.consensus.blindness import blindness
from outsift.detectors.consensus.boosting import boosted_scores
from outsift.detectors.consensus.features import Features
from outsift.detectors.consensus.holdout import Holdout
from outsift.detectors.consensus.kernel_ridge import kernel_scores
from outsift.detectors.consensus.leaf_votes import proximity_votes

_MAX_BOOSTED_CLASSES = 50
_MIN_LANDMARK_ROWS = 2400
_MAX_KERNEL_ROWS = 20_000
_MAX_WHITENED_ROWS = 10_000


def member_scores(
    X: FeatureMatrix, labels: Ints, holdout: Holdout, seed: int, n_jobs: int | None
) -> tuple[dict[str, Floats], Floats]:
    """Each member's (n, K) float32 scores, on a scale of its own on which higher means likelier; and `blindness`."""
    n, d = X.shape
    scores = {}
    scores["proximity"], scores["forest"] = proximity_votes(X, labels, holdout.units, seed, n_jobs)
    features = Features.of(X)
    gains: Floats = np.ones(d)
    if labels.max() < _MAX_BOOSTED_CLASSES:
        scores["boosting"], gains = boosted_scores(features, labels, holdout.folds, seed, n_jobs)
    ranks = features.by_rank()
    relevant = ranks.weighted(_relevance(gains, holdout.weights.sum()))
    scores["linear"] = linear_scores(ranks, labels, holdout.folds, seed, n_jobs)
    scores["naive_bayes"] = bayes_scores(X, features, labels, holdout.folds)
    if n >= _MIN_LANDMARK_ROWS:
        scores["landmarks"] = landmark_scores(relevant, labels, holdout.folds, seed, n_jobs)
    if n <= _MAX_KERNEL_ROWS:
        scores["kernel"] = kernel_scores(relevant, labels, holdout.units, 2.0, 0.4, n_jobs)
    if n <= _MAX_WHITENED_ROWS:
        whitened = features.by_value().whitened(0.35)
        scores["whitened_kernel"] = kernel_scores(whitened, labels, holdout.units, 1.5, 0.3, n_jobs)
    return scores, blindness(X, labels, gains)


def _relevance(gains: Floats, n: float) -> Floats:
    """How far to stretch each feature.

    The gains have seen every label. That is harmless while rows far outnumber features, but on a wide table the
    features that fit by chance would vouch for wrong labels, so there the stretch fades away.
    """
    return np.asarray((gains / (gains.mean() + 1e-12) + 0.01) ** (0.4 * min(1, n / (10 * len(gains)))))
