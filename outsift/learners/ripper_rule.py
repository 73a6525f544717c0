"""Growing and pruning one RIPPER rule (Cohen 1995).

A rule is a (length, 3) array of conditions (feature, lowest rank, highest rank). No condition takes rank 0,
so a gap meets none.
"""

from typing import NamedTuple

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.kernels import inner_kernel
from outsift.learners.ranks import GAP, Ranked, Tally, tally
from outsift.learners.splits import TINY

NO_LIMIT = 2**31


class Problem(NamedTuple):
    """One class against the rest."""

    data: Ranked
    positive: Ints  # (n,) uint32, 1 for the class
    min_covered: int
    folds: int
    n_possible: int  # conditions that the table allows
    tally: Tally
    ones: Floats  # (n,)
    log2: Floats  # of 1..n + 1


@inner_kernel
def conditions_met(ranks: Ints, rule: Ints, row: int) -> int:
    """How many of the rule's conditions the row meets before it fails one."""
    for i in range(len(rule)):
        if not rule[i, 1] <= ranks[rule[i, 0], row] <= rule[i, 2]:
            return i
    return len(rule)


@inner_kernel
def keep(ranks: Ints, rule: Ints, rows: Ints, covered: bool, out: Ints) -> int:
    """Write the rows that the rule covers, or the others, to `out`, which may be `rows`; and count them."""
    size = 0
    for i in range(len(rows)):
        out[size] = row = rows[i]
        size += (conditions_met(ranks, rule, row) == len(rule)) == covered
    return size


@inner_kernel
def count_positives(positive: Ints, rows: Ints) -> int:
    """How many of `rows` are in the class."""
    count = 0
    for i in range(len(rows)):
        count += positive[rows[i]]
    return count


@inner_kernel
def divide(problem: Problem, rows: Ints, out: Ints) -> int:
    """Write `rows` to `out` with a random, stratified fold at the end, and return how many precede it."""
    positives = count_positives(problem.positive, rows)
    held = (len(rows) + problem.folds - 1) // problem.folds
    held_positives = positives // problem.folds
    front, back = 0, len(rows)
    for side in range(2):
        left, wanted = (positives, held_positives) if side else (len(rows) - positives, held - held_positives)
        for i in range(len(rows)):
            if problem.positive[rows[i]] == side:
                hold = np.random.random() * left < wanted  # noqa: NPY002 (numba keeps this state per thread)
                out[back - 1 if hold else front] = rows[i]
                front, back, left, wanted = front + 1 - hold, back - hold, left - 1, wanted - hold
    return front


@inner_kernel
def grow(problem: Problem, rule: Ints, length: int, rows: Ints) -> int:
    """Add conditions to `rule[:length]` while one has a FOIL gain, and return the new length.

    `rows` is overwritten. Each condition shuts out a row at least, which bounds the room that `rule` needs.
    """
    ranks, size = problem.data.ranks, len(rows)
    start = 0
    while True:
        size = keep(ranks, rule[start:length], rows[:size], True, rows)
        if _best_condition(problem, rows[:size], rule[length]) < problem.min_covered:
            return length
        start, length = length, length + 1


@inner_kernel
def _best_condition(problem: Problem, rows: Ints, condition: Ints) -> int:
    """Write the condition with the highest FOIL gain and return its positives; 0 if none gains."""
    data, log2, found, counts = problem.data, problem.log2, problem.tally.ranks, problem.tally.counts
    positives = count_positives(problem.positive, rows)
    if positives == len(rows):
        return 0
    before, best_gain, best_positives = log2[positives] - log2[len(rows)], 0.0, 0
    for j in range(len(data.ranks)):
        size = tally(data.ranks[j], data.n_ranks[j], rows, problem.ones, problem.positive, 2, problem.tally)
        start = int(found[0] == GAP)
        p_above = positives - start * int(counts[1])
        t_above = len(rows) - start * int(counts[0] + counts[1])
        p_below, t_below, nominal = 0, 0, data.n_levels[j] > 0
        for i in range(start, size):
            p, t = int(counts[2 * i + 1]), int(counts[2 * i] + counts[2 * i + 1])
            p_below, t_below = (p, t) if nominal else (p_below + p, t_below + t)
            gain = p_below * (log2[p_below] - log2[t_below] - before)
            if gain > best_gain + TINY:
                best_gain, best_positives = gain, p_below
                condition[0], condition[1], condition[2] = j, found[i] if nominal else 1, found[i]
            gain = 0.0 if nominal else p_above * (log2[p_above] - log2[t_above] - before)
            if gain > best_gain + TINY:
                best_gain, best_positives = gain, p_above
                condition[0], condition[1], condition[2] = j, found[i], NO_LIMIT
            p_above, t_above = p_above - p, t_above - t
    return best_positives


@inner_kernel
def prune(problem: Problem, rule: Ints, rows: Ints, by_accuracy: bool, stopped: Ints) -> int:
    """The length of the rule's best prefix on `rows`, and of equals the shortest.

    A prefix is worth (p + 1) / (t + 2), or its accuracy on all the rows. `stopped` is scratch space.
    """
    for i in range(len(rule) + 1):
        stopped[i, 0], stopped[i, 1] = 0, 0
    for i in range(len(rows)):
        stopped[conditions_met(problem.data.ranks, rule, rows[i]), problem.positive[rows[i]]] += 1
    p, t = count_positives(problem.positive, rows), len(rows)
    negatives, best, best_worth = t - p, 0, (p + 1) / (t + 2)
    for i in range(len(rule)):
        p, t = p - stopped[i, 1], t - stopped[i, 0] - stopped[i, 1]
        worth = (p + negatives - (t - p)) / len(rows) if by_accuracy else (p + 1) / (t + 2)
        if worth > best_worth:
            best, best_worth = i + 1, worth
    return best
