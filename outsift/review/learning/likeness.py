"""Coordinates in which the product of two rows says how alike they are, by Nyström's method."""

from dataclasses import replace

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.consensus.features import Embedding, Features
from outsift.detectors.consensus.kernel_ridge import matern, spread
from outsift.threads import blocks

_WORK = 4e9  # rows × landmarks², which is what one refit costs
_LANDMARKS = (48, 800)
_SHARPNESS = 2.2
_WHITENING = 0.35
_STRETCH = 0.25  # a power. A stronger one would let columns that fit by chance vouch for wrong labels.
_LEAST_RELEVANCE = 0.05
_ROWS_AT_ONCE = 4096


def coordinates(rows: LabelledRows, rng: np.random.Generator) -> Floats:
    """(n, m) float32. Likeness is the mean of two Matérn kernels: on ranks, and on decorrelated values."""
    n, features = len(rows), Features.of(rows.X)
    landmarks = np.sort(rng.permutation(n)[: int(np.clip(np.sqrt(_WORK / n), *_LANDMARKS))])
    ranks = _stretched(features.by_rank(), rows.strata, np.sort(rng.permutation(n)[:_ROWS_AT_ONCE]))
    views = ranks.narrowed(), features.by_value().whitened(_WHITENING)
    anchors = [view.points(landmarks) for view in views]
    rates = [_SHARPNESS / spread(points) for points in anchors]

    def likeness(some: Ints | slice) -> Floats:
        each = (matern(v.points(some), a, rate) for v, a, rate in zip(views, anchors, rates, strict=True))
        return np.asarray(sum(each) / len(views))

    variances, axes = np.linalg.eigh(likeness(landmarks).astype(np.float64))
    basis = (axes / np.sqrt(np.abs(variances) + 1e-3)).astype(np.float32)
    placed = np.empty((n, len(landmarks)), dtype=np.float32)
    for some in blocks(n, _ROWS_AT_ONCE):
        placed[some] = likeness(some) @ basis
    return placed


def _stretched(view: Embedding, labels: Ints, some: Ints) -> Embedding:
    """Each dimension counts by the share of its variance that lies between the target's strata, if it has several."""
    if not labels.any():
        return view
    points, classes = view.points(some), labels[some, None] == np.unique(labels[some])
    between = (np.square(classes.T @ points) / classes.sum(axis=0)[:, None]).sum(axis=0)
    shares = between / (np.square(points).sum(axis=0) + 1e-6)
    stretch = (shares / (shares.mean() + 1e-12) + _LEAST_RELEVANCE) ** _STRETCH
    return replace(view, tables=view.tables * stretch[:, None].astype(np.float32))
