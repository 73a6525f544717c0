"""The `Consensus` estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from outsift.arrays import Array, Ints
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.consensus.core import ConsensusCore
from outsift.detectors.consensus.lesson import Teacher
from outsift.detectors.estimator import DetectorEstimator


class Consensus(DetectorEstimator, ConsensusCore):
    """Gives each labelled row the probability that its label is wrong.

    Several models score each row without having seen its label. Their weights, and the rates at which labels
    flip between classes, are fitted to the given labels, so no clean ones are needed. `fit_predict` gives −1 to
    the rows that are more likely wrong than right, or to the top share of them if `contamination` is a number.
    `extra_members` join the pool: see `lesson.py`.

    After `fit`, with one entry per row:

    - `outlier_scores_`: higher for odder rows. It ranks all rows, even where `p_wrong_` is 0.
    - `p_wrong_`: the probability that the label is wrong; 0 throughout a class that the features do not predict.
    - `rival_index_`: the likeliest other class, as an index into `classes_`.
    - `suggested_index_`, `suggested_labels_`: the rival where it is at least 85 % sure, else −1 and None.
    - `ambiguous_`: true for the rows that are not more likely wrong, but look like another class.

    `member_weights_` maps each model to its share of the pool. `flip_matrix_[k, j]` is the estimated share of true
    class k that is labelled j. `p_wrong_` supposes that labels can be wrong at all: `shows_errors_` says whether the
    table itself bears that out, and `weak_` that its columns barely predict the label. `notes_` are sentences for
    the user, such as that their predictions were left out.
    """

    def __init__(
        self,
        *,
        contamination: Any = "auto",
        extra_members: Sequence[Teacher] = (),
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(extra_members=extra_members, random_state=random_state, n_jobs=n_jobs)
        self.contamination = contamination

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Score the rows. Copies of a row, and rows that share a value of `groups`, never vouch for each other."""
        coded = self._code_training(X)
        return self._fit(LabelledRows.build(coded, self._code_labels(y, len(coded)), groups))

    @property
    def suggested_labels_(self) -> Array:
        return np.asarray(np.array([*self.classes_.tolist(), None], dtype=object)[self.suggested_index_])

    def _outliers(self) -> Ints:
        return np.flatnonzero(self.p_wrong_ > 0.5) if self.contamination == "auto" else super()._outliers()
