"""Rows that are copies of one record but for rounding, a little noise or a time stamp."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from outsift.arrays import Bools, Floats, Ints
from outsift.data.columns.probe import at_most, sample_rows
from outsift.data.dense import bounded
from outsift.data.encoding import FeatureMatrix
from outsift.data.equal_rows import count_near_twins
from outsift.threads import blocks, cores

_DIMENSIONS = 8  # of a random projection: enough to keep strangers apart, and few enough for a k-d tree
_NEIGHBOURS = 16  # so a row can have 15 near-copies
_JUMP = 5.0  # how many times farther than a row's copies the next row lies
_SHORT_JUMP = _JUMP**0.5
_PROBES = 1000
_MIN_ROWS = 50
_ROWS_PER_CALL = 50_000
_CELLS_AT_ONCE = 50_000  # which stay in the processor's cache
_LEAF_ROWS = 32


@dataclass(frozen=True)
class Neighbourhoods:
    """Some rows in a space of few dimensions, where nearness can be searched."""

    points: Floats
    tree: KDTree
    scale: Floats  # each column's standard deviation

    @classmethod
    def of(cls, X: FeatureMatrix, rows: Ints, columns: Bools) -> "Neighbourhoods":
        """Numbers count in deviations, and each level of a category has a random place of its own."""
        rng = np.random.default_rng(0)
        centre, scale = _centre_and_scale(X.values[at_most(rows, 10 * _PROBES)])
        numeric = columns & (X.schema.n_levels == 0) & (scale > 0)
        axes = np.zeros((len(numeric), _DIMENSIONS))
        axes[numeric] = rng.normal(size=(numeric.sum(), _DIMENSIONS)) / scale[numeric, None]
        points = np.empty((len(rows), _DIMENSIONS))
        for some in blocks(len(rows), max(_CELLS_AT_ONCE // len(numeric), 1)):
            points[some] = _deviations(X.values.take(rows[some], axis=0), centre) @ axes
        for j in np.flatnonzero(columns & (X.schema.n_levels > 0)):
            places = rng.normal(size=(X.schema.n_levels[j] + 1, _DIMENSIONS))
            points += places[np.nan_to_num(X.values[rows, j] + 1).astype(np.intp)]
        return cls(points, KDTree(points, _LEAF_ROWS, balanced_tree=False, compact_nodes=False), scale)

    def nearest(self, some: Ints) -> tuple[Floats, Ints]:
        """(len(some), neighbours) distances and places, the nearest first, without the rows themselves."""
        distances, places = self.tree.query(self.points[some], _NEIGHBOURS + 1, workers=cores())
        return distances[:, 1:], places[:, 1:]


def link_near_copies(X: FeatureMatrix, distinct: Ints, columns: Bools) -> Ints:
    """A number for each of the `distinct` rows, which near-copies share. Only `columns` are compared.

    A row's copies are the neighbours before a long jump in distance.
    """
    everyone = np.arange(len(distinct))
    if len(distinct) < _MIN_ROWS or not columns.any():
        return everyone
    space = Neighbourhoods.of(X, distinct, columns)
    if not _has_near_copies(X, distinct, columns, space):
        return everyone
    links = []
    for some in blocks(len(distinct), _ROWS_PER_CALL):
        distances, places = space.nearest(everyone[some])
        before_a_jump = _are_copies(distances)
        links.append([everyone[some][np.nonzero(before_a_jump)[0]], places[:, :-1][before_a_jump]])
    rows, others = np.concatenate(links, axis=1)
    return connected(rows, others, len(distinct))


def connected(ones: Ints, others: Ints, n: int) -> Ints:
    """A number for each of n things, shared by all that a chain of links from `ones` to `others` joins."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(ones), dtype=bool), (ones, others)), shape=(n, n))
    return np.asarray(connected_components(graph, directed=False)[1])


def _has_near_copies(X: FeatureMatrix, distinct: Ints, columns: Bools, space: Neighbourhoods) -> bool:
    """In a smooth cloud, short jumps are always commoner than long ones. So the long ones must be the commoner."""
    probes = sample_rows(len(distinct), _PROBES)
    distances, places = space.nearest(probes)
    jumps = _jumps(distances).max(axis=1)
    is_long = jumps >= _JUMP
    n_short = np.count_nonzero((jumps >= _SHORT_JUMP) & ~is_long)
    if is_long.sum() <= n_short:
        return False
    probes, distances, places = probes[is_long], distances[is_long], places[is_long]
    are_copies = _are_copies(distances)
    n_explained = sum(
        _is_a_step_away(X, distinct[probe], distinct[near], n_copies, np.where(columns, space.scale, 0))
        for probe, near, n_copies in zip(probes, places, are_copies.sum(axis=1), strict=True)
    )
    if len(probes) - n_explained <= n_short:
        return False
    # Where most columns have few values, different cases too differ in one column only, and sometimes by little.
    n_twins = count_near_twins(X.values[np.ix_(distinct, columns)], probes)
    return not np.median(n_twins > (are_copies & (distances[:, :-1] > 0)).sum(axis=1))


def _is_a_step_away(X: FeatureMatrix, row: int, near: Ints, n_copies: int, scale: Floats) -> bool:
    """Whether a row beyond the jump is about as near as the copies, but for one whole step, as from yes to no.

    The jump is then that step, and the rows before it are cases which happen to have the same answers.
    `near` are the neighbours, the copies first. A column whose `scale` is 0 does not count.
    """
    gaps = np.abs(np.nan_to_num(bounded(X.values[near]) - bounded(X.values[row])))[:, scale > 0]
    steps = np.where(X.schema.n_levels[scale > 0] > 0, gaps > 0, gaps / scale[scale > 0])
    apart = steps[n_copies:] > _SHORT_JUMP * steps[:n_copies].max(initial=0)
    return bool(((apart.sum(axis=1) == 1) & (steps[n_copies:] >= 1).any(axis=1)).any())


def _centre_and_scale(values: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation, gaps aside; 0 for one of nothing but gaps."""
    n_known = np.maximum(len(values) - np.count_nonzero(np.isnan(values), axis=0), 1)
    parts = [values[some] for some in blocks(len(values), max(_CELLS_AT_ONCE // values.shape[1], 1))]
    centre = np.sum([_deviations(own, 0.0).sum(axis=0) for own in parts], axis=0) / n_known
    squares = np.sum([np.square(_deviations(own, centre)).sum(axis=0) for own in parts], axis=0)
    return centre, np.sqrt(squares / n_known)


def _deviations(values: Floats, centre: Floats | float) -> Floats:
    """A gap has none."""
    deviations = bounded(values)
    deviations -= centre
    np.copyto(deviations, 0, where=np.isnan(deviations))
    return deviations


def _are_copies(distances: Floats) -> Bools:
    """Of all but the last neighbour, whether it comes before a long jump."""
    return np.asarray((_jumps(distances) >= _JUMP)[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)


def _jumps(distances: Floats) -> Floats:
    return np.asarray(distances[:, 1:] / (distances[:, :-1] + 1e-9))
