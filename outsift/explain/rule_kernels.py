"""Kernels that shorten a row's branches to one rule, and count the rows that a rule covers."""

from typing import Any

import numpy as np

from outsift.arrays import Array, Bools, Ints
from outsift.explain.commonest import take_commonest
from outsift.explain.conditions import ABOVE, IS, IS_NOT, N_TESTS, UP_TO
from outsift.kernels import inner_kernel, kernel, popcount
from outsift.learners.binning import GAP, N_BINS
from outsift.learners.forest_growth import CHILD, FEATURE, HIGH, LOW, Trees

MAX_LENGTH = 4
_DEPTH = 32  # a split counts the less the deeper it is, and below this not at all
_Z = 3.0  # wide, because the best of many rules is taken
_COST = 0.02  # of one more condition, in precision
_NEEDED = 15.0  # the G statistic that each condition must reach, p ≈ 0.0001
_GOOD = 0.8  # a rule that is worth less is sought again, from the best pair of conditions


@inner_kernel
def least_precision(hits: Any, misses: Any) -> Any:
    """The lower end of Wilson's interval, for numbers or arrays."""
    n = hits + misses
    return (hits + _Z**2 / 2 - _Z * np.sqrt(hits * misses / (n + 1e-9) + _Z**2 / 4)) / (n + _Z**2)


@kernel
def pool_branches(trees: Trees, binned: Array, nominal: Bools, rare_levels: Bools, pools: Ints) -> None:
    """Fill pools[i], all −1 so far, with the conditions that row i of `binned` meets most often on its branches.

    `nominal` covers the plain features, and a split on a later one gives no condition. Where a feature has
    `rare_levels`, they share the gap's bin, which then cannot be put in words.
    """
    seen = np.zeros(binned.shape[1] * N_TESTS * N_BINS, np.int32)
    met = np.zeros(2 * _DEPTH * len(trees.starts), np.int32)
    for i in range(len(binned)):
        n_met = 0
        for t in range(len(trees.starts) - 1):
            root = trees.starts[t, 0]
            node = root
            for depth in range(_DEPTH):
                j = trees.nodes[node, FEATURE]
                if j < 0:
                    break
                own, cut = np.int64(binned[i, j]), np.int64(trees.nodes[node, HIGH])
                inside = trees.nodes[node, LOW] <= own <= cut
                node = root + trees.nodes[node, CHILD] + (not inside)
                for form in range(2 if j < len(nominal) else 0):
                    if form == 0 and (nominal[j] or own == GAP):
                        test, b = IS, own
                    elif form == 1 and not inside and (nominal[j] or cut == GAP):
                        test, b = IS_NOT, cut
                    elif form == 0 and cut != GAP:
                        test, b = UP_TO if inside else ABOVE, cut
                    else:
                        continue
                    if b != GAP or not rare_levels[j]:
                        condition = (j * N_TESTS + test) * N_BINS + b
                        met[n_met] = condition
                        n_met += seen[condition] == 0
                        seen[condition] += 2 * _DEPTH - depth
        take_commonest(met[:n_met], seen, pools[i])


@kernel
def shorten(
    bits: Array, real: Array, split: int, pools: Ints, itself: Ints, n_paired: int, rules: Ints
) -> None:
    """Fill rules[i], all −1 so far, with the few of pools[i] that best pick out one class.

    A pool indexes `bits`, the sample's rows that meet each condition. The class fills the words before `split`, and
    `real` masks out padding. itself[i] is (1, 0) or (0, 1) where row i is in the sample, in or outside the class.
    Pairs are tried among the first `n_paired` of a pool.
    """
    covered, rule = np.zeros(len(real), np.uint64), np.zeros(MAX_LENGTH, np.int64)
    for i in range(len(pools)):
        pool, best = pools[i], -1.0
        for shortest in range(1, 3):
            if best >= _GOOD or pool[shortest - 1] < 0:
                break
            if shortest == 2:
                rule[0] = _half_of_best_pair(bits, real, split, pool[:n_paired], itself[i], covered)
            before = -1.0
            for length in range(shortest, MAX_LENGTH + 1):
                precision = 0.0
                for turn in range(length + (length == 2)):
                    slot = (length - 1 + turn) % length
                    _cover(bits, real, rule[:length], slot, covered)
                    rule[slot], precision = _best_addition(bits, covered, split, pool, itself[i])
                worth = precision - _COST * length
                if worth <= before or not _all_needed(bits, real, split, rule[:length], itself[i], covered):
                    break
                before = worth
                if worth > best:
                    best = worth
                    for slot in range(MAX_LENGTH):
                        rules[i, slot] = rule[slot] if slot < length else -1


@inner_kernel
def _cover(bits: Array, real: Array, rule: Ints, without: int, covered: Array) -> None:
    for w in range(len(real)):
        covered[w] = real[w]
    for slot in range(len(rule)):
        if slot != without:
            meeting = bits[rule[slot]]
            for w in range(len(real)):
                covered[w] &= meeting[w]


@inner_kernel
def _tally(these: Array, those: Array, split: int, itself: Ints) -> tuple[int, int]:
    """The other rows in both sets: those of the class, and the rest."""
    hits, misses = 0, 0
    for w in range(np.uint64(split)):
        hits += popcount(these[w] & those[w])
    for w in range(np.uint64(split), np.uint64(len(these))):
        misses += popcount(these[w] & those[w])
    return hits - itself[0], misses - itself[1]


@inner_kernel
def _best_addition(bits: Array, covered: Array, split: int, pool: Ints, itself: Ints) -> tuple[int, float]:
    """The condition that gives the highest precision, taken at the low end of Wilson's interval."""
    best, highest = pool[0], -1.0
    for condition in pool:
        if condition < 0:
            break
        hits, misses = _tally(covered, bits[condition], split, itself)
        low = least_precision(hits, misses)
        if low > highest:
            best, highest = condition, low
    return best, highest


@inner_kernel
def _half_of_best_pair(bits: Array, real: Array, split: int, pool: Ints, itself: Ints, covered: Array) -> int:
    """Finds columns that tell nothing alone and much together, which adding one condition at a time misses."""
    best, highest = pool[0], -1.0
    for first in range(len(pool) - 1):
        if pool[first + 1] < 0:
            break
        _cover(bits, real, pool[first : first + 1], len(pool), covered)  # leaving nothing out
        _, precision = _best_addition(bits, covered, split, pool[first + 1 :], itself)
        if precision > highest:
            best, highest = pool[first], precision
    return int(best)


@inner_kernel
def _all_needed(bits: Array, real: Array, split: int, rule: Ints, itself: Ints, covered: Array) -> bool:
    """Whether each condition shuts out rows that are clearly less often of the class than those it lets in."""
    for slot in range(len(rule) if len(rule) > 1 else 0):
        _cover(bits, real, rule, slot, covered)
        hits, misses = _tally(covered, bits[rule[slot]], split, itself)
        all_hits, all_misses = _tally(covered, covered, split, itself)
        apart = _entropy(hits, misses) + _entropy(all_hits - hits, all_misses - misses)
        if hits * all_misses <= misses * all_hits or 2 * (_entropy(all_hits, all_misses) - apart) < _NEEDED:
            return False
    return True


@inner_kernel
def _entropy(a: int, b: int) -> float:
    """Of a + b rows in two classes, summed over the rows."""
    return float(a * np.log((a + b) / a) + b * np.log((a + b) / b)) if a and b else 0.0


@kernel
def count_covered(bits: Array, classes: Array, real: Array, rules: Ints) -> Ints:
    """(rules, 2): the rows that each rule covers, and those of them in its class.

    A rule is MAX_LENGTH indices into `bits`, which may repeat, and then one into `classes`.
    """
    counts = np.zeros((len(rules), 2), np.int64)
    for i in range(len(rules)):
        a, b, c, d = bits[rules[i, 0]], bits[rules[i, 1]], bits[rules[i, 2]], bits[rules[i, 3]]
        in_class, n, hits = classes[rules[i, MAX_LENGTH]], 0, 0
        for w in range(len(real)):
            covered = a[w] & b[w] & c[w] & d[w] & real[w]
            n += popcount(covered)
            hits += popcount(covered & in_class[w])
        counts[i, 0], counts[i, 1] = n, hits
    return counts
