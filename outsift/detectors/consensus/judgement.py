"""From the members' scores to a judgement of each label."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import methodcaller
from typing import NamedTuple

import numpy as np
import pandas as pd

from outsift.arrays import Bools, Floats, Ints
from outsift.detectors.base import Scores
from outsift.detectors.consensus.evidence import shows_errors
from outsift.detectors.consensus.flips import NoiseFit, fit_noise_models
from outsift.detectors.consensus.holdout import Holdout
from outsift.detectors.consensus.outvoted import outvoted_odds
from outsift.detectors.consensus.sample import MAX_CELLS, Scaling, draw_sample
from outsift.detectors.consensus.trust import is_borne_out, is_predictable
from outsift.threads import blocks

_RANKING_RATE = 0.03
_TEMPER = 0.1  # the power of the odds against routes that a ranking heeds
_SURE = 0.85  # the probability from which a label is suggested
_MIN_BLOCK = 500  # rows
_WEAK = 0.04  # the share of the labels' entropy that the columns must explain to say anything about a row
_TYPICAL = 0.15  # a doubtful row looks more like the rival class than this share of that class's own rows do
_LIFT = 1.5  # and its cells speak this many times as strongly for the rival as for its label


class _Reading(NamedTuple):
    """What the model says of each row, before any doubt about the model itself. Every array is (n,)."""

    scores: Floats
    p_wrong: Floats
    rival: Ints
    p_rival: Floats
    p_label: Floats  # how likely the row's label was, before it was seen
    expected: Ints  # the label that was likeliest
    p_expected: Floats


@dataclass(frozen=True)
class Pool:
    """The members as they were pooled. `members` are their (n, K) scores, and `blindness` is (n,)."""

    fit: NoiseFit
    scaling: Scaling
    prior: Floats  # (K,) the class shares

    def shares(self, members: Sequence[Floats]) -> Floats:
        """(n, K) the probability of each true class, before the label is seen."""
        scaled = (self.scaling(members, some) for some in self._blocks(len(members[0])))
        return np.hstack([self.fit.mean(methodcaller("shares", own)) for own in scaled]).T

    def read(
        self, members: Sequence[Floats], blindness: Floats, labels: Ints, weights: Floats
    ) -> tuple[_Reading, Floats]:
        """Each row's reading, and the (K,) nats by which each label is told better than by guessing."""
        predictability, parts = np.zeros(len(self.prior)), []
        for some in self._blocks(len(labels)):
            guessed = np.outer(self.prior, blindness[some])
            beliefs = _beliefs(self.fit, self.scaling(members, some), guessed, labels[some])
            predictability += _gain_over_guessing(beliefs[0], labels[some], self.prior) @ weights[some]
            parts.append(_read(beliefs, labels[some]))
        return _Reading(*map(np.concatenate, zip(*parts, strict=True))), predictability

    def _blocks(self, n: int) -> list[slice]:
        return blocks(n, max(MAX_CELLS // len(self.prior), _MIN_BLOCK))


@dataclass(frozen=True)
class Judge:
    """A pool, and how far the table bears it out. The arrays are (K,)."""

    pool: Pool
    trust: Floats
    typical: Floats  # the `p_label` from which a row looks like a class
    doubtable: Bools  # the classes whose rows may be called ambiguous
    shows_errors: bool
    weak: bool

    @property
    def flips(self) -> Floats:
        """(K, K), as far as each label is trusted."""
        flips = self.trust * self.pool.fit.mean(lambda model: model.flips)
        flips[np.diag_indices(len(flips))] += 1 - flips.sum(axis=1)
        return flips

    def score(self, members: Sequence[Floats], blindness: Floats, labels: Ints) -> Scores:
        """Of rows that had no part in the fit."""
        return self.scores(self.pool.read(members, blindness, labels, np.ones(len(labels)))[0], labels)

    def scores(self, reading: _Reading, labels: Ints) -> Scores:
        trust, prior, rival = self.trust[labels], self.pool.prior, reading.expected
        p_wrong = trust * reading.p_wrong
        suggested = np.where(trust * reading.p_rival >= _SURE, reading.rival, -1)
        # Each class sets its own bar, so that none is doubted for being rare.
        lift = (reading.p_expected / prior[rival]) / (reading.p_label / prior[labels])
        is_like_rival = (rival != labels) & (reading.p_expected >= self.typical[rival]) & (lift > _LIFT)
        ambiguous = (p_wrong <= 0.5) & is_like_rival & self.doubtable[labels]
        return Scores(
            reading.scores, p_wrong, suggested, reading.rival, ambiguous, self.shows_errors, self.weak
        )


def fit_judge(
    members: Sequence[Floats], blindness: Floats, labels: Ints, holdout: Holdout, rng: np.random.Generator
) -> tuple[Judge, Scores]:
    """Pool the members' held-out (n, K) scores, and read each row under the fitted models."""
    sample, scaling = draw_sample(members, labels, holdout.weights, rng)
    fit, sizes = fit_noise_models(sample), np.bincount(labels, holdout.weights)
    pool = Pool(fit, scaling, sizes / sizes.sum())
    reading, predictability = pool.read(members, blindness, labels, holdout.weights)
    reading = _with_outvoting(reading, labels, holdout)

    recognised, claimed = (
        np.bincount(labels, holdout.weights * own) for own in (reading.expected == labels, reading.p_wrong)
    )
    known = is_predictable(predictability, recognised, sizes)
    trust = known * is_borne_out(claimed / sizes, predictability, fit.gain)
    believed = pd.Series(reading.p_label).where(trust[labels] * reading.p_wrong <= 0.5)
    typical = believed.groupby(labels).quantile(_TYPICAL).to_numpy()

    surprise, entropy = -holdout.weights @ np.log(reading.p_label), -sizes @ np.log(pool.prior)
    weak = bool(surprise > (1 - _WEAK) * entropy)
    judge = Judge(
        pool, trust, typical, (known > 0) & (not weak), not weak and shows_errors(sample, fit), weak
    )
    return judge, judge.scores(reading, labels)


def _beliefs(fit: NoiseFit, scaled: Floats, guessed: Floats, labels: Ints) -> Floats:
    """(3, K, n) probabilities: of each label; of each true class given the label; and the same for ranking.

    `guessed` (K, n) is the part of each row's true class that is left to the class shares, because the row is blind.
    A ranking must order the rows even where no flip is proven. So it supposes a little more even noise, and gives the
    routes their chance unless the table rules them out: people's errors mostly run along a few.
    """
    n_classes, (even, routed) = len(guessed), (p for p, _ in fit.models)
    routed = max(routed, routed**_TEMPER / (routed**_TEMPER + even**_TEMPER))
    even_noise = _RANKING_RATE / (n_classes - 1) * (labels != np.arange(n_classes)[:, None])
    beliefs = np.zeros((3, *guessed.shape))
    for (p, model), p_ranking in zip(fit.models, (1 - routed, routed), strict=True):
        shares = np.maximum(1 - guessed.sum(axis=0), 0) * model.shares(scaled) + guessed
        joint = shares * model.flips.take(labels, axis=1)
        noisier = joint + shares * even_noise
        beliefs += (
            p * (model.flips.T @ shares),
            p * joint / joint.sum(axis=0),
            p_ranking * noisier / noisier.sum(axis=0),
        )
    return beliefs


def _gain_over_guessing(expected: Floats, labels: Ints, prior: Floats) -> Floats:
    """(K, n) nats by which the model tells better than the class shares whether a row has each label."""
    own, guess = labels == np.arange(len(prior))[:, None], prior[:, None]
    return np.asarray(np.log(np.where(own, expected / guess, (1 - expected) / (1 - guess))))


def _read(beliefs: Floats, labels: Ints) -> _Reading:
    """Split the `_beliefs` into each row's own label and the others. Overwrites the former."""
    rows = np.arange(len(labels))
    p_label, right, right_if_noisier = beliefs[:, labels, rows]
    expected = beliefs[0].argmax(axis=0), beliefs[0].max(axis=0)
    beliefs[:, labels, rows] = 0
    _, rivals, rivals_if_noisier = beliefs
    scores = np.log(rivals_if_noisier.sum(axis=0)) - np.log(right_if_noisier)
    wrong = rivals.sum(axis=0)
    return _Reading(
        scores, wrong / (wrong + right), rivals.argmax(axis=0), rivals.max(axis=0), p_label, *expected
    )


def _with_outvoting(reading: _Reading, labels: Ints, holdout: Holdout) -> _Reading:
    """Multiply the odds of the rival class, for each row that the others of its unit outvote."""
    factors = outvoted_odds(holdout.units, labels, reading.rival, reading.p_wrong)
    raised = (factors - 1) * reading.p_rival
    p_wrong, p_rival = (
        np.minimum((p + raised) / (1 + raised), 1) for p in (reading.p_wrong, reading.p_rival)
    )
    return reading._replace(scores=reading.scores + np.log(factors), p_wrong=p_wrong, p_rival=p_rival)
