"""What a forest says of its own training rows, each by the trees that did not learn from it."""

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.learners.forest_core import RandomForestCore


def impartial_votes(forest: RandomForestCore, X: FeatureMatrix, places: Ints) -> Floats:
    """(len(places), classes) shares. `X` holds the training rows at `places`, perhaps with cells changed."""
    n_classes, impartial = len(forest.classes_), ~forest.in_bag_[:, forest.groups_[places]]
    cells = (np.arange(len(places)) * n_classes + forest.votes(X))[impartial]
    counts = np.bincount(cells, minlength=len(places) * n_classes).reshape(-1, n_classes)
    return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
