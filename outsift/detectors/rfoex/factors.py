"""The three outlier factors of RF-OEX."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.config.values import Weighting
from outsift.detectors.rfoex.leaf_sums import weighted_sums
from outsift.detectors.rfoex.proximity import Proximities
from outsift.detectors.rfoex.top_sets import ComparisonRows, TopSets, proximity_sums

MAX_EXACT_ROWS = 100_000
_ROUGH_REFERENCE = 1024
_FINE_REFERENCE = {"vote": 32_768, "leaf": 65_536}  # few rows share a leaf, so leaves need more
_MANY_NEW_ROWS = 20_000
_REFINED_SHARE = 0.04
_ROUNDING = 1e-12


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
    OF1 = _standardised_per_class(raw, labels, raw, labels)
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
    scores, most = (OF1, values[:, 2], values.sum(axis=1)), int(_REFINED_SHARE * n) + 1
    top = np.unique([np.argpartition(-score, most - 1)[:most] for score in scores])
    values[top, 1:] = OF2_and_OF3(top, ComparisonRows.sample(labels, _FINE_REFERENCE[proximities.kind], rng))
    return Factors(values, estimated=True)


def joining_factors(
    proximities: Proximities,
    labels: Ints,
    new: Ints,
    new_labels: Ints,
    max_exact_rows: int,
    n_jobs: int | None,
) -> Factors:
    """The factors of rows with the signatures `new`, each as one more row of its class, on the known rows' scale."""
    n, known, sums = len(labels), proximities.signatures, np.zeros(len(new_labels))
    for label in np.unique(new_labels):
        own, asked = known.compress(labels == label, axis=1), new.compress(new_labels == label, axis=1)
        sums[new_labels == label] = weighted_sums(own, np.ones(own.shape[1]), asked, n_jobs)
    known_raw = n / (proximity_sums(proximities, labels, n_jobs) / proximities.n_trees)
    OF1 = _standardised_per_class(n / (1 + sums / proximities.n_trees), new_labels, known_raw, labels)
    c = known_raw.max() / 4
    size = _FINE_REFERENCE[proximities.kind] // (4 if len(new_labels) > _MANY_NEW_ROWS else 1)
    estimated = n > max_exact_rows or (n > size and len(new_labels) > _MANY_NEW_ROWS)
    reference = (
        ComparisonRows.sample(labels, size, np.random.default_rng(0))
        if estimated
        else ComparisonRows.everything(n)
    )
    tops = TopSets(
        Proximities(np.hstack([known, new]), proximities.kind), np.append(labels, new_labels), n_jobs, n
    )
    other_class_share, mean_proximity = tops.summarise(n + np.arange(len(new_labels)), reference).T
    sizes = np.bincount(labels)[new_labels]
    others = sizes / (sizes + 1)  # p itself takes the last place in Top(p)
    OF2 = c * others * other_class_share
    OF3 = c * others * (1 - mean_proximity)
    return Factors(np.column_stack([OF1, OF2, OF3]), estimated)


@dataclass(frozen=True)
class Company:
    """For rows without classes, where Alike(p, q), from 0 to 1, stands for "q is in C(p)"."""

    alike: Floats  # Σ Prox(p, q) × Alike(p, q)
    near: Floats  # Σ Prox(p, q)
    n: int  # the rows q that those sums are over

    def with_self(self) -> "Company":
        """For new rows, since a known row counts itself."""
        return Company(self.alike + 1, self.near + 1, self.n)

    def factors(self, known: "Company") -> Factors:
        """On the scale of the `known` rows."""
        raw, known_raw = self.n / self.alike, self.n / known.alike
        c = known_raw.max() / 4
        OF1 = _standardised(raw, known_raw)
        OF2 = c * np.maximum(1 - self.alike / self.near, 0)
        OF3 = c * np.maximum(1 - self.near / self.n, 0)
        return Factors(np.column_stack([OF1, OF2, OF3]))


def _standardised_per_class(raw: Floats, labels: Ints, known_raw: Floats, known_labels: Ints) -> Floats:
    standardised = np.zeros(len(raw))
    for label in np.unique(labels):
        standardised[labels == label] = _standardised(raw[labels == label], known_raw[known_labels == label])
    return standardised


def _standardised(raw: Floats, known: Floats) -> Floats:
    """(raw − mean) / mean absolute deviation, both of `known`, or 0 where that deviation is 0."""
    ordered = np.sort(known)  # so that not even the rounding depends on the order of the rows
    if ordered[-1] - ordered[0] <= _ROUNDING * ordered[-1]:
        return np.zeros(len(raw))
    mean = ordered.mean()
    return np.asarray((raw - mean) / np.abs(ordered - mean).mean())
