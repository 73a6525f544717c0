"""Growing, collapsing and pruning a C4.5 tree in one walk (Quinlan 1993, chapters 2 to 4)."""

from outsift.arrays import Array, Ints
from outsift.kernels import inner_kernel, kernel
from outsift.learners.nodes import (
    NO_NODE,
    PRUNING_SLACK,
    UNDECIDED,
    Growth,
    enter,
    expand,
    make_leaf,
    plant,
    rate_as_leaf,
)
from outsift.learners.splits import LEAF, TINY, Search, best_test

COLLAPSE_SLACK = 1e-3

_DONE, _RAISED, _NO_ROOM = 0, 1, 2


@kernel
def grow_tree(growth: Growth, search: Search, prune: bool) -> bool:
    """Build the tree on all rows. False if `growth` has too little room."""
    nodes, n = growth.nodes, len(search.labels)
    for row in range(n):
        growth.rows[row], growth.weights[row] = row, 1.0
    plant(growth, search.labels, n)
    at, arriving = 0, True
    regrown = NO_NODE  # the top of the subtree that is being pruned again after a raising
    while True:
        node = nodes[at]
        if arriving:
            if node["feature"] == UNDECIDED:
                own = slice(node["start"], node["stop"])
                test = best_test(search, growth.rows[own], growth.weights[own], growth.counts[at])
                node["feature"], node["cut"], node["n_children"] = test[0], test[1], 0
            if node["feature"] != LEAF:
                if not _branch_out(growth, search, at):
                    return False
                at = node["first"]
                enter(growth, at)
                continue
        elif regrown == NO_NODE and _collapses(nodes, at):
            make_leaf(growth, at)
        elif prune:
            outcome = _prune(growth, search, at)
            if outcome == _NO_ROOM:
                return False
            if outcome == _RAISED:
                arriving, regrown = True, at if regrown == NO_NODE else regrown
                continue
        if at == 0:
            return True
        regrown = NO_NODE if at == regrown else regrown
        arriving = not _is_last(nodes, at)
        at = at + 1 if arriving else node["parent"]
        if arriving:
            enter(growth, at)


@inner_kernel
def _is_last(nodes: Array, at: int) -> bool:
    parent = nodes[nodes[at]["parent"]]
    return bool(at + 1 == parent["first"] + parent["n_children"])


@inner_kernel
def _copy_test(nodes: Array, source: int, to: int) -> None:
    old, new = nodes[source], nodes[to]
    new["feature"], new["cut"] = old["feature"], old["cut"]
    new["first"], new["n_children"] = old["first"], old["n_children"]


@inner_kernel
def _branch_out(growth: Growth, search: Search, at: int) -> bool:
    """Expand a node. If it has children already, the new ones take over their tests."""
    nodes, node = growth.nodes, growth.nodes[at]
    old, n_old = node["first"], node["n_children"]
    end = old + n_old
    if not expand(growth, at, search.data, search.labels, search.tally):
        return False
    for new in range(node["first"], node["first"] + node["n_children"] if n_old else 0):
        while old < end and nodes[old]["branch"] < nodes[new]["branch"]:
            old += 1
        nodes[new]["feature"], nodes[new]["link"] = LEAF, NO_NODE
        if old < end and nodes[old]["branch"] == nodes[new]["branch"]:
            _copy_test(nodes, old, new)
            nodes[new]["link"] = old
    return True


@inner_kernel
def _collapses(nodes: Array, at: int) -> bool:
    """Whether the subtree as grown, whose errors the node now takes, is no better than a leaf."""
    node, errors = nodes[at], 0.0
    for child in range(node["first"], node["first"] + node["n_children"]):
        errors += nodes[child]["errors"]
    as_leaf, node["errors"] = node["errors"], errors
    return bool(errors >= as_leaf - COLLAPSE_SLACK)


@inner_kernel
def _prune(growth: Growth, search: Search, at: int) -> int:
    """Keep a node whose children are pruned, make it a leaf, or put its largest branch in its place."""
    nodes, node = growth.nodes, growth.nodes[at]
    as_leaf, as_tree, largest = node["estimate"], 0.0, node["first"]
    for child in range(node["first"], node["first"] + node["n_children"]):
        as_tree += nodes[child]["estimate"]
        if nodes[child]["weight"] > nodes[largest]["weight"] - TINY:
            largest = child
    as_branch = (
        as_leaf if nodes[largest]["feature"] == LEAF else _estimate_raised(growth, search, at, largest)
    )
    if as_branch < 0:
        return _NO_ROOM
    slack = PRUNING_SLACK + TINY
    if as_leaf < as_tree + slack and as_leaf < as_branch + slack:
        make_leaf(growth, at)
    elif as_branch < as_tree + slack:
        _copy_test(nodes, largest, at)
        return _RAISED
    else:
        node["estimate"] = as_tree
    return _DONE


@inner_kernel
def _estimate_raised(growth: Growth, search: Search, parent: int, largest: int) -> float:
    """The estimated errors of the subtree at `largest` on all its parent's rows; −1 if there is no room.

    The rows go down a copy of the subtree. In a table without gaps no weight depends on another row, so
    only the siblings' rows need go, and they add to the counts that the leaves have.
    """
    nodes, top = growth.nodes, growth.used[0]
    growth.used[0] += 1
    _copy_test(nodes, largest, top)
    source, kept, free = nodes[parent], nodes[largest], nodes[parent]["free"]
    start, stop, estimate = source["start"], source["stop"], 0.0
    if not search.data.has_gaps:
        start, estimate = free, kept["estimate"]
        for i in range(source["stop"] - source["start"] - (kept["stop"] - kept["start"])):
            place = source["start"] + i
            place += kept["stop"] - kept["start"] if place >= kept["start"] else 0
            growth.rows[free], growth.weights[free] = growth.rows[place], growth.weights[place]
            free += 1
        stop = free
    nodes[top]["start"], nodes[top]["stop"], nodes[top]["free"] = start, stop, free
    at = top
    while True:
        node = nodes[at]
        if node["feature"] != LEAF:
            if not _branch_out(growth, search, at):
                return -1.0
            at = node["first"]
        else:
            if not search.data.has_gaps and node["link"] != NO_NODE:
                for c in range(growth.counts.shape[1]):
                    growth.counts[at, c] += growth.counts[node["link"], c]
                rate_as_leaf(growth, at)
                estimate -= nodes[node["link"]]["estimate"]
            estimate += node["estimate"]
            while at != top and _is_last(nodes, at):
                at = nodes[at]["parent"]
            if at == top:
                growth.used[0] = top
                return float(estimate)
            at += 1
        if nodes[at]["feature"] != LEAF:
            enter(growth, at)


@kernel
def breadth_first(nodes: Array, order: Ints) -> int:
    """List the nodes that pruning left in the tree, and return their number."""
    order[0], size, done = 0, 1, 0
    while done < size:
        node = nodes[order[done]]
        done += 1
        if node["feature"] == LEAF:
            node["n_children"], node["cut"] = 0, 0
        for child in range(node["n_children"]):
            order[size] = node["first"] + child
            size += 1
    return size
