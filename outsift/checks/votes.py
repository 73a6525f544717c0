"""What a forest says of its own training rows, each by the trees that did not learn from it."""

from dataclasses import dataclass, replace

import numpy as np

from outsift.arrays import Array, Floats, Ints
from outsift.data.encoding import FeatureMatrix, Schema
from outsift.learners.binning import Bins
from outsift.learners.forest_core import RandomForestCore
from outsift.threads import blocks, in_threads

_ROWS_PER_CALL = 8192


@dataclass(frozen=True)
class Poll:
    """Some training rows, binned once: on a wide table that costs far more than a pass through the trees."""

    forest: RandomForestCore
    places: Ints  # among the training rows
    binned: Array

    @classmethod
    def of(cls, forest: RandomForestCore, X: FeatureMatrix, places: Ints) -> "Poll":
        """`X` holds all training rows."""
        return cls(forest, places, forest.bins_.transform(X.schema.wrap(X.values[places])))

    def smaller(self, n_trees: int, some: Ints) -> "Poll":
        """By the first trees, on some of these rows."""
        return Poll(self.forest.first(n_trees), self.places[some], self.binned[some])

    def with_column(self, j: int, values: Floats) -> "Poll":
        """As if the rows had these values for feature j."""
        bins, binned = self.forest.bins_, self.binned.copy()
        column = Schema.numeric(1).wrap(values[:, None])
        binned[:, j] = Bins(bins.edges[[j]], bins.nominal[[j]]).transform(column)[:, 0]
        return replace(self, binned=binned)

    def shares(self) -> Floats:
        """(rows, classes) of the votes."""
        counts = np.concatenate(in_threads(self._counts, blocks(len(self.places), _ROWS_PER_CALL)))
        return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))

    def _counts(self, some: slice) -> Ints:
        forest, n_rows, n_classes = self.forest, some.stop - some.start, len(self.forest.classes_)
        cells = np.arange(n_rows) * n_classes + forest.binned_votes(self.binned[some])
        impartial = ~forest.in_bag_.take(forest.groups_[self.places[some]], axis=1)
        return np.bincount(cells.compress(impartial.ravel()), minlength=n_rows * n_classes).reshape(
            n_rows, -1
        )
