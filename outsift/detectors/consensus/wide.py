"""The members that learn from all of a text or an embedding, and not from its main components alone."""

from collections.abc import Callable
from functools import partial

import numpy as np

from outsift.arrays import Floats
from outsift.data.encoding import FeatureMatrix
from outsift.data.text.ridge import out_of_fold_ridge
from outsift.detectors.consensus.holdout import N_FOLDS
from outsift.detectors.consensus.lesson import Lesson, Member

_LARGE = 10_000  # rows, from which fewer folds are enough
_FEW_FOLDS = 5
_FLOOR = 0.3  # of an even share


def wide_members(lesson: Lesson) -> dict[str, Member]:
    """For each such column, ridge regression on the class indicators.

    Its shares join the pool as they are, which tells the likely classes apart, and as logs, which does so for the rest.
    """
    X, labels, members = lesson.X, lesson.labels, {}
    folds = lesson.holdout.folds % (N_FOLDS if len(labels) <= _LARGE else _FEW_FOLDS)
    prior = (np.bincount(labels) / len(labels)).astype(np.float32)
    for place, vectors in enumerate(X.vectors):
        indicators = (labels[:, None] == np.arange(len(prior))) - prior
        held_out, slopes = out_of_fold_ridge(vectors, indicators, folds, lesson.n_jobs)
        shares = partial(_shares, place, slopes, prior)
        members[f"vectors_{place + 1}"] = Member(held_out + prior, shares)
        members[f"vectors_{place + 1}_log"] = Member(_logs(held_out + prior), partial(_new_logs, shares))
    return members


def _shares(place: int, slopes: Floats, prior: Floats, X: FeatureMatrix) -> Floats:
    return np.asarray(X.vectors[place] @ slopes + prior)


def _logs(shares: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(shares, 0) + _FLOOR / shares.shape[1]))


def _new_logs(shares: Callable[[FeatureMatrix], Floats], X: FeatureMatrix) -> Floats:
    return _logs(shares(X))
