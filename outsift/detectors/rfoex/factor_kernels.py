"""Kernels for RF-OEX. A proximity is counted here in whole trees, 0..T, so Top(p) needs no sort.

Rows with one class and one signature are collapsed into a *unit* with a weight. Units are sorted by class.
"""

from typing import NamedTuple

import numpy as np

from outsift.arrays import Array, Floats, Ints
from outsift.kernels import inline_kernel, inner_kernel, kernel, popcount


class Units(NamedTuple):
    """The rows that each Top(p) is taken from."""

    weights: Ints  # (U,) int64: the rows that a unit stands for
    class_starts: Ints  # (K + 1,) int64
    class_sizes: Ints  # (K,) int64: the weights of each class, added up
    n_trees: int


class LeafIndex(NamedTuple):
    """For each leaf, the units in it. A counter per unit is packed into 64-bit words, several to a word,
    and a leaf lists (word, increment) pairs, so that one addition counts several of its members."""

    tree_starts: Ints  # (T,) int64: leaf l of tree t is number tree_starts[t] + l
    starts: Ints  # (leaves + 1,) int64 into the two arrays below
    words: Array  # uint32
    increments: Array  # uint64


@kernel
def class_proximity_sums(signatures: Ints, by_class: Ints, class_starts: Ints) -> Ints:
    """(n,) Σ over trees of the rows in p's class that share p's signature there, p included.

    `by_class` lists the rows class by class.
    """
    sums = np.zeros(signatures.shape[1], np.int64)
    for t in range(len(signatures)):
        signature, largest = signatures[t], 0
        for i in range(len(signature)):
            largest = max(largest, signature[i])
        counts = np.zeros(largest + 1, np.int32)
        for k in range(len(class_starts) - 1):
            rows = by_class[class_starts[k] : class_starts[k + 1]]
            for row in rows:
                counts[np.uint32(signature[np.uint64(row)])] += 1
            for row in rows:
                sums[np.uint64(row)] += counts[np.uint32(signature[np.uint64(row)])]
            for row in rows:
                counts[np.uint32(signature[np.uint64(row)])] = 0
    return sums


@inline_kernel
def _summarise_top(own: Ints, other: Ints, size: int, top: Floats) -> None:
    """From the rows at each proximity, in and outside p's class, write (share of Top(p) outside, its mean Prox).

    Rows tied at the edge share the remaining places equally. Clears both histograms.
    """
    n_trees = len(own) - 1
    places, outside, trees = size, 0.0, 0
    for level in range(n_trees, -1, -1):
        tied = own[level] + other[level]
        taken = min(tied, places)
        if taken:
            outside += other[level] * taken / tied
            trees += level * taken
            places -= taken
        own[level] = other[level] = 0
    top[0] = outside / size
    top[1] = trees / (size * n_trees)


@kernel
def pack_votes(votes: Ints, n_planes: int) -> Array:
    """(W, n_planes, n) uint64 from `votes` (T, n): bit t of plane b is bit b of tree t's vote."""
    packed = np.zeros(((len(votes) + 63) // 64, n_planes, votes.shape[1]), np.uint64)
    for t in range(len(votes)):
        for b in range(n_planes):
            plane, vote = packed[t // 64, b], votes[t]
            for i in range(len(vote)):
                plane[i] |= np.uint64((vote[i] >> b) & 1) << np.uint64(t % 64)
    return packed


@kernel
def vote_tops(packed: Array, units: Units, queries: Array, labels: Ints, tops: Floats) -> None:
    """Fill `tops` (m, 2) for the m `queries`, which are packed like the units in `packed`."""
    n_words, n_planes, n_units = packed.shape
    histograms = np.zeros((2, units.n_trees + 1), np.int64)
    lanes = np.zeros((4, units.n_trees + 1), np.int64)
    differ, agree = np.zeros(n_units, np.uint64), np.zeros(n_units, np.uint32)
    for p in range(len(labels)):
        for u in range(n_units):
            agree[u] = units.n_trees
        for w in range(n_words):
            if n_planes == 1:
                plane, mine = packed[w, 0], queries[w, 0, p]
                for u in range(n_units):
                    agree[u] -= popcount(plane[u] ^ mine)
                continue
            for b in range(n_planes):
                plane, mine = packed[w, b], queries[w, b, p]
                for u in range(n_units):
                    differ[u] |= plane[u] ^ mine
            for u in range(n_units):
                agree[u] -= popcount(differ[u])
                differ[u] = 0
        start, end = units.class_starts[labels[p]], units.class_starts[labels[p] + 1]
        _tally(agree[start:end], units.weights[start:end], lanes, histograms[0])
        _tally(agree[:start], units.weights[:start], lanes, histograms[1])
        _tally(agree[end:], units.weights[end:], lanes, histograms[1])
        _summarise_top(histograms[0], histograms[1], units.class_sizes[labels[p]], tops[p])


@kernel
def _tally(levels: Array, weights: Ints, lanes: Ints, histogram: Ints) -> None:
    """Add the weights to `histogram`, through four copies, so that a run of one level does not wait on itself."""
    whole = np.uint64(len(levels) // 4)
    for i in range(whole):
        for lane in range(4):
            u = np.uint64(4) * np.uint64(i) + np.uint64(lane)
            lanes[lane, levels[u]] += weights[u]
    for rest in range(len(levels) - len(levels) % 4, len(levels)):
        histogram[levels[rest]] += weights[rest]
    for lane in range(4):
        for level in range(len(histogram)):
            histogram[level] += lanes[lane, level]
            lanes[lane, level] = 0


@kernel
def index_leaves(leaves: Ints, n_leaves: Ints, lane_bits: int) -> LeafIndex:
    """Index `leaves` (T, U), where tree t's values are below n_leaves[t] and a counter is `lane_bits` wide."""
    per_word = 64 // lane_bits
    tree_starts = np.zeros(len(leaves), np.int64)
    for t in range(1, len(leaves)):
        tree_starts[t] = tree_starts[t - 1] + n_leaves[t - 1]
    total = tree_starts[-1] + n_leaves[-1]
    starts = np.zeros(total + 2, np.int64)
    words, increments = np.zeros(leaves.size, np.uint32), np.zeros(leaves.size, np.uint64)
    # The first pass counts each leaf's words into starts[leaf + 2]; the second fills them from starts[leaf + 1].
    for filling in range(2):
        last_word = np.zeros(total, np.int32)
        for t in range(len(leaves)):
            for word in range((leaves.shape[1] + per_word - 1) // per_word):
                for lane in range(min(per_word, leaves.shape[1] - word * per_word)):
                    leaf = tree_starts[t] + leaves[t, word * per_word + lane]
                    starts[leaf + 2 - filling] += last_word[leaf] != word + 1
                    last_word[leaf] = word + 1
                    if filling:
                        words[starts[leaf + 1] - 1] = word
                        increments[starts[leaf + 1] - 1] |= np.uint64(1) << np.uint64(lane * lane_bits)
        if not filling:
            for leaf in range(total + 1):
                starts[leaf + 1] += starts[leaf]
    return LeafIndex(tree_starts, starts, words, increments)


@kernel
def roomy_leaf_tops(
    index: LeafIndex, units: Units, queries: Ints, labels: Ints, sums: Ints, tops: Floats
) -> None:
    """`leaf_tops` for an index of one bit per unit, and for the p whose Top has room for every row that shares
    a leaf with it. Then it matters only which rows those are, and not how near. Any other p gets NaN.

    `sums` (m,) is each query's Σ Prox over the whole table, in trees, so its mean is exact even from a sample.
    """
    n_words, n_rows = len(units.weights) // 64, units.class_sizes.sum()
    near, unusual = np.zeros(n_words, np.uint64), np.zeros(n_words, np.uint64)
    usual = units.weights[::64].copy()
    for u in range(np.uint64(len(units.weights))):  # units that weigh other than the first in their word
        own, place = u >> np.uint64(6), u & np.uint64(63)
        unusual[own] |= np.uint64(units.weights[u] != usual[own]) << place
    mixed = np.flatnonzero(unusual)
    for p in range(len(labels)):
        shared, size = sums[p], units.class_sizes[labels[p]]
        tops[p, 0] = np.nan
        if shared > size * units.n_trees:
            continue
        for t in range(units.n_trees):
            leaf = index.tree_starts[t] + queries[p, t]
            for entry in range(np.uint64(index.starts[leaf]), np.uint64(index.starts[leaf + 1])):
                near[index.words[entry]] |= index.increments[entry]
        start, end = units.class_starts[labels[p]] // 64, units.class_starts[labels[p] + 1] // 64
        outside = _weight_of(near, usual, 0, start) + _weight_of(near, usual, end, n_words)
        n_near = outside + _weight_of(near, usual, start, end)
        for word in mixed:
            rest = near[word] & unusual[word]
            while rest:
                more = units.weights[64 * word + popcount(~rest & (rest - np.uint64(1)))] - usual[word]
                rest &= rest - np.uint64(1)
                n_near += more
                outside += more * (word < start or word >= end)
        near.fill(0)
        if n_near <= size:  # the rows at proximity 0 share the places that are left
            tops[p, 0] = (
                outside + (n_rows - size - outside) * (size - n_near) / max(n_rows - n_near, 1)
            ) / size
            tops[p, 1] = shared / (size * units.n_trees)


@inner_kernel
def _weight_of(bits: Array, weights: Ints, start: int, stop: int) -> int:
    """Of the set bits in some words, where each word's bits weigh alike."""
    total = 0
    for word in range(np.uint64(start), np.uint64(stop)):
        total += weights[word] * popcount(bits[word])
    return total


@kernel
def leaf_tops(
    index: LeafIndex, lane_bits: int, units: Units, queries: Ints, labels: Ints, tops: Floats
) -> None:
    """Fill `tops` (m, 2) for the m `queries` (m, T), visiting only the units that share a leaf with each.

    Here every class must start on a word, and `units.weights` fill the last one.
    """
    per_word = 64 // lane_bits
    counters = np.zeros(len(units.weights) // per_word, np.uint64)
    lanes = np.zeros((2, per_word, units.n_trees + 1), np.int64)
    histograms = np.zeros((2, units.n_trees + 1), np.int64)
    touched = np.zeros(len(counters) + 1, np.uint32)
    mask, n_rows = (np.uint64(1) << np.uint64(lane_bits)) - np.uint64(1), units.class_sizes.sum()
    for p in range(len(labels)):
        for t in range(units.n_trees):
            leaf = index.tree_starts[t] + queries[p, t]
            for entry in range(np.uint64(index.starts[leaf]), np.uint64(index.starts[leaf + 1])):
                counters[index.words[entry]] += index.increments[entry]
        n_touched = np.uint64(0)
        for word in range(len(counters)):
            touched[n_touched] = word
            n_touched += np.uint64(counters[word] != 0)
        start, end = units.class_starts[labels[p]] // per_word, units.class_starts[labels[p] + 1] // per_word
        for word in touched[:n_touched]:
            counts, side = counters[word], np.uint64(word < start or word >= end)
            counters[word] = 0
            for lane in range(per_word):
                lanes[side, lane, counts & mask] += units.weights[np.uint64(word * per_word + lane)]
                counts >>= np.uint64(lane_bits)
        size = units.class_sizes[labels[p]]
        for other in range(2):
            for lane in range(per_word):
                for level in range(1, units.n_trees + 1):
                    histograms[other, level] += lanes[other, lane, level]
                    lanes[other, lane, level] = 0
            histograms[other, 0] = (n_rows - size if other else size) - histograms[other].sum()
        _summarise_top(histograms[0], histograms[1], size, tops[p])
