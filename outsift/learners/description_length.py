"""How many bits a rule set and its mistakes take to send (Cohen 1995; Quinlan 1995)."""

import math

from outsift.arrays import Ints
from outsift.kernels import inner_kernel

# Conditions are not independent of each other, so a rule is charged half of its plain length.
REDUNDANCY = 0.5


@inner_kernel
def subset_bits(total: float, chosen: float, rate: float) -> float:
    """To name `chosen` of `total` things to someone who expects each with probability `rate`."""
    bits = -chosen * math.log2(rate) if chosen > 0 else 0.0
    return bits - (total - chosen) * math.log2(1 - rate) if total > chosen and rate < 1 else bits


@inner_kernel
def rule_bits(length: int, n_possible: int) -> float:
    """To send how many conditions a rule has, and which of the `n_possible` they are."""
    if length == 0:
        return 0.0
    bits = math.log2(float(length))
    bits += 2 * math.log2(bits) if length > 1 else 0.0
    return REDUNDANCY * (bits + subset_bits(float(n_possible), float(length), length / n_possible))


@inner_kernel
def error_bits(true: int, false: int, totals: Ints) -> float:
    """To name the mistakes of rules that cover `true` positives and `false` negatives of `totals` (−, +).

    The larger of the covered and the uncovered side is expected to have its usual share of the mistakes,
    and the smaller has its count sent.
    """
    n, false_positives, false_negatives = float(totals[0] + totals[1]), float(false), float(totals[1] - true)
    covered, errors, usual = float(true + false), false_positives + false_negatives, totals[1] / n
    if covered > n - covered:
        large, in_large, expected = covered, false_positives, usual * errors
    else:
        large, in_large, expected = n - covered, false_negatives, (1 - usual) * errors
    small, in_small = n - large, errors - in_large
    bits = math.log2(n + 1) + subset_bits(large, in_large, expected / large)
    return bits + subset_bits(small, in_small, in_small / small) if small > 0 else bits


@inner_kernel
def weed(caught: Ints, lengths: Ints, order: range, totals: Ints, n_possible: int) -> float:
    """Drop in turn each rule of `order` that does not pay, and return the bits that the set then takes.

    `caught` is (rules, 2): the negatives and positives that each rule is the first to cover. A rule pays if
    it is mostly right and saves more bits than it takes. A dropped rule's line becomes zero.
    """
    false, true, bits = 0, 0, 0.0
    for r in range(len(caught)):
        false, true = false + caught[r, 0], true + caught[r, 1]
        bits += rule_bits(lengths[r], n_possible)
    for r in order:
        own = rule_bits(lengths[r], n_possible)
        without = error_bits(true - caught[r, 1], false - caught[r, 0], totals)
        if caught[r, 0] >= caught[r, 1] or without <= error_bits(true, false, totals) + own:
            false, true, bits = false - caught[r, 0], true - caught[r, 1], bits - own
            caught[r, 0], caught[r, 1] = 0, 0
    return bits + error_bits(true, false, totals)
