"""What a member of the consensus is given, and what it gives back."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.consensus.features import Features
from outsift.detectors.consensus.holdout import Holdout
from outsift.learners.forest_core import RandomForestCore


@dataclass(frozen=True)
class Grown:
    """A forest, and the (T, n) leaves that the rows reach in it."""

    forest: RandomForestCore
    leaves: Ints

    def spread(self, places: Ints) -> "Grown":
        """For a longer table, each of whose rows is a copy of the one at its place."""
        if len(places) == self.leaves.shape[1]:
            return self
        forest = copy.copy(self.forest)
        forest.groups_ = forest.groups_[places]
        return Grown(forest, self.leaves.take(places, axis=1))


@dataclass
class Lesson:
    X: FeatureMatrix
    features: Features
    labels: Ints  # (n,) from 0, with every class among them
    holdout: Holdout
    gains: Floats  # (d,) what each feature is worth: all alike, until boosting has measured it
    seed: int
    n_jobs: int | None
    grown: Grown | None = None  # once the forest's members are fitted


@dataclass(frozen=True)
class Member:
    """A fitted model. Its scores are (rows, classes), on a scale of its own on which higher means likelier."""

    held_out: Floats  # of the lesson's rows, each without the labels of its unit
    predict: Callable[[FeatureMatrix], Floats]  # of new rows, on the same scale


# Fits one or more members, and names them. It fits none to a table that it does not suit.
Teacher = Callable[[Lesson], dict[str, Member]]
