"""Placing rows in a plane so that those which a forest keeps together lie together."""

import numpy as np
from scipy.linalg import eigh

from outsift.arrays import Floats, Ints
from outsift.blas import serial_blas
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.rfoex.proximity import Proximities
from outsift.evaluation.folds import stratified_sample
from outsift.learners.forest_core import RandomForestCore

_TRAINING_ROWS = 2000
_ROUNDS = 150
_JITTER = 0.008  # of the map, so that rows with equal leaves all show


def map_rows(data: LabelledRows, shown: Ints, seed: int) -> Floats:
    """(len(shown), 2) in the unit square, for a few hundred of the labelled rows.

    The run's own forest will not do: it gives a wrong row a leaf of its own, and in a large table two sampled rows
    hardly ever share one. This forest has leaves too large for either.
    """
    train = data.take(stratified_sample(data.labels, None, min(_TRAINING_ROWS, len(data)), seed))
    forest = RandomForestCore(60, min_leaf=max(3, min(20, len(train) // 40)), random_state=seed)
    proximity = Proximities.of(forest.fit(train.X, train.labels), data.X.take(shown), "leaf").matrix()
    rng = np.random.default_rng(seed)
    with serial_blas():  # on matrices this small, BLAS's threads wait for seconds where another core is busy
        places = _spread(proximity, _classical_scaling(proximity, rng))
    places += rng.normal(0, _JITTER * np.ptp(places, axis=0), places.shape)
    return np.asarray((places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9))


def _classical_scaling(proximity: Floats, rng: np.random.Generator) -> Floats:
    """Breiman's layout, as a start. Alone, it draws most tables as a star of thin arms."""
    centred = proximity - proximity.mean(axis=0) - proximity.mean(axis=1, keepdims=True) + proximity.mean()
    axes = eigh(centred, subset_by_index=(len(centred) - 2, len(centred) - 1))[1][:, ::-1]
    return np.asarray(axes * np.sqrt(len(axes)) + rng.normal(0, 0.1, axes.shape))


def _spread(proximity: Floats, start: Floats) -> Floats:
    """t-SNE's descent, with the proximities as affinities. scikit-learn's takes longer than the rest of the report."""
    n = len(proximity)
    affinity = proximity**2 + 1e-5
    np.fill_diagonal(affinity, 0)
    affinity /= affinity.sum(axis=1, keepdims=True)
    affinity = ((affinity + affinity.T) / (2 * n)).astype(np.float32)
    places, velocity = start.astype(np.float32), np.zeros((n, 2), dtype=np.float32)
    for _ in range(_ROUNDS):
        lengths = (places**2).sum(axis=1) + 0.5
        nearness = 1 / (places @ (-2 * places.T) + lengths + lengths[:, None])
        pull = (affinity - nearness / (nearness.sum() - n)) * nearness
        velocity = 0.8 * velocity + n * (pull @ places - pull.sum(axis=1, keepdims=True) * places)
        places += velocity
    return places
