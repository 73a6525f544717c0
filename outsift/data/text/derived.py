"""What a table's texts, embeddings and predictions have become, and how that joins its plain features."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from outsift.arrays import Array, Floats
from outsift.data.cells.notation import Text
from outsift.data.encoding import FeatureMatrix, Origin, Schema
from outsift.data.text.cells import read_points, read_texts
from outsift.data.text.encoders import EmbeddingEncoder, TextEncoder

Encoder = TextEncoder | EmbeddingEncoder


@dataclass(frozen=True)
class Encoded:
    """One text or embedding column. Every array has an entry for each row."""

    encoder: Encoder
    vectors: csr_array
    components: Floats  # NaN where the cell is blank
    texts: pa.Array | None = None

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str, encoder: Encoder) -> "Encoded":
        if isinstance(encoder, EmbeddingEncoder):
            return cls.of_points(read_points(frame, encoder.columns, len(encoder.centre)), encoder)
        text = read_texts(frame[name])
        return cls.of_text(text, encoder.vectors(distinct_texts(text)), encoder)

    @classmethod
    def of_points(cls, points: Floats, encoder: EmbeddingEncoder) -> "Encoded":
        vectors = encoder.vectors(points)
        return cls(encoder, vectors, np.where(np.isnan(points[:, :1]), np.nan, encoder.components(vectors)))

    @classmethod
    def of_text(cls, text: Text, vectors: csr_array, encoder: TextEncoder) -> "Encoded":
        """`vectors` are those of `distinct_texts(text)`."""
        components = encoder.components(vectors)
        components[np.asarray(text.written.is_null())] = np.nan
        return cls(encoder, vectors[text.codes], components[text.codes], text.cells)


@dataclass(frozen=True)
class Derived:
    """`encoded` has the embeddings before the texts."""

    encoded: Mapping[str, Encoded] = field(default_factory=dict)
    predicted: Floats | None = None  # (n, classes) probabilities, or (n, models) numbers

    def beside(self, plain: Floats, schema: Schema, rows: Array | slice = slice(None)) -> FeatureMatrix:
        """The whole features of some rows, given their `plain` ones."""
        whole = isinstance(rows, slice) and rows == slice(None)
        predicted = None if self.predicted is None else self.predicted[rows]
        parts = [own.components[rows] for own in self.encoded.values()]
        if schema.only_predictions and predicted is not None:
            parts = [predicted]
        vectors = tuple(own.vectors if whole else own.vectors[rows] for own in self.encoded.values())
        return FeatureMatrix(
            np.concatenate([plain, *parts], axis=1, out=np.empty((len(plain), len(schema.names))))
            if parts
            else plain,
            schema,
            vectors,
            predicted,
        )


def extended(plain: Schema, encoders: Iterable[tuple[str, Encoder]]) -> Schema:
    """With the components of each named column."""
    for name, own in encoders:
        origin: Origin = "text" if isinstance(own, TextEncoder) else "embedding"
        plain = plain.with_derived([name] * own.n_components, origin)
    return plain


def distinct_texts(text: Text) -> list[str]:
    return list(text.written.fill_null("").to_pylist())
