"""What a table's errors may look like, before any answer: a Gaussian process on the log-odds of a wrong label."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Floats, Ints

# A detector is never as sure as its extreme scores say, so beyond this many nats they count for less and less.
_TRUSTED_NATS = 5.0
# Each term's weight, as a mean and a deviation.
_LEVEL = (0.0, 1.5)  # how many errors the table has
_SCORE = (0.75, 0.2)
_SECOND_OPINION = (0.0, 0.15)  # the refitted classifier's doubt before any answer
_NEWS = (1.25, 0.3)  # and how far the answers have moved it
# Deviations of effects that rows share.
_OF_LABEL = 0.6
_OF_CONFUSION = 1.2  # one label where one other class is likeliest
_OF_REGION = 0.3  # similar rows with one label
_OF_BOUNDARY = (
    0.6  # similar rows, for which one class is likelier than was thought, whichever label they have
)


def as_score(log_odds: Floats) -> Floats:
    """The detector's score that would give these log-odds before any answer."""
    return np.asarray(_TRUSTED_NATS * np.sinh(log_odds / _SCORE[0] / _TRUSTED_NATS))


@dataclass(frozen=True)
class ErrorPrior:
    """Arrays have one entry per labelled row."""

    mean: Floats
    terms: Floats  # (n, 4), each times its weight's deviation
    labels: Ints
    rivals: Ints
    coordinates: Floats

    @classmethod
    def of(
        cls,
        score: Floats,
        first_doubt: Floats,
        doubt: Floats,
        labels: Ints,
        rivals: Ints,
        coordinates: Floats,
    ) -> "ErrorPrior":
        tempered = _TRUSTED_NATS * np.arcsinh(score / _TRUSTED_NATS)
        terms = np.column_stack([np.ones(len(score)), tempered, first_doubt, doubt - first_doubt])
        means, deviations = np.transpose([_LEVEL, _SCORE, _SECOND_OPINION, _NEWS])
        return cls(terms @ means, terms * deviations, labels, rivals, coordinates)

    def covariance(self, some: Ints, others: Ints) -> Floats:
        label, rival = self.labels[some, None], self.rivals[some, None]
        same_label, same_rival = label == self.labels[others], rival == self.rivals[others]
        opposed = 1.0 * (label == self.rivals[others]) + (rival == self.labels[others])
        aligned = (1.0 * same_label + same_rival - opposed) / 2
        likeness = self.coordinates[some].astype(np.float64) @ self.coordinates[others].T
        return np.asarray(
            self.terms[some] @ self.terms[others].T
            + same_label * (_OF_LABEL**2 + _OF_CONFUSION**2 * same_rival)
            + likeness * (_OF_REGION**2 * same_label + _OF_BOUNDARY**2 * aligned)
        )

    def pulled(self, some: Ints, pulls: Floats) -> Floats:
        """`mean + covariance(all rows, some) @ pulls`, without that matrix."""
        every, classes = np.arange(len(self.labels)), np.arange(self.labels.max() + 1)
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
            + _OF_LABEL**2 * by_label.sum(axis=0)[self.labels]
            + _OF_CONFUSION**2 * confusions[self.labels, self.rivals]
            + _OF_REGION**2 * near_label[every, self.labels]
            + _OF_BOUNDARY**2 * (towards[every, self.rivals] - towards[every, self.labels]) / 2
        )
