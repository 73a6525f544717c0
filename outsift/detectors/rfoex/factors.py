"""The three outlier factors of RF-OEX."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.config.values import Weighting
from outsift.detectors.base import ranking
from outsift.detectors.rfoex.proximity import Proximities
from outsift.detectors.rfoex.top_sets import ComparisonRows, TopSets, proximity_sums

MAX_EXACT_ROWS = 100_000
_ROUGH_REFERENCE = 1024
_FINE_REFERENCE = {"vote": 32_768, "leaf": 65_536}  # few rows share a leaf, so leaves need more
_REFINED_SHARE = 0.04


@dataclass(frozen=True)
class Factors:
    """`values` is (n, 3): OF1, OF2 and OF3. Where `estimated`, OF2 and OF3 come from a sample; OF1 never does."""

    values: Floats
    estimated: bool = False

    def scores(self, weighting: Weighting) -> Floats:
        """OF = A·OF1 + B·OF2 + C·OF3, or the product of the factors whose weight is not zero."""
        weighted = [
            weight * factor for weight, factor in zip(weighting.weights, self.values.T, strict=True) if weight
        ]
        return np.asarray(np.prod(weighted, axis=0) if weighting.product else np.sum(weighted, axis=0))

    def shares(self) -> Floats:
        """(n, 3) |OFi| / (|OF1| + |OF2| + |OF3|), or zeros where all three are zero."""
        sizes = np.abs(self.values)
        total = sizes.sum(axis=1, keepdims=True)
        return np.asarray(sizes / np.where(total > 0, total, 1))


def outlier_factors(
    proximities: Proximities,
    labels: Ints,
    *,
    max_exact_rows: int = MAX_EXACT_ROWS,
    n_jobs: int | None = None,
) -> Factors:
    """`labels` are class indices."""
    n = len(labels)
    raw = n / (proximity_sums(proximities, labels, n_jobs) / proximities.n_trees)
    OF1 = _standardised_per_class(raw, labels)
    c = raw.max() / 4
    tops = TopSets(proximities, labels, n_jobs)

    def OF2_and_OF3(rows: Ints, reference: ComparisonRows) -> Floats:
        other_class_share, mean_proximity = tops.summarise(rows, reference).T
        OF2 = c * other_class_share
        OF3 = c * (1 - mean_proximity)
        return np.column_stack([OF2, OF3])

    if n <= max_exact_rows:
        table = ComparisonRows.everything(n)
        return Factors(np.column_stack([OF1, OF2_and_OF3(table.rows, table)]))
    # A small sample places every row roughly; a large one then orders the rows that could be flagged.
    rng = np.random.default_rng(0)
    values = np.column_stack(
        [OF1, OF2_and_OF3(np.arange(n), ComparisonRows.sample(labels, _ROUGH_REFERENCE, rng))]
    )
    top = np.unique(
        [ranking(score)[: int(_REFINED_SHARE * n) + 1] for score in (OF1, values[:, 2], values.sum(axis=1))]
    )
    values[top, 1:] = OF2_and_OF3(top, ComparisonRows.sample(labels, _FINE_REFERENCE[proximities.kind], rng))
    return Factors(values, estimated=True)


def _standardised_per_class(raw: Floats, labels: Ints) -> Floats:
    """(raw − class mean) / class mean absolute deviation, or 0 where that deviation is 0."""
    standardised = np.zeros(len(raw))
    for label in np.unique(labels):
        rows = labels == label
        # Summed in sorted order, so that not even the rounding depends on the order of the rows.
        ordered = np.sort(raw[rows])
        if ordered[0] < ordered[-1]:
            mean = ordered.mean()
            standardised[rows] = (raw[rows] - mean) / np.abs(ordered - mean).mean()
    return standardised
