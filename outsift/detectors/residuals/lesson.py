"""What a member is given to learn numbers from."""

from dataclasses import dataclass

from outsift.arrays import Floats
from outsift.data.encoding import FeatureMatrix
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
