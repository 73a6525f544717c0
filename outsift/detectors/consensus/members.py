"""Which members the consensus has, and on which tables."""

from collections.abc import Sequence

import numpy as np

from outsift.arrays import Floats
from outsift.detectors.consensus.additive import bayes_member, landmark_member, linear_member
from outsift.detectors.consensus.boosting import boosted_member
from outsift.detectors.consensus.kernel_ridge import kernel_member
from outsift.detectors.consensus.leaf_votes import MANY_CLASSES, forest_members
from outsift.detectors.consensus.lesson import Lesson, Member, Teacher

_MAX_BOOSTED_CLASSES = 50
_MIN_LANDMARK_ROWS = 2400
_MAX_KERNEL_ROWS = 20_000
_MAX_WHITENED_ROWS = 10_000


def fit_members(lesson: Lesson, extra: Sequence[Teacher] = ()) -> dict[str, Member]:
    """Our own members, and then the caller's."""
    n, members = len(lesson.labels), forest_members(lesson)
    if lesson.labels.max() >= MANY_CLASSES:  # each further member would take rows × classes of memory
        return members | _taught(lesson, extra)
    if lesson.labels.max() < _MAX_BOOSTED_CLASSES:
        members["boosting"], lesson.gains = boosted_member(lesson)
    ranks = lesson.features.by_rank()
    relevant = ranks.weighted(_relevance(lesson))
    members |= {"linear": linear_member(lesson, ranks), "naive_bayes": bayes_member(lesson)}
    if n >= _MIN_LANDMARK_ROWS:
        members["landmarks"] = landmark_member(lesson, relevant)
    if n <= _MAX_KERNEL_ROWS:
        members["kernel"] = kernel_member(lesson, relevant, sharpness=2.0, ridge=0.4)
    if n <= _MAX_WHITENED_ROWS:
        whitened = lesson.features.by_value().whitened(0.35)
        members["whitened_kernel"] = kernel_member(lesson, whitened, sharpness=1.5, ridge=0.3)
    return members | _taught(lesson, extra)


def _taught(lesson: Lesson, teachers: Sequence[Teacher]) -> dict[str, Member]:
    return {name: member for teach in teachers for name, member in teach(lesson).items()}


def _relevance(lesson: Lesson) -> Floats:
    """How far to stretch each feature.

    The gains have seen every label. That is harmless while rows far outnumber features, but on a wide table the
    features that fit by chance would vouch for wrong labels, so there the stretch fades away.
    """
    gains, n = lesson.gains, lesson.holdout.weights.sum()
    return np.asarray((gains / (gains.mean() + 1e-12) + 0.01) ** (0.4 * min(1, n / (10 * len(gains)))))
