"""Features as one byte each, so that a tree finds its splits by counting instead of sorting."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Array, Bools, Floats
from outsift.data.encoding import FeatureMatrix
from outsift.kernels import kernel
from outsift.threads import blocks, in_threads

N_BINS = 256
GAP = 0  # the bin of a missing value, and of a level too rare to have its own
_ROWS_FOR_EDGES = 100_000


@dataclass(frozen=True)
class Bins:
    """`edges` is (d, 255), each row ascending and padded with infinity.

    A number goes to the first bin b ≥ 1 with value ≤ edges[j, b − 1]. A level goes to the bin b whose
    edges[j, b − 1] is its code. A feature with at most 255 distinct values loses nothing.
    """

    edges: Floats
    nominal: Bools

    @classmethod
    def fit(cls, X: FeatureMatrix) -> "Bins":
        """Space the edges evenly over the distinct values, which keeps a rare tail apart from a common bulk."""
        nominal = X.schema.n_levels > 0
        columns = np.array(X.values[:: -(-len(X) // _ROWS_FOR_EDGES)].T, order="C")
        columns.sort(axis=1)
        edges = np.full((X.shape[1], N_BINS - 1), np.inf)
        _place_edges(columns, edges)
        for j in np.flatnonzero(nominal):
            levels, counts = np.unique(columns[j][~np.isnan(columns[j])], return_counts=True)
            common = np.sort(levels[np.argsort(-counts, kind="stable")[: N_BINS - 1]])
            edges[j] = np.pad(common, (0, N_BINS - 1 - len(common)), constant_values=np.inf)
        return cls(edges, nominal)

    def transform(self, X: FeatureMatrix) -> Array:
        """(n, d) uint8 in C order."""
        binned = np.empty(X.shape, dtype=np.uint8)
        in_threads(
            lambda rows: _look_up(X.values[rows], self.edges, self.nominal, binned[rows]),
            blocks(len(X), 50_000),
        )
        return binned


@kernel
def _place_edges(columns: Floats, edges: Floats) -> None:
    """Fill `edges` with midpoints between distinct values. Each row of `columns` is sorted, NaN last."""
    midpoints = np.empty(columns.shape[1])
    for j in range(len(columns)):
        count = 0
        for i in range(1, columns.shape[1]):
            low, high = columns[j, i - 1], columns[j, i]
            if low < high:
                middle = low / 2 + high / 2
                midpoints[count] = middle if middle < high else low
                count += 1
        kept = min(count, N_BINS - 2)
        for b in range(kept):
            edges[j, b] = midpoints[(2 * b + 1) * count // (2 * kept)]


@kernel
def _look_up(values: Floats, edges: Floats, nominal: Bools, binned: Array) -> None:
    for i in range(len(values)):
        for j in range(values.shape[1]):
            value = values[i, j]
            below, step = 0, N_BINS // 2
            while step:
                below += step * (edges[j, below + step - 1] < value)
                step >>= 1
            known = edges[j, min(below, N_BINS - 2)] == value if nominal[j] else value == value
            binned[i, j] = below + 1 if known else GAP
