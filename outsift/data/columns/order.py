"""Whether a column of numbers measures something, or only names classes: do nearby values have similar rows?"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from outsift.arrays import Array, Floats, Ints
from outsift.data.columns.probe import at_most
from outsift.data.columns.stamps import find_entry_order
from outsift.data.dense import DenseEncoder
from outsift.data.encoding import FeatureMatrix

_SAMPLE = 4000
_MAX_COLUMNS = 300
_MAX_LEVELS = 12
_FULL_SAY = 10  # rows, from which one value counts as much as any other
_BY_CHANCE = 0.01  # and its square for a trend across clusters, which few cases may show by luck
_NEARLY_AS_ALIKE = 0.5  # the likeness of adjacent values' rows, as a share of that of one value's own rows


class Order(NamedTuple):
    """Each is true only beyond chance. Values count as the cases, since the rows of a class are no trend."""

    trend: bool  # some feature rises or falls with the value
    clusters: bool  # the rows of a value are far more like each other than like those of the next value


def find_order(values: Floats, features: pd.DataFrame) -> Order:
    """`values` may have gaps."""
    rows = at_most(np.flatnonzero(~np.isnan(values)), _SAMPLE)
    sample = features.iloc[rows, at_most(np.arange(features.shape[1]), _MAX_COLUMNS)]
    # Classes that were entered one after another have times and serial numbers in the order of their codes.
    sample = sample.drop(columns=find_entry_order(sample, pd.factorize(values[rows])[0]))
    firsts = ~sample.duplicated().to_numpy()  # copies would make any value look like a cluster
    _, codes, sizes = np.unique(values[rows][firsts], return_inverse=True, return_counts=True)
    if len(sizes) < 4 or not sample.shape[1]:
        return Order(False, False)
    points, weights = _points(sample[firsts]), np.minimum(sizes, _FULL_SAY)
    centres = pd.DataFrame(points).groupby(codes).mean().to_numpy()
    middle = np.average(centres, axis=0, weights=weights)
    squares = np.bincount(codes, np.square(points - middle).sum(axis=1))
    centres = centres - middle
    clusters = _has_clusters(centres, squares, sizes, weights)
    return Order(_chance_of_trend(centres, weights) < _BY_CHANCE ** (1 + clusters), clusters)


def _points(sample: pd.DataFrame) -> Floats:
    X = FeatureMatrix.of(sample)
    ranks = np.where(X.schema.n_levels > 0, X.values, pd.DataFrame(X.values).rank())
    X = X.schema.wrap(ranks)
    return DenseEncoder.fit(X, max_indicators=_MAX_LEVELS).transform(X)


def _chance_of_trend(centres: Floats, weights: Ints) -> float:
    """A t-test of the feature whose means correlate best with the values' ranks, allowing for the choice."""
    ranks = np.arange(len(centres)) - np.average(np.arange(len(centres)), weights=weights)
    products = np.square((weights * ranks) @ centres)
    r2 = (products / (weights @ np.square(ranks) * (weights @ np.square(centres)) + 1e-12)).max()
    freedom = weights.sum() ** 2 / np.square(weights).sum() - 2
    t = np.sqrt(max(freedom, 0) * r2 / max(1 - r2, 1e-12))
    return float(2 * centres.shape[1] * stdtr(freedom, -t))


def _has_clusters(centres: Floats, squares: Array, sizes: Ints, weights: Ints) -> bool:
    """Likeness is the mean dot product of two different rows. `squares` sums each value's rows' own."""
    shared = sizes > 1
    if shared.sum() < 3:
        return False
    own = (np.square(sizes) * np.square(centres).sum(axis=1) - squares) / np.maximum(sizes * (sizes - 1), 1)
    steps = np.pad((centres[1:] * centres[:-1]).sum(axis=1), 1, mode="edge")
    excess = (weights * (_NEARLY_AS_ALIKE * own - (steps[1:] + steps[:-1]) / 2))[shared]
    t = excess.mean() * np.sqrt(len(excess)) / (excess.std(ddof=1) + 1e-12)
    return bool(stdtr(len(excess) - 1, -t) < _BY_CHANCE)
