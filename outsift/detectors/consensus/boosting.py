"""The boosting member: small gradient-boosted trees under a loss that expects some labels to be wrong."""

from functools import partial
from typing import NamedTuple

import numpy as np

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.consensus.features import Features
from outsift.detectors.consensus.lesson import Lesson, Member
from outsift.kernels import inline_kernel, kernel
from outsift.learners.boosting_kernels import choose_cuts, newton_step, step_down
from outsift.threads import blocks, in_threads

_LARGE = 10_000  # rows, from which half of them are enough to learn from
_MAX_TRAINING_ROWS = 200_000
_MAX_WINDOW_CELLS = 40_000  # rows × classes
_FEATURE_SHARE = 0.4
_MAX_FEATURES = 200
_EXPECTED_NOISE = 0.1
_ROWS_PER_CALL = 8192


class _Plan(NamedTuple):
    """Each tree learns from a window of the shuffled training rows, which wraps around at their end."""

    starts: Ints  # (rounds,) where each window starts
    window: int
    features: Ints  # (rounds, depth, tried): the features that each level may split
    sizes: Ints  # (d,) the bins that each feature uses
    rate: float


class _Trees(NamedTuple):
    prior: Floats  # (K,) logits
    cuts: Array  # (rounds, depth, nodes, 3), as `boosting_kernels` defines them
    steps: Floats  # (rounds, leaves, K)


def boosted_member(lesson: Lesson) -> tuple[Member, Floats]:
    """A member that gives logits, and the (d,) gain that each feature brought."""
    labels, features = lesson.labels, lesson.features
    n, n_classes = len(labels), int(labels.max()) + 1
    n_bins, n_folds = (32, 5) if n <= _LARGE else (128, 2)
    columns = features.coarse(n_bins)
    sizes = columns.max(axis=1).astype(np.int64) + 1
    scores = np.empty((n, n_classes), dtype=np.float32)

    def fit(fold: int) -> tuple[_Trees, Floats]:
        rng = np.random.default_rng([lesson.seed, fold])
        held = lesson.holdout.folds % n_folds == fold
        training = rng.permutation(np.flatnonzero(~held))[:_MAX_TRAINING_ROWS]
        rows = np.concatenate([training, np.flatnonzero(held)])
        prior = np.log(np.bincount(labels[training], minlength=n_classes) + 1, dtype=np.float32)
        logits, gains = np.tile(prior, (len(rows), 1)), np.zeros(len(columns))
        plan = _plan(len(training), sizes, n_classes, rng)
        rounds, depth, _ = plan.features.shape
        cuts, steps = (rounds, depth, 1 << depth, 3), (rounds, 1 << depth, n_classes)
        trees = _Trees(prior, np.zeros(cuts, np.uint32), np.zeros(steps, np.float32))
        _boost(
            columns.take(rows, axis=1), features.bins.nominal, labels[training], plan, trees, logits, gains
        )
        scores[held] = logits[len(training) :]
        return trees, gains

    models, gains = zip(*in_threads(fit, range(n_folds), lesson.n_jobs), strict=True)
    return Member(scores, partial(_mean_logits, features, n_bins, models)), np.sum(gains, axis=0)


def _mean_logits(features: Features, n_bins: int, models: tuple[_Trees, ...], X: FeatureMatrix) -> Floats:
    columns = features.coarse(n_bins, X)
    logits = np.tile(np.sum([trees.prior for trees in models], axis=0), (len(X), 1))

    def add(rows: slice) -> None:
        for trees in models:
            _add_trees(np.ascontiguousarray(columns[:, rows]), trees, logits[rows])

    in_threads(add, blocks(len(X), _ROWS_PER_CALL))
    return np.asarray(logits / len(models))


@kernel
def _add_trees(columns: Array, trees: _Trees, logits: Floats) -> None:
    """Add the trees' output for the rows in `columns` (d, n) to `logits` (n, K)."""
    nodes = np.zeros(len(logits), np.uint8)
    for t in range(len(trees.cuts)):
        for i in range(len(nodes)):
            nodes[i] = 0
        for level in range(trees.cuts.shape[1]):
            step_down(columns, trees.cuts[t, level, : 1 << level], nodes)
        for i in range(len(nodes)):
            for k in range(logits.shape[1]):
                logits[i, k] += trees.steps[t, nodes[i], k]


def _plan(n: int, sizes: Ints, n_classes: int, rng: np.random.Generator) -> _Plan:
    size, d = np.log10(n + 1), len(sizes)
    rounds, depth = int(np.interp(size, [3.5, 5], [50, 100])), int(np.interp(size, [3, 5], [4, 7]))
    tried = min(d, max(2, int(np.ceil(_FEATURE_SHARE * d))), _MAX_FEATURES)
    chosen = (rng.integers(d, size=(rounds, depth, 1)) + np.arange(tried)) % d
    features = np.take_along_axis(
        rng.permuted(np.tile(np.arange(d), (rounds, 1)), axis=1)[:, None], chosen, 2
    )
    window = min(int(0.7 * n), max(_MAX_WINDOW_CELLS // n_classes, 4000))
    return _Plan(
        rng.integers(max(n, 1), size=rounds), window, features, sizes, 0.25 if n_classes == 2 else 0.4
    )


@kernel
def _boost(
    columns: Array, nominal: Bools, labels: Ints, plan: _Plan, trees: _Trees, logits: Floats, gains: Floats
) -> None:
    """Fill `trees`, and add their output to `logits` (n, K).

    Of the rows in `columns` (d, n), the first len(labels) train.
    A tree takes its shape from one class, each in turn, but its leaves move all classes.
    """
    n, K = logits.shape
    rounds, depth, _ = plan.features.shape
    rows, nodes = np.zeros(plan.window, np.uint32), np.zeros(n, np.uint8)
    slopes = np.zeros((K, plan.window, 2), np.float32)
    for t in range(rounds):
        for place in range(plan.window):
            row = plan.starts[t] + place
            rows[place] = row - len(labels) if row >= len(labels) else row
        _set_slopes(logits, labels, rows, slopes)
        for i in range(n):
            nodes[i] = 0
        for level in range(depth):
            cuts = trees.cuts[t, level, : 1 << level]
            choose_cuts(
                columns, nominal, plan.sizes, plan.features[t, level], rows, nodes, slopes[t % K], cuts, gains
            )
            step_down(columns, cuts, nodes)
        newton_step(rows, nodes, slopes, plan.rate, trees.steps[t], logits)


@inline_kernel
def _set_slopes(logits: Floats, labels: Ints, rows: Array, slopes: Floats) -> None:
    """Each class's gradient and curvature. A row pulls only as hard as its label is likely to be right."""
    K = logits.shape[1]
    for place in range(len(rows)):
        row = rows[place]
        label, total = labels[row], 0.0
        for k in range(K):
            odds = 1.0 if k == label else np.exp(min(logits[row, k] - logits[row, label], np.float32(50)))
            slopes[k, place, 0] = odds
            total += odds
        own = 1 / total
        trust = own / (own + _EXPECTED_NOISE / (K - 1))
        for k in range(K):
            share = slopes[k, place, 0] * own
            slopes[k, place, 0] = trust * ((k == label) - share)
            slopes[k, place, 1] = share * (1 - share)
