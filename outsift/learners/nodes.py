"""A tree under construction: its nodes, the rows at each, and C4.5's estimate of a leaf's errors.

Trees are walked through parent links and never by recursion, so their depth has no limit. A node's rows are
a stretch of one array, which `expand` groups by branch in place. Only where rows with a gap must go down
every branch does a child get a copy, above the stretches of all its ancestors.
"""

import math
from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from outsift.arrays import Array, Floats, Ints
from outsift.kernels import inner_kernel
from outsift.learners.ranks import GAP, Ranked, Tally, tally
from outsift.learners.splits import LEAF, TINY

UNDECIDED = -2
NO_NODE = -1
PRUNING_SLACK = 0.1

NODE = np.dtype(
    [
        ("feature", "i8"),  # or LEAF, or UNDECIDED
        ("cut", "i8"),  # as `best_test` gives it
        ("first", "i8"),  # the children are neighbours, by ascending branch; a branch without rows has none
        ("n_children", "i8"),
        ("parent", "i8"),
        ("branch", "i8"),  # the level's rank, or 1 and 2 for the sides of a cut
        ("start", "i8"),  # the node's rows; after `expand`, those with a gap come first
        ("stop", "i8"),
        ("n_gaps", "i8"),
        ("free", "i8"),  # the row array is unused from here on
        ("link", "i8"),  # J48: the node whose test this one copies. PART: the sibling to expand next
        ("share", "f8"),  # of the parent's known weight
        ("weight", "f8"),
        ("errors", "f8"),  # on the training rows: as a leaf, and in J48 then as the unpruned subtree
        ("estimate", "f8"),  # of the errors on new rows: as a leaf, and in J48 then as the pruned subtree
    ]
)


class Growth(NamedTuple):
    """Node 0 is the root."""

    nodes: Array  # (room,) of NODE
    counts: Floats  # (room, k) class weights
    used: Ints  # (1,) how many nodes there are
    rows: Ints  # uint32
    weights: Floats  # beside `rows`
    branches: Ints  # (n,) scratch space, by row
    places: Ints  # (n + 1,) scratch space, by branch
    confidence: float
    z: float  # the normal deviate of `confidence`


def ever_more_room(n: int, n_classes: int, confidence: float) -> Iterator[Growth]:
    """Empty space for a tree on `n` rows, four times as much with each try.

    Gaps copy rows into several branches, so no useful bound on a tree's size is known beforehand.
    """
    z = NormalDist().inv_cdf(1 - confidence)
    room = 4 * n + 16
    while True:
        yield Growth(
            np.empty(room, NODE),
            np.empty((room, n_classes)),
            np.empty(1, np.int64),
            np.empty(4 * room, np.uint32),
            np.empty(4 * room),
            np.empty(n, np.int32),
            np.empty(n + 1, np.int64),
            float(confidence),
            z,
        )
        room *= 4


@inner_kernel
def added_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    """How many more than its `errors` a leaf makes at the upper confidence limit of its error rate."""
    wrong = errors if errors > 1 else 1.0
    if wrong + 0.5 >= weight:
        added = weight - wrong if weight > wrong else 0.0
    else:
        rate = (wrong + 0.5) / weight
        spread = z * math.sqrt(rate * (1 - rate) / weight + z * z / (4 * weight * weight))
        added = weight * (rate + z * z / (2 * weight) + spread) / (1 + z * z / weight) - wrong
    if errors >= 1:
        return added
    # The normal approximation is poor below one error, but at none the binomial limit is exact.
    at_none = weight * (1 - math.pow(confidence, 1 / weight))
    return at_none + errors * (added - at_none)


@inner_kernel
def rate_as_leaf(growth: Growth, at: int) -> None:
    """Set a node's weight, errors and estimate from its class weights."""
    node, weight, largest = growth.nodes[at], 0.0, 0.0
    for c in range(growth.counts.shape[1]):
        count = growth.counts[at, c]
        weight += count
        largest = count if count > largest else largest
    errors = weight - largest
    node["weight"], node["errors"] = weight, errors
    node["estimate"] = (
        errors + added_errors(weight, errors, growth.confidence, growth.z) if weight > TINY else 0.0
    )


@inner_kernel
def plant(growth: Growth, labels: Ints, n_rows: int) -> None:
    """Start a tree on the first `n_rows` of the row array."""
    root = growth.nodes[0]
    root["feature"], root["parent"], root["branch"], root["share"] = UNDECIDED, NO_NODE, 0, 1.0
    root["start"], root["stop"], root["free"] = 0, n_rows, n_rows
    growth.used[0] = 1
    for c in range(growth.counts.shape[1]):
        growth.counts[0, c] = 0.0
    for i in range(n_rows):
        growth.counts[0, labels[growth.rows[i]]] += growth.weights[i]
    rate_as_leaf(growth, 0)


@inner_kernel
def enter(growth: Growth, at: int) -> None:
    """Add to a child's rows its share of those that have a gap in the parent's feature. Call it once."""
    node, rows, weights = growth.nodes[at], growth.rows, growth.weights
    parent = growth.nodes[node["parent"]]
    if parent["n_gaps"] == 0:
        return
    to = parent["free"]
    for i in range(node["start"], node["stop"]):
        rows[to], weights[to] = rows[i], weights[i]
        to += 1
    for i in range(parent["start"], parent["start"] + parent["n_gaps"]):
        rows[to], weights[to] = rows[i], weights[i] * node["share"]
        to += 1
    node["start"], node["stop"], node["free"] = parent["free"], to, to


@inner_kernel
def expand(growth: Growth, at: int, data: Ranked, labels: Ints, found: Tally) -> bool:
    """Apply a node's test to its rows and give it new, UNDECIDED children. False if there is no room."""
    node, counts, k = growth.nodes[at], growth.counts, growth.counts.shape[1]
    rows, weights = growth.rows[node["start"] : node["stop"]], growth.weights[node["start"] : node["stop"]]
    branches, n_branches = data.ranks[node["feature"]], data.n_ranks[node["feature"]]
    if node["cut"]:
        for i in range(len(rows)):
            growth.branches[rows[i]] = (branches[rows[i]] > GAP) + (branches[rows[i]] > node["cut"])
        branches, n_branches = growth.branches, 3
    size = tally(branches, n_branches, rows, weights, labels, k, found)
    # One node is kept spare for J48's trial of a raised branch, and so is room for a copy of the rows.
    if growth.used[0] + size >= len(growth.nodes) or node["free"] + len(rows) > len(growth.rows):
        return False
    _group(growth, at, branches, found.ranks, size)

    skip = int(found.ranks[0] == GAP)
    node["n_gaps"] = growth.places[GAP] if skip else 0
    node["first"], node["n_children"] = growth.used[0], size - skip
    growth.used[0] += size - skip
    known, start = 0.0, node["start"] + node["n_gaps"]
    for cell in range(skip * k, size * k):
        known += found.counts[cell]
    for i in range(skip, size):
        new = node["first"] + i - skip
        child, weight = growth.nodes[new], 0.0
        for c in range(k):
            weight += found.counts[i * k + c]
        for c in range(k):
            counts[new, c] = found.counts[i * k + c] + skip * found.counts[c] * weight / known
        child["feature"], child["parent"], child["branch"] = UNDECIDED, at, found.ranks[i]
        child["start"], child["stop"] = start, node["start"] + growth.places[found.ranks[i]]
        child["free"], child["share"] = node["free"], weight / known
        start = child["stop"]
        rate_as_leaf(growth, new)
    return True


@inner_kernel
def _group(growth: Growth, at: int, branches: Ints, occurring: Ints, size: int) -> None:
    """Sort a node's rows by branch. Afterwards `places[branch]` is where each ends, from the node's start."""
    node, rows, weights, places = growth.nodes[at], growth.rows, growth.weights, growth.places
    start, free, n_rows = node["start"], node["free"], node["stop"] - node["start"]
    for i in range(size):
        places[occurring[i]] = 0
    for i in range(n_rows):
        rows[free + i], weights[free + i] = rows[start + i], weights[start + i]
        places[branches[rows[start + i]]] += 1
    total = 0
    for i in range(size):
        total, places[occurring[i]] = total + places[occurring[i]], total
    for i in range(free, free + n_rows):
        branch = branches[rows[i]]
        to = start + places[branch]
        rows[to], weights[to] = rows[i], weights[i]
        places[branch] += 1


@inner_kernel
def make_leaf(growth: Growth, at: int) -> None:
    """Drop the subtree that was finished last, and free its nodes."""
    node = growth.nodes[at]
    node["feature"] = LEAF
    growth.used[0] = node["first"]
