"""Ridge regression on sparse rows, by coordinate descent on its dual: a few passes, with no matrix to invert."""

import numpy as np
from scipy.sparse import csr_array

from outsift.arrays import Floats, Ints
from outsift.kernels import kernel
from outsift.threads import blocks, in_threads

RIDGE = 3.0  # for rows of about unit length. So strong that a term learns little from one wrong label.
_PASSES = 3
_WIDTH = 64  # folds × targets that are solved together, to share the look-up of each term


def out_of_fold_ridge(
    vectors: csr_array, targets: Floats, folds: Ints, n_jobs: int | None = None
) -> tuple[Floats, Floats]:
    """Each row's centred (n, k) `targets` as the other folds predict them, and the folds' mean (width, k) slopes."""
    (n, k), each_fold = targets.shape, np.unique(folds)
    targets, rng = np.ascontiguousarray(targets, np.float32), np.random.default_rng(0)
    order = np.array([rng.permutation(n) for _ in range(_PASSES)])
    indices, stops = vectors.indices.astype(np.int32, copy=False), vectors.indptr.astype(np.int64)
    predicted = np.zeros((n, k), np.float32)

    def solve(some: slice) -> Floats:
        own = each_fold[some]
        held = np.where(np.isin(folds, own), np.searchsorted(own, folds), -1)
        slopes = np.zeros((vectors.shape[1], len(own) * k), np.float32)
        _descend(vectors.data, indices, stops, targets, held, order, slopes, predicted)
        return np.asarray(slopes.reshape(-1, len(own), k).sum(axis=1))

    slopes = in_threads(solve, blocks(len(each_fold), max(_WIDTH // k, 1)), n_jobs)
    return predicted, np.sum(slopes, axis=0) / len(each_fold)


@kernel
def _descend(
    values: Floats, indices: Ints, stops: Ints, targets: Floats, held: Ints, order: Ints, slopes: Floats,
    predicted: Floats,
) -> None:  # fmt: skip
    """Fit `slopes` (width, models × k). Row i takes no part in model held[i], which then fills predicted[i]."""
    k, wide = targets.shape[1], slopes.shape[1]
    duals, step = np.zeros((len(targets), wide), np.float32), np.zeros(wide, np.float32)
    for turn in range(len(order) + 1):
        for i in order[turn % len(order)]:
            if turn == len(order) and held[i] < 0:
                continue
            length = np.float32(RIDGE)
            for c in range(wide):
                step[c] = 0
            for place in range(stops[i], stops[i + 1]):
                value, j = values[place], np.uint32(indices[place])
                length += value * value
                for c in range(wide):
                    step[c] += value * slopes[j, c]
            if turn == len(order):
                for c in range(k):
                    predicted[i, c] = step[held[i] * k + c]
                continue
            for model in range(wide // k):
                for target in range(k):
                    c = model * k + target
                    step[c] = (
                        (model != held[i]) * (targets[i, target] - step[c] - RIDGE * duals[i, c]) / length
                    )
                    duals[i, c] += step[c]
            for place in range(stops[i], stops[i + 1]):
                value, j = values[place], np.uint32(indices[place])
                for c in range(wide):
                    slopes[j, c] += value * step[c]
