"""A classifier that is refitted after every answer: kernel ridge, with each row left out in closed form."""

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.review.learning.answers import Answers
from outsift.threads import blocks

# The variance of a label around its class's probability. So an answer counts as about three unchecked labels.
_UNCHECKED, _CHECKED = 0.7, 0.25
_NATS_PER_VOTE = (4.0, 8.0)  # for two classes, where one's gain is the other's loss, and for more
_ROWS_AT_ONCE = 8192


class Refit:
    def __init__(self, coordinates: Floats, labels: Ints) -> None:
        self._points, self._labels = coordinates, labels
        self._shares = (np.bincount(labels) / len(labels)).astype(np.float32)
        self._gram = (coordinates.T @ coordinates).astype(np.float64)

    def votes(self, answers: Answers) -> Floats:
        """(n, K) log-odds for each class, up to a constant. No row's own label or answer has a say in its votes."""
        points, targets, checked = self._points, self._targets(answers), self._points[answers.places]
        weights = np.full(len(points), 1 / _UNCHECKED, dtype=np.float32)
        weights[answers.places] = 1 / _CHECKED
        precision = self._gram / _UNCHECKED + checked.T @ checked * (1 / _CHECKED - 1 / _UNCHECKED)
        inverse = np.linalg.inv(precision + np.eye(len(precision))).astype(np.float32)
        fitted = points @ (inverse @ (points.T @ (weights[:, None] * targets)))
        reach = [
            ((points[some] @ inverse) * points[some]).sum(axis=1)
            for some in blocks(len(points), _ROWS_AT_ONCE)
        ]
        leverage = (weights * np.concatenate(reach))[:, None]
        left_out = (fitted - leverage * targets) / (1 - leverage) + self._shares
        return np.asarray(left_out * _NATS_PER_VOTE[len(self._shares) > 2])

    def _targets(self, answers: Answers) -> Floats:
        """Centred class indicators. A removed row belongs equally to every other class."""
        classes = np.arange(len(self._shares))
        targets = (self._labels[:, None] == classes).astype(np.float32)
        elsewhere = (1 - targets[answers.places]) / (len(classes) - 1)
        truth = answers.truth[:, None]
        targets[answers.places] = np.where(truth < 0, elsewhere, truth == classes)
        return np.asarray(targets - self._shares)
