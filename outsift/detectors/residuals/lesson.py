"""What a member is given to learn numbers from."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Floats
from outsift.data.encoding import FeatureMatrix
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.consensus.features import Features
from outsift.detectors.consensus.holdout import Holdout


@dataclass(frozen=True)
class Lesson:
    X: FeatureMatrix
    features: Features
    z: Floats  # (n,) to predict, with a mean near 0 and a deviation near 1
    trust: Floats  # (n,) from 0 to 1: how much to learn from each row. All rows are predicted.
    holdout: Holdout
    seed: int
    n_jobs: int | None

    @classmethod
    def of(cls, rows: LabelledRows, seed: int, n_jobs: int | None) -> "Lesson":
        """With the target as given, and every row trusted."""
        holdout = Holdout.of(rows.units, rows.strata, np.random.default_rng(seed))
        return cls(rows.X, Features.of(rows.X), rows.labels, np.ones(len(rows)), holdout, seed, n_jobs)
