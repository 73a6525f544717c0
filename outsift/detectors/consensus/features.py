"""The views of a table that the members learn from, all looked up from one byte per cell."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from outsift.arrays import Array, Floats, Ints
from outsift.data.columns.probe import at_most
from outsift.data.encoding import FeatureMatrix
from outsift.learners.binning import GAP, N_BINS, Bins

_SAMPLE_CELLS = 2_000_000
_MAX_INDICATORS = 64  # per nominal feature
_INDICATOR = 1.5  # so that a change of level is about as far as two numbers usually are apart
_MAX_WIDTH = 256


@dataclass(frozen=True)
class Embedding:
    """Rows as centred float32 points: column c is tables[c, the row's bin of feature source[c]], then rotated.

    Points are made for a block of rows at a time, because the whole table could be far larger one-hot.
    """

    bins: Bins
    binned: Array  # (n, d) uint8
    source: Ints  # (width,)
    tables: Floats  # (width, 256) float32
    rotation: Floats | None = None  # (width, components) float32

    def points(self, rows: Ints | slice) -> Floats:
        """(rows, dimensions) float32."""
        cells = self.binned[rows].take(self.source, axis=1) + N_BINS * np.arange(len(self.source))
        points = self.tables.take(cells)
        return points if self.rotation is None else points @ self.rotation

    def weighted(self, weights: Floats) -> "Embedding":
        """With each of the d features stretched by its weight."""
        return replace(self, tables=self.tables * weights[self.source, None].astype(np.float32))

    def of_rows(self, X: FeatureMatrix) -> "Embedding":
        """The same view of other rows."""
        return replace(self, binned=self.bins.transform(X))

    def narrowed(self) -> "Embedding":
        """Reduced to its main principal components, if it is too wide to invert matrices of that size."""
        return self if len(self.source) <= _MAX_WIDTH else self.whitened(0.0)

    def whitened(self, power: float) -> "Embedding":
        """Principal components, each divided by its variance to this power: 0.5 would make all equal."""
        width = len(self.source)
        sample = self.points(at_most(np.arange(len(self.binned)), 4000 if width <= 1000 else 1000)).astype(
            np.float64
        )
        if width <= len(sample):
            variances, axes = np.linalg.eigh(sample.T @ sample)
        else:
            variances, axes = np.linalg.eigh(sample @ sample.T)
            axes = sample.T @ axes / np.sqrt(np.maximum(variances, 1e-6))
        variances, axes = variances[-_MAX_WIDTH:] / len(sample), axes[:, -_MAX_WIDTH:]
        rotation = axes / (np.abs(variances) + 0.03 * variances.mean() + 1e-12) ** power
        return replace(self, rotation=rotation.astype(np.float32))


@dataclass(frozen=True)
class Features:
    """`counts` and `means` are (d, 256): how many sampled rows each bin holds, and their mean value."""

    bins: Bins
    binned: Array  # (n, d) uint8
    counts: Floats
    means: Floats

    @classmethod
    def of(cls, X: FeatureMatrix) -> "Features":
        """Bin every row, and describe the bins from a sample."""
        bins = Bins.fit(X)
        binned = bins.transform(X)
        n, d = X.shape
        rows = at_most(np.arange(n), max(_SAMPLE_CELLS // d, 2000))
        values = np.nan_to_num(X.values[rows])
        values /= np.abs(values).max(axis=0) + 1e-300  # so that no square overflows
        cells = (binned[rows] + N_BINS * np.arange(d)).ravel()
        counts = np.bincount(cells, minlength=d * N_BINS).reshape(d, N_BINS)
        sums = np.bincount(cells, values.ravel(), d * N_BINS).reshape(d, N_BINS)
        return cls(bins, binned, counts.astype(np.float64), sums / np.maximum(counts, 1))

    def by_rank(self) -> Embedding:
        """Numbers as normal scores, which neither skew nor a wild cell can upset."""
        return self._embedding(ndtri(self._quantiles(self._known())))

    def by_value(self) -> Embedding:
        """Numbers as they are but for shortened tails, which keeps linear relations between columns."""
        known = self._known()
        median = np.take_along_axis(self.means, (self._quantiles(known) >= 0.5).argmax(axis=1)[:, None], 1)
        offsets = self.means - median
        return self._embedding(np.arcsinh(offsets / (2 * _mean(np.abs(offsets), known) + 1e-300)))

    def coarse(self, n_bins: int, X: FeatureMatrix | None = None) -> Array:
        """(d, n) uint8 below `n_bins`, of these rows or of `X`, with 0 for gaps and for levels too rare for a bin."""
        known, binned = self._known(), self.binned if X is None else self.bins.transform(X)
        # Half by rows and half by distinct values, so that neither a bulk nor a tail takes all the bins.
        places = (self._quantiles(known) + self._quantiles(known > 0)) / 2
        few = (known > 0).sum(axis=1, keepdims=True) < n_bins
        tables = np.where(few, (known > 0).cumsum(axis=1), 1 + places * (n_bins - 1)).astype(np.uint8)
        ranks = self._level_ranks() + 1
        tables[self.bins.nominal] = np.where(ranks < n_bins, ranks, 0)
        tables[:, GAP] = 0
        columns = np.empty(binned.shape[::-1], dtype=np.uint8)
        for j, table in enumerate(tables):
            table.take(binned[:, j], out=columns[j])
        return columns

    def _known(self) -> Floats:
        known = self.counts.copy()
        known[:, GAP] = 0
        return known

    @staticmethod
    def _quantiles(counts: Array) -> Floats:
        return np.asarray(
            (counts.cumsum(axis=1) - counts / 2 + 0.5) / (counts.sum(axis=1, keepdims=True) + 1)
        )

    def _level_ranks(self) -> Ints:
        """(nominal features, 256): 0 for each one's commonest level, and last for a gap."""
        order = np.argsort(
            -self._known()[self.bins.nominal] + (np.arange(N_BINS) == GAP), axis=1, kind="stable"
        )
        return np.argsort(order, axis=1)

    def _embedding(self, numbers: Floats) -> Embedding:
        """Standardise the numbers, with a gap at the mean, and add an indicator per common level."""
        known = self._known()
        numbers = numbers - _mean(numbers, known)
        numbers[:, GAP] = 0
        numbers /= np.sqrt(_mean(np.square(numbers), known)) + 1e-9
        common = (self._level_ranks() < _MAX_INDICATORS) & (self.counts[self.bins.nominal] > 1)
        owners, levels = np.nonzero(common)
        owners = np.flatnonzero(self.bins.nominal)[owners]
        indicators = _INDICATOR * (np.arange(N_BINS) == levels[:, None])
        indicators -= _mean(indicators, self.counts[owners])
        # A last column of zeros gives a table with no usable feature a width all the same.
        source = np.concatenate([np.flatnonzero(~self.bins.nominal), owners, [0]])
        tables = np.concatenate(
            [numbers[~self.bins.nominal], indicators, np.zeros((1, N_BINS))], dtype=np.float32
        )
        return Embedding(self.bins, self.binned, source, tables)


def _mean(values: Floats, counts: Floats) -> Floats:
    total = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return np.asarray((values * counts).sum(axis=1, keepdims=True) / total)
