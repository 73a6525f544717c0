"""RIPPER's rule set for one class: covering it, and optimising the rules (Cohen 1995).

Both are one procedure. A pass reconsiders each old rule and then covers the positives that are left, and the
first pass has no old rules.
"""

from typing import NamedTuple

import numpy as np

from outsift.arrays import Ints
from outsift.kernels import inner_kernel, kernel
from outsift.learners.description_length import error_bits, weed
from outsift.learners.ripper_rule import Problem, conditions_met, divide, grow, keep, prune

MAX_SURPLUS_BITS = 64.0


class RuleSet(NamedTuple):
    """Rule r is `conditions[first[r] : first[r + 1]]`."""

    conditions: Ints  # (all, 3)
    first: Ints


class Pass(NamedTuple):
    """The scratch space of a pass. A rule's place counts the new rules first, then the old ones after them."""

    rows: Ints  # uint32; those that no new rule covers come first
    divided: Ints  # the rows to grow on, then those to prune on
    growing: Ints
    later: Ints  # by row: the first old rule after the current place that covers it, or their number
    totals: Ints  # negatives and positives
    caught: Ints  # (places, 2) the negatives and positives that each rule is the first to cover
    lengths: Ints  # (places,)
    drafts: Ints  # (2, longest, 3) the new or replacing rule, and the revised one
    stopped: Ints  # (longest + 1, 2)


def learn_rules(problem: Problem, rows: Ints, n_optimisations: int, seed: int) -> RuleSet:
    """The rules that tell the positives among `rows` from the others."""
    n, positives = len(rows), np.count_nonzero(problem.positive[rows])
    rules = RuleSet(np.empty((0, 3), np.int64), np.zeros(1, np.int64))
    for turn in range(1 + n_optimisations):
        # Every added rule covers a positive, and every added condition shuts out a row.
        places, longest = len(rules.first) + positives, len(rules.conditions) + n + 1
        state = Pass(
            rows.copy(),
            np.empty_like(rows),
            np.empty_like(rows),
            np.zeros(len(problem.positive), np.int64),
            np.array([n - positives, positives]),
            np.empty((places, 2), np.int64),
            np.empty(places, np.int64),
            np.empty((2, longest, 3), np.int64),
            np.empty((longest + 1, 2), np.int64),
        )
        conditions, n_rules = _one_pass(problem, rules, state, turn > 0, (seed + turn) % 2**32)
        lengths, pays = state.lengths[:n_rules], state.caught[:n_rules, 1] > 0
        rules = RuleSet(conditions[pays.repeat(lengths)], np.concatenate(([0], lengths[pays])).cumsum())
    return rules


@kernel
def _one_pass(problem: Problem, old: RuleSet, state: Pass, optimising: bool, seed: int) -> tuple[Ints, int]:
    """The new rules' conditions, and the number of rules. One that should go has caught nothing."""
    np.random.seed(seed)  # noqa: NPY002 (numba keeps this state per thread)
    conditions, size = np.empty((16, 3), np.int64), 0
    n_old, place, n_rows = len(old.first) - 1, 0, len(state.rows)
    positives, least_bits = state.totals[1], error_bits(0, 0, state.totals)
    while positives:
        rows = state.rows[:n_rows]
        draft, length = _choose(problem, old, state, place, rows)
        rule = (
            old.conditions[old.first[place] : old.first[place + 1]]
            if draft < 0
            else state.drafts[draft, :length]
        )
        bits = _bits_with(problem, old, state, place, rule, rows)
        if place >= n_old:
            wrong, right = state.caught[place, 0], state.caught[place, 1]
            if length == 0 or wrong >= right or bits > least_bits + MAX_SURPLUS_BITS:
                break
            least_bits = bits if bits < least_bits else least_bits
        if size + len(rule) > len(conditions):
            full, conditions = conditions, np.empty((2 * (size + len(rule)), 3), np.int64)
            _copy(full[:size], conditions)
        _copy(rule, conditions[size:])
        n_rows = keep(problem.data.ranks, rule, rows, False, rows)
        size, positives, place = size + len(rule), positives - state.caught[place, 1], place + 1
    if optimising:
        weed(state.caught[:place], state.lengths, range(place - 1, -1, -1), state.totals, problem.n_possible)
    return conditions[:size], place


@inner_kernel
def _choose(problem: Problem, old: RuleSet, state: Pass, place: int, rows: Ints) -> tuple[int, int]:
    """Which draft should stand at `place`, and its length. Draft −1 is the old rule."""
    n_old, nothing = len(old.first) - 1, old.conditions[:0]
    n_growing = divide(problem, rows, state.divided)
    growing, pruning = state.divided[:n_growing], state.divided[n_growing : len(rows)]
    if place >= n_old:
        return 0, _draft(problem, state, state.drafts[0], nothing, growing, pruning, False)

    # Rows that a later rule would cover anyway say nothing about this rule's effect on the whole set.
    _look_ahead(problem, old, state.later, place, rows)
    size = 0
    for i in range(len(pruning)):
        pruning[size] = row = pruning[i]
        size += state.later[row] == n_old
    rule = old.conditions[old.first[place] : old.first[place + 1]]
    best, best_length, best_bits = -1, len(rule), _bits_with(problem, old, state, place, rule, rows)
    for draft in range(1, -1, -1):
        own, start = state.drafts[draft], rule if draft else nothing
        length = _draft(problem, state, own, start, growing, pruning[:size], True)
        bits = _bits_with(problem, old, state, place, own[:length], rows) if length else np.inf
        if bits < best_bits - 1e-6:
            best, best_length, best_bits = draft, length, bits
    return best, best_length


@inner_kernel
def _draft(
    problem: Problem, state: Pass, rule: Ints, start: Ints, growing: Ints, pruning: Ints, by_accuracy: bool
) -> int:
    """Grow `start` into `rule`, prune that, and return its length."""
    _copy(start, rule)
    size = keep(problem.data.ranks, start, growing, True, state.growing)
    length = grow(problem, rule, len(start), state.growing[:size])
    return prune(problem, rule[:length], pruning, by_accuracy, state.stopped)


@inner_kernel
def _look_ahead(problem: Problem, old: RuleSet, later: Ints, place: int, rows: Ints) -> None:
    """Move `later` past `place`, so that a pass tries each old rule on a row once at most."""
    for i in range(len(rows)):
        if later[rows[i]] <= place:
            r = place + 1
            while r < len(old.first) - 1:
                rule = old.conditions[old.first[r] : old.first[r + 1]]
                if conditions_met(problem.data.ranks, rule, rows[i]) == len(rule):
                    break
                r += 1
            later[rows[i]] = r


@inner_kernel
def _bits_with(problem: Problem, old: RuleSet, state: Pass, place: int, rule: Ints, rows: Ints) -> float:
    """The description length with `rule` at `place`, less the later rules that would then not pay."""
    caught, n_old = state.caught, len(old.first) - 1
    end = n_old if n_old > place else place + 1
    for r in range(place, end):
        caught[r, 0], caught[r, 1] = 0, 0
        state.lengths[r] = old.first[r + 1] - old.first[r] if r > place else len(rule)
    for i in range(len(rows)):
        row = rows[i]
        if conditions_met(problem.data.ranks, rule, row) == len(rule):
            caught[place, problem.positive[row]] += 1
        elif place < state.later[row] < n_old:
            caught[state.later[row], problem.positive[row]] += 1
    return weed(caught[:end], state.lengths, range(place + 1, end), state.totals, problem.n_possible)


@inner_kernel
def _copy(source: Ints, to: Ints) -> None:
    for i in range(len(source)):
        to[i, 0], to[i, 1], to[i, 2] = source[i, 0], source[i, 1], source[i, 2]


@kernel
def remove_covered(ranks: Ints, rules: RuleSet, rows: Ints, labels: Ints, counts: Ints) -> int:
    """Count by class into `counts[r]` the rows that rule r is the first to cover.

    The other rows move to the front of `rows`, and their number is returned.
    """
    n_rows = len(rows)
    for r in range(len(counts)):
        rule = rules.conditions[rules.first[r] : rules.first[r + 1]]
        for i in range(n_rows):
            counts[r, labels[rows[i]]] += 1
        n_rows = keep(ranks, rule, rows[:n_rows], False, rows)
        for i in range(n_rows):
            counts[r, labels[rows[i]]] -= 1
    return n_rows
