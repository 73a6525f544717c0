"""Kernels that find a node's split on binned features: by Gini impurity for classes, by variance for numbers."""

from typing import NamedTuple

import numpy as np

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.kernels import inline_kernel, popcount


class Sample(NamedTuple):
    """The training rows. Numbers count as one class, whose rows have `values`."""

    columns: Array  # (d, n) uint8 bins
    nominal: Bools  # (d,)
    labels: Ints  # (n,) int64
    values: Floats  # (n,), or empty for classes
    groups: Ints  # (n,) int64 from 0: the bootstrap draws whole groups
    n_classes: int
    ends: Floats  # (groups,) the running total of the groups' weights; empty where all weigh alike


class Growth(NamedTuple):
    """How each tree is grown."""

    draws: int  # the size of the bootstrap, in groups
    max_features: int
    min_leaf: int  # counted in draws
    random_cuts: bool  # one random cut per feature, as in extremely randomised trees


class Scratch(NamedTuple):
    rows: Array  # (n,) the tree's rows, each node's side by side
    spare: Array  # (n,)
    weights: Array  # (n,) by row: how often it was drawn
    node_labels: Array  # (n,) in step with `rows`: the index of the row's class in `present`
    node_weights: Array  # (n,) in step with `rows`
    node_values: Floats  # in step with `rows`: weight × (value − the node's mean); empty for classes
    sums: Floats  # (256,) of `node_values` by bin; all zero between features
    present: Array  # (K,) the classes in the node
    slot: Array  # (K,) a class's index in `present`; −1 between nodes
    total: Array  # (K,) the node's weight per present class
    left: Array  # (K,)
    histogram: Array  # (256 K,) all zero between features
    occupied: Array  # (4,) uint64, a bit per bin; all zero between features
    features: Array  # (d,) a permutation
    waiting: Array  # (n + 1,) the nodes that are still to be grown


@inline_kernel
def below(limit: int) -> int:
    return int(np.random.random() * limit)  # noqa: NPY002


@inline_kernel
def best_split(
    sample: Sample, growth: Growth, start: int, end: int, n_present: int, weight: int, scratch: Scratch
) -> tuple[int, int, int]:
    """Try `max_features` random features, and more until one can split. The feature is −1 if none can."""
    features, numbers = scratch.features, len(sample.values) > 0
    best, best_feature, best_low, best_high = -1.0, -1, 0, 0
    for tried in range(len(features)):
        if tried >= growth.max_features and best_feature >= 0:
            break
        pick = tried + below(len(features) - tried)
        feature = features[pick]
        features[pick], features[tried] = features[tried], feature
        for i in range(np.uint64(start), np.uint64(end)):
            b = np.uint64(sample.columns[np.uint64(feature), scratch.rows[i]])
            scratch.histogram[b * np.uint64(n_present) + scratch.node_labels[i]] += scratch.node_weights[i]
            scratch.occupied[b >> np.uint64(6)] |= np.uint64(1) << (b & np.uint64(63))
            if numbers:
                scratch.sums[b] += scratch.node_values[i]
        # Most nodes have two classes, and given that as a constant the compiler unrolls the loops over them.
        if n_present == 2:
            purity, low, high = _best_cut(sample.nominal[feature], growth, 2, weight, scratch)
        else:
            purity, low, high = _best_cut(sample.nominal[feature], growth, n_present, weight, scratch)
        if purity > best:
            best, best_feature, best_low, best_high = purity, feature, low, high
    return best_feature, best_low, best_high


@inline_kernel
def _best_cut(
    nominal: bool, growth: Growth, n_present: int, weight: int, scratch: Scratch
) -> tuple[float, int, int]:
    """Scan and clear the histogram. A number is cut midway between occupied bins; a level stands against the rest.

    Purity is Σ count² / weight, added over both sides: the highest has the lowest Gini impurity. With the sum of
    the values for the count, the highest has the lowest variance. −1 means no cut.
    """
    chosen = -1
    if growth.random_cuts:
        n_occupied = 0
        for word in range(4):
            n_occupied += popcount(scratch.occupied[word])
        chosen = below(n_occupied - (not nominal))
    for k in range(n_present):
        scratch.left[k] = 0
    best, low, high, seen, best_seen, left_sum = -1.0, 0, 0, 0, -2, 0.0
    for word in range(4):
        bits = scratch.occupied[word]
        scratch.occupied[word] = 0
        while bits:
            b = 64 * word + popcount(~bits & (bits - np.uint64(1)))
            bits &= bits - np.uint64(1)
            if best_seen == seen - 1 and not nominal:
                high = (high + b - 1) // 2
            left_weight, left_squares, right_squares = 0, 0, 0
            for k in range(n_present):
                cell = np.uint64(b * n_present + k)
                count = scratch.histogram[cell] + (0 if nominal else scratch.left[k])
                scratch.histogram[cell] = 0
                scratch.left[k] = count
                left_weight += count
                left_squares += count * count
                right_squares += (scratch.total[k] - count) * (scratch.total[k] - count)
            if len(scratch.node_values):
                left_sum = scratch.sums[b] + (0.0 if nominal else left_sum)
                scratch.sums[b] = 0
            if min(left_weight, weight - left_weight) >= growth.min_leaf and (chosen < 0 or chosen == seen):
                if len(scratch.node_values):  # they are centred, so the right's sum is −left_sum
                    purity = left_sum * left_sum * weight / (left_weight * (weight - left_weight))
                else:
                    purity = left_squares / left_weight + right_squares / (weight - left_weight)
                if purity > best:
                    best, low, high, best_seen = purity, b if nominal else 0, b, seen
            seen += 1
    return best, low, high
