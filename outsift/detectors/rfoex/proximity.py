"""Random-forest proximities, held as one signature per row instead of an n × n matrix."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from outsift.arrays import Array, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.errors import InputError
from outsift.learners.forest_core import Forest, RandomForestCore
from outsift.threads import in_threads

Kind = Literal["vote", "leaf"]


def check_kind(kind: Kind) -> Kind:
    if kind not in ("vote", "leaf"):
        raise InputError(f"proximity must be 'vote' or 'leaf', not {kind!r}.")
    return kind


@dataclass(frozen=True)
class Proximities:
    """Prox(p, q) is the share of trees t with signatures[t, p] == signatures[t, q].

    `signatures` is (T, n) int32, none negative: each tree's predicted class (`vote`) or its leaf (`leaf`).
    """

    signatures: Ints
    kind: Kind

    @classmethod
    def of(cls, forest: Forest, X: FeatureMatrix, kind: Kind) -> "Proximities":
        """Pass every row down every tree. Only trees for classes can vote."""
        if check_kind(kind) == "vote" and isinstance(forest, RandomForestCore):
            return cls(forest.votes(X), "vote")
        return cls(forest.leaves(X), "leaf")

    @property
    def n_trees(self) -> int:
        return len(self.signatures)

    def __len__(self) -> int:
        return int(self.signatures.shape[1])

    def matrix(self, rows: Array | None = None, columns: Array | None = None) -> Floats:
        """The dense (len(rows), len(columns)) part of the proximity matrix; None means every row."""
        left = self.signatures if rows is None else self.signatures[:, rows]
        right = self.signatures if columns is None else self.signatures.take(columns, axis=1)
        matrix = np.empty((left.shape[1], right.shape[1]))

        def fill(row: int) -> None:
            matrix[row] = (right == left[:, row, None]).sum(axis=0, dtype=np.uint32) / self.n_trees

        in_threads(fill, range(len(matrix)), n_jobs=None if right.size > 10**6 else 1)
        return matrix
