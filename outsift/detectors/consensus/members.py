"""Which members the consensus has, and on which tables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from outsift.arrays import Floats
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.consensus.additive import bayes_member, landmark_member, linear_member
from outsift.detectors.consensus.boosting import boosted_member
from outsift.detectors.consensus.features import Features
from outsift.detectors.consensus.kernel_ridge import kernel_member
from outsift.detectors.consensus.leaf_votes import MANY_CLASSES, forest_members
from outsift.detectors.consensus.lesson import Lesson, Member, Teacher
from outsift.detectors.consensus.wide import wide_members
from outsift.threads import meanwhile

_MAX_BOOSTED_CLASSES = 50
_MIN_LANDMARK_ROWS = 2400
_MAX_TEXT_FOREST_ROWS = 20_000
_MAX_KERNEL_ROWS = 20_000
_MAX_WHITENED_ROWS = 10_000


def fit_members(lesson: Lesson, extra: Sequence[Teacher] = ()) -> dict[str, Member]:
    """Our own members, and then the caller's."""
    members = {} if lesson.X.schema.only_predictions else _own_members(lesson)
    return members | {name: member for teach in extra for name, member in teach(lesson).items()}


def _own_members(lesson: Lesson) -> dict[str, Member]:
    if lesson.labels.max() >= MANY_CLASSES:  # each further member would take rows × classes of memory
        return forest_members(lesson)
    X, width = lesson.X, lesson.X.shape[1] - lesson.X.schema.origins.count("text")
    if not width:  # of nothing but text, the ridge leaves other models little to add
        forest = {"forest": forest_members(lesson)["forest"]} if len(X) <= _MAX_TEXT_FOREST_ROWS else {}
        return forest | wide_members(lesson)
    with meanwhile(lambda: forest_members(lesson), lesson.n_jobs) as of_forest:
        others = _beside_forest(lesson, width)
        return of_forest() | others


def _beside_forest(lesson: Lesson, width: int) -> dict[str, Member]:
    """The first `width` features are no components of a text."""
    X, members = lesson.X, wide_members(lesson)
    if lesson.labels.max() < _MAX_BOOSTED_CLASSES:
        members["boosting"], lesson.gains = boosted_member(lesson)
    if width == X.shape[1]:
        return members | _smooth_members(lesson)
    narrow = X.first(width)  # a text's components would drown the other columns in every distance
    smooth = _smooth_members(
        replace(lesson, X=narrow, features=Features.of(narrow), gains=lesson.gains[:width])
    )
    return members | {
        name: Member(own.held_out, partial(_of_first, width, own)) for name, own in smooth.items()
    }


def _of_first(width: int, member: Member, X: FeatureMatrix) -> Floats:
    return member.predict(X.first(width))


def _smooth_members(lesson: Lesson) -> dict[str, Member]:
    n = len(lesson.labels)
    ranks = lesson.features.by_rank()
    relevant = ranks.weighted(relevance(lesson.gains, lesson.holdout.weights.sum()))
    members = {"linear": linear_member(lesson, ranks), "naive_bayes": bayes_member(lesson)}
    if n >= _MIN_LANDMARK_ROWS:
        members["landmarks"] = landmark_member(lesson, relevant)
    if n <= _MAX_KERNEL_ROWS:
        members["kernel"] = kernel_member(lesson, relevant, sharpness=2.0, ridge=0.4)
    if n <= _MAX_WHITENED_ROWS:
        whitened = lesson.features.by_value().whitened(0.35)
        members["whitened_kernel"] = kernel_member(lesson, whitened, sharpness=1.5, ridge=0.3)
    return members


def relevance(gains: Floats, n: float) -> Floats:
    """How far to stretch each feature, given `n` independent rows.

    The gains have seen every label. That is harmless while rows far outnumber features, but on a wide table the
    features that fit by chance would vouch for wrong labels, so there the stretch fades away.
    """
    return np.asarray((gains / (gains.mean() + 1e-12) + 0.01) ** (0.4 * min(1, n / (10 * len(gains)))))
