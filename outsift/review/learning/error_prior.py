"""What a table's errors may look like, before any answer: a Gaussian process on the log-odds of a wrong label."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.review.learning.opinions import Opinion
from outsift.targets import Task


@dataclass(frozen=True)
class Cause:
    """One account of how errors come about. A pair is the mean and the deviation of a term's weight."""

    trusted_nats: float  # beyond which the detector's score counts for less and less
    level: tuple[float, float]  # how many errors the table has
    score: tuple[float, float]
    second_opinion: tuple[float, float]  # the refitted classifier's doubt before any answer
    news: tuple[float, float]  # and how far the answers have moved it
    # Deviations of the effects that rows share.
    of_label: float
    of_confusion: float  # one label where one other class is likeliest
    of_region: float  # similar rows with one label
    of_boundary: float  # similar rows, of any label, for which one class is likelier than was thought
    odds: float = 1.0  # against the other accounts, until the answers tell them apart


# Slips strike at random, which is what the detector supposes, so its score is nearly all there is to know.
SLIPS = Cause(12.0, (-0.8, 0.9), (1.0, 0.25), (0.0, 0.15), (0.3, 0.3), 0.8, 0.5, 0.1, 0.1)
# Habits mislabel similar rows alike. These vouch for each other, and so hide from the detector.
HABITS = Cause(5.0, (0.5, 1.5), (0.75, 0.2), (0.0, 0.15), (1.25, 0.3), 0.6, 1.2, 0.3, 0.6)

_UNUSED = (0.0, 0.0)
CAUSES: Mapping[Task, tuple[Cause, ...]] = {
    "classes": (SLIPS, HABITS),
    "numbers": (
        # Slips, or a faulty source of like rows.
        Cause(12.0, (-0.7, 1.1), (1.2, 0.35), _UNUSED, _UNUSED, 0.4, 0.4, 0.3, 0.1),
        Cause(12.0, (0.0, 1.3), (1.0, 0.25), _UNUSED, _UNUSED, 0.6, 1.0, 1.0, 0.6),
    ),
    "none": (
        # A few stray rows at most, or whole clusters of them.
        Cause(12.0, (-4.0, 1.5), (1.5, 0.4), _UNUSED, _UNUSED, 1.0, 1.0, 1.0, 0.0, 2.0),
        Cause(12.0, (0.0, 2.0), (1.5, 0.5), _UNUSED, _UNUSED, 1.0, 1.0, 3.0, 0.0),
    ),
}


@dataclass(frozen=True)
class ErrorPrior:
    """Arrays have one entry per labelled row."""

    cause: Cause
    mean: Floats
    terms: Floats  # (n, 4), each times its weight's deviation
    labels: Ints  # an `Opinion`'s groups
    rivals: Ints  # and its confusions
    coordinates: Floats

    @classmethod
    def of(cls, cause: Cause, opinion: Opinion, coordinates: Floats) -> "ErrorPrior":
        tempered = cause.trusted_nats * np.arcsinh(opinion.score / cause.trusted_nats)
        news = opinion.doubt - opinion.first_doubt
        terms = np.column_stack([np.ones(len(news)), tempered, opinion.first_doubt, news])
        means, deviations = np.transpose([cause.level, cause.score, cause.second_opinion, cause.news])
        return cls(cause, terms @ means, terms * deviations, opinion.groups, opinion.confusions, coordinates)

    def covariance(self, some: Ints, others: Ints) -> Floats:
        label, rival = self.labels[some, None], self.rivals[some, None]
        same_label, same_rival = label == self.labels[others], rival == self.rivals[others]
        opposed = 1.0 * (label == self.rivals[others]) + (rival == self.labels[others])
        aligned = (1.0 * same_label + same_rival - opposed) / 2
        likeness = self.coordinates[some].astype(np.float64) @ self.coordinates[others].T
        return np.asarray(
            self.terms[some] @ self.terms[others].T
            + same_label * (self.cause.of_label**2 + self.cause.of_confusion**2 * same_rival)
            + likeness * (self.cause.of_region**2 * same_label + self.cause.of_boundary**2 * aligned)
        )

    def pulled(self, some: Ints, pulls: Floats) -> Floats:
        """`mean + covariance(all rows, some) @ pulls`, without that matrix."""
        every, classes = np.arange(len(self.labels)), np.arange(max(self.labels.max(), self.rivals.max()) + 1)
        by_label, by_rival = (
            pulls[:, None] * (own[some, None] == classes) for own in (self.labels, self.rivals)
        )
        confusions = by_label.T @ (self.rivals[some, None] == classes)
        near_label, near_rival = (
            self.coordinates @ (self.coordinates[some].T @ own.astype(np.float32))
            for own in (by_label, by_rival)
        )
        towards = near_rival - near_label
        return np.asarray(
            self.mean
            + self.terms @ (self.terms[some].T @ pulls)
            + self.cause.of_label**2 * by_label.sum(axis=0)[self.labels]
            + self.cause.of_confusion**2 * confusions[self.labels, self.rivals]
            + self.cause.of_region**2 * near_label[every, self.labels]
            + self.cause.of_boundary**2 * (towards[every, self.rivals] - towards[every, self.labels]) / 2
        )
