"""Rules from partial C4.5 trees (Frank and Witten 1998)."""

from typing import NamedTuple

import numpy as np

from outsift.arrays import Array, Floats, Ints
from outsift.kernels import inner_kernel, kernel
from outsift.learners.nodes import (
    NO_NODE,
    PRUNING_SLACK,
    Growth,
    added_errors,
    enter,
    expand,
    make_leaf,
    plant,
)
from outsift.learners.ranks import GAP
from outsift.learners.splits import LEAF, TINY, Search, best_test, x_log_x

CONDITION = np.dtype([("feature", "i8"), ("cut", "i8"), ("branch", "i8"), ("share", "f8")])


class Found(NamedTuple):
    """The rules so far. Rule r's conditions are `first[r]` up to `first[r + 1]`."""

    conditions: Array  # of CONDITION, whose fields are as a node's
    first: Ints  # (n + 2,)
    counts: Floats  # (n + 1, k); a rule takes a row's weight at least


@kernel
def find_rules(growth: Growth, search: Search, found: Found) -> int:
    """Cover all rows with rules and return their number, or 0 if there is too little room."""
    nodes, n_rows = growth.nodes, len(search.labels)
    for row in range(n_rows):
        growth.rows[row], growth.weights[row] = row, 1.0
    found.first[0], n_rules = 0, 0
    while True:
        plant(growth, search.labels, n_rows)
        last = _grow_partial_tree(growth, search)
        if last == NO_NODE:
            return 0
        leaf = _heaviest_leaf(nodes, last)
        start = found.first[n_rules]
        length = _write_path(nodes, leaf, found.conditions[start:])
        if length < 0:
            return 0
        for c in range(found.counts.shape[1]):
            found.counts[n_rules, c] = growth.counts[leaf, c]
        n_rules += 1
        found.first[n_rules] = start + length
        if length == 0:
            return n_rules
        n_rows = _remove_covered(growth, search.data.ranks, n_rows, found.conditions[start : start + length])


@inner_kernel
def _grow_partial_tree(growth: Growth, search: Search) -> int:
    """Expand until a subtree survives pruning and return its top; 0 if none does, NO_NODE without room."""
    nodes, at, arriving = growth.nodes, 0, True
    while True:
        node = nodes[at]
        if arriving and _too_pure(growth, at, search.min_leaf):
            node["feature"] = LEAF
        elif arriving:
            if at != 0:
                enter(growth, at)
            own = slice(node["start"], node["stop"])
            test = best_test(search, growth.rows[own], growth.weights[own], growth.counts[at])
            node["feature"], node["cut"] = test
            if node["feature"] != LEAF:
                if not expand(growth, at, search.data, search.labels, search.tally):
                    return NO_NODE
                at = _link_by_entropy(growth, at, search.xlogx)
                continue
        else:
            as_tree = 0.0
            for child in range(node["first"], node["first"] + node["n_children"]):
                as_tree += nodes[child]["estimate"]
            if node["estimate"] >= as_tree + PRUNING_SLACK + TINY:
                return at
            make_leaf(growth, at)
        if at == 0:
            return at
        arriving = node["link"] != NO_NODE
        at = node["link"] if arriving else node["parent"]


@inner_kernel
def _too_pure(growth: Growth, at: int, min_leaf: float) -> bool:
    """Whether pruning is sure to undo whatever is grown here, so that the search can be spared.

    That is so if the node's errors add less to its estimate than any split must: what two pure leaves of the
    least weight cost over one. It is common where rows with gaps leave a trace in every branch.
    """
    node, confidence, z = growth.nodes[at], growth.confidence, growth.z
    if node["errors"] >= 1:
        return False
    split = 2 * added_errors(min_leaf, 0.0, confidence, z) - added_errors(2 * min_leaf, 0.0, confidence, z)
    return bool(node["estimate"] - added_errors(node["weight"], 0.0, confidence, z) < split)


@inner_kernel
def _link_by_entropy(growth: Growth, at: int, xlogx: Floats) -> int:
    """Chain a node's children from the lowest entropy up, ties in branch order, and return the first."""
    nodes, first, size = growth.nodes, growth.nodes[at]["first"], growth.nodes[at]["n_children"]
    keys = growth.places[:size]
    for i in range(size):
        entropy = x_log_x(nodes[first + i]["weight"], xlogx)
        for c in range(growth.counts.shape[1]):
            entropy -= x_log_x(growth.counts[first + i, c], xlogx)
        entropy = entropy / nodes[first + i]["weight"] if entropy > TINY else 0.0
        keys[i] = int(entropy / TINY + 0.5) * size + i
    _sort(keys)
    following = NO_NODE
    for i in range(size - 1, -1, -1):
        child = first + keys[i] % size
        nodes[child]["link"], following = following, child
    return following


@inner_kernel
def _sort(keys: Ints) -> None:
    """Shell's sort: numba's own allocates, and most nodes have two children."""
    step = len(keys)
    while step > 1:
        step = (step + 1) // 3
        for i in range(step, len(keys)):
            while i >= step and keys[i - step] > keys[i]:
                keys[i - step], keys[i] = keys[i], keys[i - step]
                i -= step


@inner_kernel
def _heaviest_leaf(nodes: Array, last: int) -> int:
    """Of equals, the first in branch order. Every leaf hangs on the path from the root to `last`."""
    if nodes[last]["feature"] == LEAF:
        return last
    best, below, at = NO_NODE, NO_NODE, last
    while at != NO_NODE:
        from_below, best = best, NO_NODE
        for child in range(nodes[at]["first"], nodes[at]["first"] + nodes[at]["n_children"]):
            leaf = from_below if child == below else child
            if nodes[leaf]["feature"] == LEAF and (
                best == NO_NODE or nodes[leaf]["weight"] > nodes[best]["weight"] + TINY
            ):
                best = leaf
        below, at = at, nodes[at]["parent"]
    return best


@inner_kernel
def _write_path(nodes: Array, leaf: int, conditions: Array) -> int:
    """Write the tests from the root down to `leaf` and return their number, or −1 if they do not fit."""
    length, at = 0, leaf
    while at != 0:
        length, at = length + 1, nodes[at]["parent"]
    if length > len(conditions):
        return -1
    at = leaf
    for i in range(length - 1, -1, -1):
        node, parent, condition = nodes[at], nodes[nodes[at]["parent"]], conditions[i]
        condition["feature"], condition["cut"] = parent["feature"], parent["cut"]
        condition["branch"], condition["share"] = node["branch"], node["share"]
        at = node["parent"]
    return length


@inner_kernel
def _remove_covered(growth: Growth, ranks: Ints, n_rows: int, rule: Array) -> int:
    """Keep of each row what the rule does not cover, and return how many rows are left."""
    kept = 0
    for i in range(n_rows):
        row, covered = growth.rows[i], 1.0
        for j in range(len(rule)):
            own, cut = ranks[rule[j]["feature"], row], rule[j]["cut"]
            if own == GAP:
                covered *= rule[j]["share"]
            elif (1 + (own > cut) if cut else own) != rule[j]["branch"]:
                covered = 0.0
                break
        if covered < 1 - TINY:
            growth.rows[kept], growth.weights[kept] = row, growth.weights[i] * (1 - covered)
            kept += 1
    return kept
