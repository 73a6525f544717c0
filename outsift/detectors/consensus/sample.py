"""The rows on which the noise model is fitted, and the common scale of the members' scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from outsift.arrays import Bools, Floats, Ints

MAX_CELLS = 120_000  # rows × classes
_MIN_ROWS_PER_CLASS = 15
_CELLS_IN_MEMORY = 12_000_000  # with so many classes that these rows pass it, fewer stand for them
SMALL_CLASS = 10
_APART = 6.0  # deviations. Cutting one bell curve in two gives 2.7.


@dataclass(frozen=True)
class Scaling:
    """Puts the members on one scale, so that their weights can be compared."""

    centre: Floats  # (M, K, 1)
    spread: Floats  # (M, 1, 1)

    def __call__(self, members: Sequence[Floats], rows: Ints | slice) -> Floats:
        """(M, K, rows) from M arrays (n, K)."""
        return (_gathered(members, rows) - self.centre) / self.spread


@dataclass(frozen=True)
class Sample:
    """Rows sorted by label, with every class among them."""

    scores: Floats  # (M, K, n)
    labels: Ints
    weights: Floats
    apart: Bools  # (K, K): whether empty space lies between two classes' clusters of scores
    least_gap: float = 0.0  # in deviations, between the two closest clusters of classes that are not small

    def per_class(self, values: Floats) -> Floats:
        """Sum the last axis of `values` over the rows of each label."""
        return np.add.reduceat(values, np.searchsorted(self.labels, np.arange(self.scores.shape[1])), axis=-1)


def draw_sample(
    members: Sequence[Floats], labels: Ints, weights: Floats, rng: np.random.Generator
) -> tuple[Sample, Scaling]:
    """Where all classes lie apart, the scores' zero is midway between them; otherwise it is their mean."""
    rows, shares = _drawn_rows(labels, rng)
    scores = _gathered(members, rows)
    centre = (scores @ shares / shares.sum())[:, :, None]
    spread = np.sqrt(np.square(scores - centre).mean(axis=1) @ shares / shares.sum())[:, None, None] + 1e-3
    averaging, gaps = _clusters(((scores - centre) / spread).sum(axis=0).T, labels[rows])
    large = np.bincount(labels) >= SMALL_CLASS
    # A small class forms no cluster to speak of, and must not decide for the others.
    apart = (gaps > _APART) | np.eye(len(gaps), dtype=bool) | ~np.outer(large, large)
    apart &= large.sum() > 1
    if apart.all():
        centre = (scores @ averaging[large].mean(axis=0))[:, :, None]
    between = gaps[np.outer(large, large) & ~np.eye(len(gaps), dtype=bool)]
    least_gap = float(between.min()) if len(between) else 0.0
    sample = Sample((scores - centre) / spread, labels[rows], weights[rows] * shares, apart, least_gap)
    return sample, Scaling(centre, spread)


def _drawn_rows(labels: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Rows by label, as many of each class as there is room for, and weights that restore the class shares."""
    sizes = np.bincount(labels)
    wanted = max(MAX_CELLS // len(sizes) ** 2, _MIN_ROWS_PER_CLASS)
    quota = min(wanted, max(_CELLS_IN_MEMORY // len(sizes) ** 2, 1))
    order = rng.permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    rows = order[np.arange(len(order)) - (sizes.cumsum() - sizes)[labels[order]] < quota]
    stands_for = np.maximum(sizes / quota, 1)
    return rows, (stands_for / max(sizes.max() / wanted, 1))[labels[rows]]


def _gathered(members: Sequence[Floats], rows: Ints | slice) -> Floats:
    """(M, K, rows) float64, less each row's mean over the classes, which a softmax would ignore."""
    scores = np.array([member[rows].T for member in members], dtype=np.float64, order="C")
    return np.asarray(scores - scores.mean(axis=1, keepdims=True))


def _clusters(points: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """A few steps of k-means from the labels, which wrong labels therefore hardly affect.

    Returns the (K, n) matrix that averages over each cluster, and the (K, K) distances between the clusters, in
    their own deviations along the line that joins them. An empty cluster is at 0 from all.
    """
    nearest = labels
    for _ in range(3):
        inside = nearest == np.arange(points.shape[1])[:, None]
        averaging = inside / np.maximum(inside.sum(axis=1, keepdims=True), 1)
        centres = averaging @ points
        nearness = points @ centres.T - np.square(centres).sum(axis=1) / 2
        lead = nearness[np.arange(len(points)), nearest][:, None] - nearness
        nearest = nearness.argmax(axis=1)
    means = averaging @ lead
    deviations = np.sqrt(np.maximum(averaging @ np.square(lead) - np.square(means), 0))
    used = inside.any(axis=1)
    return averaging, 2 * (means + means.T) / (deviations + deviations.T + 1e-9) * np.outer(used, used)
