"""Boosted trees for a number, under Huber's loss."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.consensus.features import Features
from outsift.detectors.residuals.lesson import Lesson
from outsift.kernels import inline_kernel, kernel
from outsift.learners.boosting_kernels import choose_cuts, newton_step, step_down
from outsift.threads import blocks, in_threads

_LARGE = 6000  # rows, from which half of them are enough to learn from
_MAX_TRAINING_ROWS = 100_000
_ROWS_IN_CACHE = 4096
_FEATURE_SHARE = 0.4
_MAX_FEATURES = 40
_MANY_LEVELS = 8  # a split parts one level from the rest, which is too slow a way to learn more of them
_HUBER = 2.5  # mean errors, beyond which a row pulls no harder


class Effort(NamedTuple):
    rounds: int
    rate: float
    n_folds: int


class _Trees(NamedTuple):
    """After each tree, the levels of one many-levelled feature take a step of their own."""

    features: Ints  # (rounds, depth, tried): those that each level of a tree may split
    cuts: Array  # (rounds, depth, nodes, 3), as `boosting_kernels` defines them
    steps: Floats  # (rounds, leaves, 1)
    effects: Floats  # (many-levelled features, levels)


@dataclass(frozen=True)
class Boosted:
    """Its two predictions are those after a quarter of the rounds, which suits a noisy target, and after all."""

    held_out: Floats  # (n, 2)
    gains: Floats  # (d,) what each feature brought
    features: Features
    n_bins: int
    models: tuple[_Trees, ...]

    def predict(self, X: FeatureMatrix) -> Floats:
        """(rows, 2) for new rows."""
        columns, levels = self.features.coarse(self.n_bins, X), _levels(X)
        return np.asarray(sum(_sums(trees, columns, levels) for trees in self.models) / len(self.models))


def boost(lesson: Lesson, effort: Effort) -> Boosted:
    n = len(lesson.z)
    n_bins = int(np.interp(np.log10(n), [3, 5.5], [48, 160]))
    n_folds = effort.n_folds if n <= _LARGE else 2
    columns, levels = lesson.features.coarse(n_bins), _levels(lesson.X)
    z, trust = lesson.z.astype(np.float32), lesson.trust.astype(np.float32)
    held_out, sizes = np.empty((n, 2)), columns.max(axis=1).astype(np.int64) + 1

    def fit(fold: int) -> tuple[_Trees, Floats]:
        rng = np.random.default_rng([lesson.seed, fold])
        held = lesson.holdout.folds % n_folds == fold
        training = rng.permutation(np.flatnonzero(~held & (trust > 0)))[:_MAX_TRAINING_ROWS]
        trees, gains = _bare_trees(lesson.X, len(training), effort.rounds, rng), np.zeros(len(columns))
        window = min(
            int(np.ceil(0.7 * len(training))),
            int(np.interp(np.log10(n), [3.3, 4.3, 6], [1100, 2500, 16_000])),
        )
        starts = rng.integers(max(len(training), 1), size=effort.rounds)
        own = columns.take(training, axis=1), levels.take(training, axis=1), z[training], trust[training]
        _boost(*own, lesson.features.bins.nominal, sizes, starts, window, effort.rate, trees, gains)
        held_out[held] = _sums(trees, columns.compress(held, axis=1), levels[:, held])
        return trees, gains

    models, gains = zip(*in_threads(fit, range(n_folds), lesson.n_jobs), strict=True)
    return Boosted(held_out, np.sum(gains, axis=0), lesson.features, n_bins, models)


def _sums(trees: _Trees, columns: Array, levels: Array) -> Floats:
    """(n, 2) for the rows of `columns` (d, n)."""
    sums = np.repeat(np.take_along_axis(trees.effects, levels, axis=1).sum(axis=0)[:, None], 2, axis=1)
    for some in blocks(len(sums), _ROWS_IN_CACHE):
        _descend(np.ascontiguousarray(columns[:, some]), trees.cuts, trees.steps, sums[some])
    return sums


def _levels(X: FeatureMatrix) -> Array:
    """(many-levelled features, n) codes from 1, and 0 for a gap."""
    codes = X.values[:, X.schema.n_levels >= _MANY_LEVELS]
    return np.ascontiguousarray(np.nan_to_num(codes.T + 1), dtype=np.uint32)


def _bare_trees(X: FeatureMatrix, n: int, rounds: int, rng: np.random.Generator) -> _Trees:
    d, n_levels = X.shape[1], X.schema.n_levels
    depth = int(np.interp(np.log10(n + 1), [2, 5], [3.2, 7]))
    tried = min(d, max(2, int(np.ceil(_FEATURE_SHARE * d))), _MAX_FEATURES)
    features = rng.random((rounds, depth, d)).argsort(axis=2)[:, :, :tried].copy()
    return _Trees(
        features,
        np.zeros((rounds, depth, 1 << depth, 3), np.uint32),
        np.zeros((rounds, 1 << depth, 1), np.float32),
        np.zeros((np.count_nonzero(n_levels >= _MANY_LEVELS), n_levels.max() + 1), np.float32),
    )


@kernel
def _boost(
    columns: Array, levels: Array, z: Floats, trust: Floats, nominal: Bools, sizes: Ints, starts: Ints,
    window: int, rate: float, trees: _Trees, gains: Floats,
) -> None:  # fmt: skip
    """Fill `trees` from the rows of `columns` (d, n). Round t learns from `window` of them, from starts[t] on."""
    n, depth = len(z), trees.features.shape[1]
    rows, nodes = np.zeros(window, np.uint32), np.zeros(n, np.uint8)
    slopes, fitted = np.zeros((1, window, 2), np.float32), np.zeros((n, 1), np.float32)
    limit = np.inf
    for t in range(len(starts)):
        for place in range(window):
            row = starts[t] + place
            rows[place] = row - n if row >= n else row
        limit = _set_slopes(z, trust, fitted, rows, limit, slopes)
        for i in range(n):
            nodes[i] = 0
        for level in range(depth):
            cuts = trees.cuts[t, level, : 1 << level]
            choose_cuts(
                columns, nominal, sizes, trees.features[t, level], rows, nodes, slopes[0], cuts, gains
            )
            step_down(columns, cuts, nodes)
        newton_step(rows, nodes, slopes, rate, trees.steps[t], fitted)
        if len(levels):
            j, steps = t % len(levels), np.zeros((trees.effects.shape[1], 1), np.float32)
            _set_slopes(z, trust, fitted, rows, limit, slopes)
            newton_step(rows, levels[j], slopes, rate, steps, fitted)
            for level in range(len(steps)):
                trees.effects[j, level] += steps[level, 0]


@inline_kernel
def _set_slopes(z: Floats, trust: Floats, fitted: Floats, rows: Array, limit: float, slopes: Floats) -> float:
    """Each row's pull and weight, with no error counting beyond `limit`. Returns the limit for the next round."""
    total, weight = 1e-9, 1e-9
    for place in range(len(rows)):
        row = rows[place]
        error = z[row] - fitted[row, 0]
        own = trust[row] * min(1.0, limit / (abs(error) + 1e-9))
        slopes[0, place, 0], slopes[0, place, 1] = own * error, own
        total += own * abs(error)
        weight += trust[row]
    return _HUBER * total / weight


@kernel
def _descend(columns: Array, cuts: Array, steps: Floats, sums: Floats) -> None:
    """Add to `sums` (n, 2) the steps of the first quarter of the trees, and of all."""
    nodes = np.zeros(len(sums), np.uint8)
    for t in range(len(cuts)):
        for level in range(cuts.shape[1]):
            step_down(columns, cuts[t, level, : 1 << level], nodes)
        for i in range(len(nodes)):
            sums[i, 0] += steps[t, nodes[i], 0] * (4 * t < len(cuts))
            sums[i, 1] += steps[t, nodes[i], 0]
            nodes[i] = 0
