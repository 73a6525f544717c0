"""What the other rows say of each row's value: the members' predictions, and clues to how far off they may be."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from outsift.arrays import Array, Floats
from outsift.data.columns.probe import at_most
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.consensus.lesson import Member
from outsift.detectors.consensus.members import relevance
from outsift.detectors.residuals.boosting import Boosted, Effort, boost
from outsift.detectors.residuals.lesson import Lesson
from outsift.detectors.residuals.reach import Reach
from outsift.detectors.residuals.shape import Scale, Shape
from outsift.detectors.residuals.smooth import kernel_member, linear_member, wide_member

_ROUGH = Effort(rounds=40, rate=0.25, n_folds=5)
_FINE = Effort(rounds=120, rate=0.14, n_folds=5)
_CLUE = Effort(rounds=24, rate=0.12, n_folds=2)
_MAX_KERNEL_ROWS = 10_000
_SAMPLE = 20_000
_DOUBTED = 4.0  # deviations, at which a row is half trusted
_WILD = 3  # times the bulk's range: a value so far past it has no say in the scale
_DISTRUSTED = 0.05  # a row that is trusted less is taught as what the first look expects of it
_LEAST_NOISE = 0.003


class Forecast(NamedTuple):
    """Each has a row per row of the table."""

    members: Floats  # (n, M) predictions, on the scale
    roughness: Floats  # (n,) higher where rows like this one are predicted worse
    beyond: Floats  # (n,) as `Reach` has it
    piles: Floats  # (n, piles) higher where rows like this one have the pile's value

    def take(self, rows: Array | slice) -> "Forecast":
        return Forecast(*(own[rows] for own in self))


@dataclass(frozen=True)
class Forecaster:
    """The members learn from the plain values alone, so they say what a row has if it is in no pile."""

    shape: Shape
    scale: Scale
    trees: Boosted
    smooth: dict[str, Member]
    roughness: Boosted
    reach: Reach
    piles: tuple[Boosted, ...]
    n_given: int = 0  # the user's own predictions that join the members

    @classmethod
    def fit(cls, lesson: Lesson) -> "Forecaster":
        """`lesson.z` is the target as given. A first, rough fit shows which scale suits it, and which rows to doubt."""
        y, shape = lesson.z, Shape.of(lesson.z)
        plain = shape.is_plain(y)
        expected, trust, gains = _first_look(replace(lesson, trust=plain.astype(float)))
        shape = shape.with_caps(y, expected)
        some = at_most(np.flatnonzero(trust > 0.5), _SAMPLE)
        scale = Scale.fit(y[some], expected[some], shape)
        z, rough = scale(y), scale(expected)
        trust = plain * _trust(z - rough, plain)
        taught = replace(lesson, z=np.where(trust > _DISTRUSTED, z, rough), trust=trust)
        trees = boost(taught, _FINE)
        noise = np.average(np.square(taught.z - trees.held_out[:, 1]), weights=trust)
        smooth = _smooth_members(taught, gains, float(noise))
        pooled = np.mean([trees.held_out[:, 1], *(own.held_out for own in smooth.values())], axis=0)
        sizes = _normal_scores(np.abs(z - pooled), plain)
        roughness = boost(replace(lesson, z=sizes, trust=plain.astype(float)), _CLUE)
        everyone = np.ones(len(y))
        piles = tuple(
            boost(replace(lesson, z=1.0 * (y == own), trust=everyone), _ROUGH) for own in shape.piles
        )
        return cls(shape, scale, trees, smooth, roughness, Reach.of(lesson.X, gains), piles)

    @property
    def names(self) -> list[str]:
        return [
            "short_boosting",
            "boosting",
            *self.smooth,
            *(f"predictions_{i + 1}" for i in range(self.n_given)),
        ]

    def forecast(self, X: FeatureMatrix, held_out: bool = False) -> Forecast:
        """For new rows, or else for all the lesson's own, each without the values of its unit."""

        def ask(model: Boosted | Member) -> Floats:
            return model.held_out if held_out else model.predict(X)

        members = [ask(self.trees), *map(ask, self.smooth.values())]
        if self.n_given and X.predicted is not None:
            members.append(self.scale(X.predicted))
        piles = np.array([ask(own)[:, 1] for own in self.piles]).reshape(len(self.piles), len(X)).T
        return Forecast(np.column_stack(members), ask(self.roughness)[:, 1], self.reach.beyond(X), piles)


def _first_look(lesson: Lesson) -> tuple[Floats, Floats, Floats]:
    """Each row's expected value and trust, and each feature's gain, by normal scores, which no wild value upsets."""
    y, plain = lesson.z, lesson.trust > 0
    z = _normal_scores(y, plain)
    trees = boost(replace(lesson, z=z), _ROUGH)
    order = np.flatnonzero(plain)[np.argsort(y[plain])]
    expected = np.interp(trees.held_out[:, 1], z[order], y[order])
    low, high = np.quantile(y[plain], [0.05, 0.95])
    wild = np.abs(y - np.clip(y, low, high)) > _WILD * (high - low)
    return expected, plain * ~wild * _trust(z - trees.held_out[:, 1], plain), trees.gains


def _normal_scores(values: Floats, among: Array) -> Floats:
    scores = np.zeros(len(values))
    scores[among] = ndtri((pd.Series(values[among]).rank().to_numpy() - 0.5) / among.sum())
    return scores


def _trust(errors: Floats, among: Array) -> Floats:
    deviation = np.quantile(np.abs(errors[among]), 0.75) / 1.15 + 1e-6
    return np.asarray(1 / (1 + np.minimum(np.abs(errors) / (_DOUBTED * deviation), 1e3) ** 6))


def _smooth_members(lesson: Lesson, gains: Floats, noise: float) -> dict[str, Member]:
    values = lesson.features.by_value()
    members = {"linear": linear_member(lesson, values.narrowed(), 1 + noise * len(values.source))}
    if len(lesson.z) <= _MAX_KERNEL_ROWS:
        relevant = values.weighted(relevance(gains, lesson.holdout.weights.sum()))
        members["kernel"] = kernel_member(lesson, relevant, sharpness=1.0, noise=max(noise / 2, _LEAST_NOISE))
    return members | {
        f"wide_{place + 1}": wide_member(lesson, place) for place in range(len(lesson.X.vectors))
    }
