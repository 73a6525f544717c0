"""From texts and embeddings to vectors, and from those to a few components. No encoder sees a label.

They are part of a `ColumnSpec`, so their fields are JSON. numba and scikit-learn are imported late, because a table
without such columns should not wait for them.
"""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from outsift.arrays import Array, Floats, Ints
from outsift.data.cells.notation import Text
from outsift.data.columns.probe import at_most

MAX_COMPONENTS = 64

_VOCABULARY_ROWS = 20_000
_AXES_ROWS = 5000
_MAX_TERMS = 100_000
_TERMS_WITH_AXES = 12_000  # the commonest
_LEAST_LENGTH = 0.05
_MAX_DIMENSIONS = 256


@dataclass(frozen=True)
class TextEncoder:
    """tf-idf over the terms that two rows or more have, with half of a row's length in words and half in letters."""

    hashes: str  # int32, the commonest term first
    weights: str  # float16
    axes: str = ""  # float16 (the commonest terms, n_components − 1)
    n_components: int = 0
    outward: bool = False  # whether an unfamiliar text lies far out, so that it is odd by any distance

    @classmethod
    def fit(cls, text: Text) -> "TextEncoder":
        """It has no components yet."""
        from outsift.data.text.terms import N_HASHES, find_terms

        some = text.cells.take(at_most(np.arange(len(text.cells)), _VOCABULARY_ROWS)).drop_null().to_pylist()
        counts = np.bincount(find_terms(some, np.arange(N_HASHES, dtype=np.int32)).indices, minlength=1)
        shared = np.flatnonzero(counts > 1)
        hashes = shared[np.argsort(-counts[shared], kind="stable")[:_MAX_TERMS]]
        return cls(_packed(hashes, "<i4"), _packed(1 + np.log((1 + len(some)) / (1 + counts[hashes])), "<f2"))

    def with_components(self, vectors: csr_array, most: int, outward: bool = False) -> "TextEncoder":
        """Latent semantic analysis of its own `vectors`."""
        sample = vectors[at_most(np.arange(vectors.shape[0]), _AXES_ROWS)][:, :_TERMS_WITH_AXES]
        axes = _main_axes(sample, most - 1)
        return replace(self, axes=_packed(axes, "<f2"), n_components=axes.shape[1] + 1, outward=outward)

    def vectors(self, texts: Sequence[str]) -> csr_array:
        """(texts, terms) float32, of at most unit length."""
        from outsift.data.text.terms import N_HASHES, find_terms, weigh_terms

        hashes, columns = _unpacked(self.hashes, "<i4"), np.full(N_HASHES, -1, np.int32)
        columns[hashes] = np.arange(len(hashes))
        found = find_terms(texts, columns)
        weigh_terms(found, _unpacked(self.weights, "<f2").astype(np.float32), hashes % 2)
        return found

    def components(self, vectors: csr_array) -> Floats:
        """(texts, n_components): a direction on the main axes, and then how unfamiliar the text is.

        A text that shares little with the others falls near the origin, where it would pass for the most ordinary.
        """
        axes = _unpacked(self.axes, "<f2").reshape(-1, self.n_components - 1)
        padded = np.zeros((vectors.shape[1], axes.shape[1]), np.float32)
        padded[: len(axes)] = axes
        points = vectors @ padded
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        unfamiliar = 1 / (lengths + _LEAST_LENGTH)
        points *= (unfamiliar if self.outward else 1) / (lengths + 1e-6)
        return np.hstack([points, unfamiliar])


@dataclass(frozen=True)
class EmbeddingEncoder:
    """The main principal components of the user's vectors, scaled so that a typical row has unit length."""

    columns: tuple[str, ...]  # one of lists, or several of numbers
    centre: tuple[float, ...]
    scale: float
    axes: str  # float16 (len(centre), dimensions)
    n_components: int

    @classmethod
    def fit(cls, columns: tuple[str, ...], points: Floats) -> "EmbeddingEncoder":
        """`points` is (n, width), with NaN throughout a row that has none."""
        sample = points[at_most(np.flatnonzero(~np.isnan(points[:, 0])), _AXES_ROWS)].astype(np.float64)
        centre = sample.mean(axis=0)
        lengths = np.linalg.norm(sample - centre, axis=1)
        scale = float(np.median(lengths) or lengths.max() or 1)
        axes = _main_axes((sample - centre) / scale, _MAX_DIMENSIONS)
        return cls(
            columns, tuple(centre.tolist()), scale, _packed(axes, "<f2"), min(axes.shape[1], MAX_COMPONENTS)
        )

    def vectors(self, points: Floats) -> csr_array:
        """(n, dimensions) float32, sparse only in form, so that texts and embeddings have one solver."""
        axes = _unpacked(self.axes, "<f2").reshape(len(self.centre), -1).astype(np.float64)
        turned = np.nan_to_num((points - np.array(self.centre)) / self.scale, copy=False) @ axes
        return csr_array(turned.astype(np.float32))

    def components(self, vectors: csr_array) -> Floats:
        """(n, n_components)."""
        return np.asarray(vectors[:, : self.n_components].toarray())


def _main_axes(sample: Any, most: int) -> Floats:
    """(width, at most `most`) right singular vectors; one of zeros for a sample without any."""
    from sklearn.utils.extmath import randomized_svd

    if not abs(sample).sum():
        return np.zeros((sample.shape[1], 1))
    _, sizes, axes = randomized_svd(sample, min(most, *sample.shape), n_iter=2, random_state=0)
    return np.asarray(axes[sizes > 1e-4 * sizes[0]].T)  # the rest are rounding errors


def _packed(values: Floats | Ints, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()


def _unpacked(text: str, dtype: str) -> Array:
    return np.frombuffer(base64.b64decode(text), dtype)
