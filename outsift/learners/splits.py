"""C4.5's choice of a test (Quinlan 1993; 1996 for numeric features), which J48 and PART share."""

import math
from typing import NamedTuple

import numpy as np

from outsift.arrays import Bools, Floats, Ints
from outsift.kernels import inner_kernel
from outsift.learners.ranks import GAP, Ranked, Tally, new_tally, tally

# Weights and scores this close are equal, so that the earlier candidate wins whatever the rounding.
TINY = 1e-6
MIN_STEP = 1e-5
MEAN_GAIN_SLACK = 1e-3
LEAF = -1

_CANDIDATE = np.dtype([("gain", "f8"), ("ratio", "f8"), ("below", "i8"), ("above", "i8")])


class Search(NamedTuple):
    """The training rows, and the scratch space of `best_test`."""

    data: Ranked
    labels: Ints  # (n,) uint32
    min_leaf: float
    in_mean: Bools  # (d,) whether the feature's gain counts toward the mean
    xlogx: Floats  # x·log2(x) for x = 0..n
    tally: Tally
    local_labels: Ints  # (n,) renumbered over the classes that the node has
    local_class: Ints  # (k,)
    sides: Floats  # (2, k)
    candidates: Floats  # (d,) of _CANDIDATE


def new_search(data: Ranked, labels: Ints, n_classes: int, min_leaf: float) -> Search:
    """Everything that the searches of one fit share."""
    d, n = data.ranks.shape
    many_levels = data.n_levels >= 0.3 * n - TINY
    whole = np.arange(n + 1.0)
    return Search(
        data,
        labels.astype(np.uint32),
        float(min_leaf),
        ~many_levels | many_levels.all(),
        whole * np.log2(np.maximum(whole, 1)),
        new_tally(data, n_classes),
        np.empty(n, np.uint32),
        np.empty(n_classes, np.uint32),
        np.empty((2, n_classes)),
        np.empty(d, _CANDIDATE),
    )


@inner_kernel
def x_log_x(x: float, table: Floats) -> float:
    """Weights are whole numbers until a gap divides them, and those are looked up."""
    whole = int(x)
    if whole == x:
        return float(table[np.uint64(whole)])
    return x * math.log2(x) if x > TINY else 0.0


@inner_kernel
def best_test(search: Search, rows: Ints, weights: Floats, counts: Floats) -> tuple[int, int]:
    """The feature to test on rows whose class weights are `counts`, or LEAF; and if numeric, its cut.

    The cut is the highest rank that goes to the first branch. It is 0 for a nominal feature.
    """
    data, candidates = search.data, search.candidates
    total, largest, k = 0.0, 0.0, 0
    for c in range(len(counts)):
        search.local_class[c] = k
        k += counts[c] > 0
        total += counts[c]
        largest = counts[c] if counts[c] > largest else largest
    if total < 2 * search.min_leaf - TINY or total - largest < TINY:
        return LEAF, 0
    for i in range(len(rows)):
        search.local_labels[rows[i]] = search.local_class[search.labels[rows[i]]]

    sum_gain, n_valid = 0.0, 0
    for j in range(len(candidates)):
        size = tally(data.ranks[j], data.n_ranks[j], rows, weights, search.local_labels, k, search.tally)
        _score(search, j, size, k, total)
        if candidates[j]["gain"] >= 0 and search.in_mean[j]:
            sum_gain += candidates[j]["gain"]
            n_valid += 1
    if n_valid == 0:
        return LEAF, 0
    best, best_ratio = LEAF, 0.0
    for j in range(len(candidates)):
        own = candidates[j]
        if own["gain"] >= sum_gain / n_valid - MEAN_GAIN_SLACK and own["ratio"] > best_ratio + TINY:
            best, best_ratio = j, own["ratio"]
    if best == LEAF or data.n_levels[best]:
        return best, 0
    # The threshold is the largest value of the whole training set that is not above the midpoint.
    values, cut, above = data.values[best], candidates[best]["below"], candidates[best]["above"]
    midpoint = values[cut] / 2 + values[above] / 2
    while cut + 1 < above and values[cut + 1] < midpoint + TINY:
        cut += 1
    return best, cut


@inner_kernel
def _score(search: Search, j: int, size: int, k: int, total: float) -> None:
    """Rate feature j from its tally of `size` ranks. Its gain is negative if it offers no test.

    Entropies are in bits × weight. Dividing by the node's whole weight scales a gain by the known share.
    """
    counts, table, own, known_counts = (
        search.tally.counts,
        search.xlogx,
        search.candidates[j],
        search.sides[1],
    )
    own["gain"] = -1.0
    start = int(search.tally.ranks[0] == GAP)
    if size - start < 2:
        return
    known, before = 0.0, 0.0
    for c in range(k):
        weight = 0.0
        for i in range(start, size):
            weight += counts[np.uint64(i * k + c)]
        known_counts[c] = weight
        known += weight
        before -= x_log_x(weight, table)
    before += x_log_x(known, table)

    if search.data.n_levels[j]:
        gain, branches = _by_level(search, start, size, k, before)
    else:
        gain, branches = _by_cut(search, j, start, size, k, before, known, total)
    split_entropy = x_log_x(total, table) - x_log_x(total - known, table) - branches
    own["gain"] = gain / total if gain >= 0 else -1.0
    own["ratio"] = gain / split_entropy if split_entropy > TINY else 0.0


@inner_kernel
def _by_level(search: Search, start: int, size: int, k: int, before: float) -> tuple[float, float]:
    """The gain of a branch per level, or −1, and Σ w·log2(w) over the branches' weights."""
    counts, table = search.tally.counts, search.xlogx
    branches, cells, n_heavy = 0.0, 0.0, 0
    for i in range(start, size):
        weight = 0.0
        for c in range(k):
            weight += counts[i * k + c]
            cells += x_log_x(counts[i * k + c], table)
        branches += x_log_x(weight, table)
        n_heavy += weight > search.min_leaf - TINY
    gain = before - branches + cells
    return -1.0 if n_heavy < 2 else gain if gain > TINY else 0.0, branches


@inner_kernel
def _by_cut(
    search: Search, j: int, start: int, size: int, k: int, before: float, known: float, total: float
) -> tuple[float, float]:
    """As `_by_level`, for the best cut, whose neighbouring ranks go into the feature's candidate."""
    ranks, counts, table, values = (
        search.tally.ranks,
        search.tally.counts,
        search.xlogx,
        search.data.values[j],
    )
    left, known_counts, own = search.sides[0], search.sides[1], search.candidates[j]
    least = 0.1 * known / len(left)
    least = search.min_leaf if least < search.min_leaf + TINY else 25.0 if least > 25 else least
    for c in range(k):
        left[c] = 0.0
    weight, best, best_branches, n_cuts = 0.0, 0.0, 0.0, 0
    for i in range(start, size - 1):
        for c in range(k):
            left[c] += counts[np.uint64(i * k + c)]
            weight += counts[np.uint64(i * k + c)]
        if known - weight < least - TINY:
            break
        if weight < least - TINY or values[ranks[i]] + MIN_STEP >= values[ranks[i + 1]]:
            continue
        n_cuts += 1
        branches = x_log_x(weight, table) + x_log_x(known - weight, table)
        gain = before - branches
        for c in range(k):
            gain += x_log_x(left[c], table) + x_log_x(known_counts[c] - left[c], table)
        if gain > best + TINY * total:
            best, best_branches = gain, branches
            own["below"], own["above"] = ranks[i], ranks[i + 1]
    gain = best - math.log2(float(n_cuts)) if n_cuts else 0.0
    return gain if gain > TINY * total else -1.0, best_branches
