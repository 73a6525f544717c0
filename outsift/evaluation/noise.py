"""Wrong labels planted on purpose, so that a detector can be scored against the truth."""

from typing import Literal, get_args

import numpy as np
from scipy.stats import rankdata
from sklearn.neighbors import NearestNeighbors

from outsift.arrays import Floats, Ints
from outsift.data.dense import DenseEncoder
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.base import count_at
from outsift.errors import InputError

NoiseKind = Literal["uniform", "pair", "one-way", "near-boundary"]
NOISE_KINDS: tuple[NoiseKind, ...] = get_args(NoiseKind)

_NEIGHBOURS = 5
_REFERENCE_ROWS = 2000  # per class, which keeps the search linear in the rows
_BOUNDARY_PULL = 4.0  # the row nearest to a boundary is e⁴ times as likely to flip as the farthest


def inject_noise(
    X: FeatureMatrix, labels: Ints, kind: NoiseKind, rate: float, rng: np.random.Generator
) -> Ints:
    """A copy of `labels` (class indices) in which exactly a share `rate` of the rows is wrong.

    - uniform: any row, to any other class.
    - pair: any row, to the next class (the last to the first).
    - one-way: rows of one class, all to one other class. Here `rate` is a share of that class alone, which is
      drawn in proportion to its size.
    - near-boundary: mostly rows that lie close to another class, to that class.
    """
    if kind not in NOISE_KINDS:
        raise InputError(f"The noise must be one of {', '.join(NOISE_KINDS)}, not {kind!r}.")
    if not 0 <= rate <= 1:
        raise InputError(f"The noise rate must be between 0 and 1, not {rate!r}.")
    classes, codes = np.unique(labels, return_inverse=True)
    n, n_classes = len(codes), len(classes)
    if n_classes < 2:
        raise InputError(f"Label noise needs at least two classes, but there are {n_classes}.")
    candidates, chances = np.arange(n), None
    if kind == "uniform":
        wrong = (codes + rng.integers(1, n_classes, n)) % n_classes
    elif kind == "pair":
        wrong = (codes + 1) % n_classes
    elif kind == "one-way":
        candidates = np.flatnonzero(codes == rng.choice(codes))
        wrong = (codes + rng.integers(1, n_classes)) % n_classes
    else:
        wrong, closeness = _nearest_other_class(X, codes, rng)
        chances = np.exp(_BOUNDARY_PULL * rankdata(closeness) / n)
        chances /= chances.sum()
    rows = rng.choice(candidates, count_at(rate, len(candidates)), replace=False, p=chances)
    noisy = np.array(labels)
    noisy[rows] = classes[wrong[rows]]
    return noisy


def _nearest_other_class(X: FeatureMatrix, codes: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Each row's nearest other class, and how near it is beside its own: from 0 to 1, and 0.5 at a boundary."""
    points = DenseEncoder.fit(X).transform(X)
    distances = np.empty((len(codes), codes.max() + 1))
    for k in range(distances.shape[1]):
        members = rng.permutation(np.flatnonzero(codes == k))[:_REFERENCE_ROWS]
        search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS + 1, len(members))).fit(points[members])
        # The very nearest is left out, because for a row of this class it is the row itself.
        nearest = search.kneighbors(points)[0][:, -_NEIGHBOURS:]
        distances[:, k] = nearest.mean(axis=1).round(6)
    rows = np.arange(len(codes))
    own = distances[rows, codes]
    distances[rows, codes] = np.inf
    return distances.argmin(axis=1), (own + 1e-9) / (own + distances.min(axis=1) + 2e-9)
