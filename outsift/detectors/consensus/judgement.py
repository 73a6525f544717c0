"""From the members' scores to a judgement of each label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from outsift.arrays import Bools, Floats, Ints
from outsift.detectors.consensus.evidence import shows_errors
from outsift.detectors.consensus.flips import NoiseFit, fit_noise_models
from outsift.detectors.consensus.holdout import Holdout
from outsift.detectors.consensus.outvoted import outvoted_odds
from outsift.detectors.consensus.pooling import NoiseModel
from outsift.detectors.consensus.sample import MAX_CELLS, Scaling, draw_sample
from outsift.detectors.consensus.trust import belief, recognition
from outsift.threads import blocks

_RANKING_RATE = 0.05
_SURE = 0.85
_WEAK = 0.04  # the share of the labels' entropy that the columns must explain to say anything about a row
_TYPICAL = 0.15  # a doubtful row looks more like the rival class than this share of that class's own rows do
_LIFT = 1.5  # and its cells speak this many times as strongly for the rival as for its label


@dataclass(frozen=True)
class Judgement:
    """`Consensus` documents most of these."""

    fit: NoiseFit
    scaling: Scaling
    member_weights: Floats
    flips: Floats
    scores: Floats
    p_wrong: Floats
    rival: Ints
    suggested: Ints
    ambiguous: Bools
    shows_errors: bool
    weak: bool


class _Reading(NamedTuple):
    """What the model says of each row, before any doubt about the model itself. Every array is (n,)."""

    scores: Floats
    p_wrong: Floats
    rival: Ints
    p_rival: Floats
    p_label: Floats  # how likely the row's label was, before it was seen
    expected: Ints  # the label that was likeliest
    p_expected: Floats


def judge(
    members: Sequence[Floats], blindness: Floats, labels: Ints, holdout: Holdout, rng: np.random.Generator
) -> Judgement:
    """Pool the members' (n, K) scores, and read each row under the fitted models.

    As far as a row is `blind`, its true class is judged by the class shares alone.
    """
    (n, n_classes), weights = members[0].shape, holdout.weights
    sample, scaling = draw_sample(members, labels, weights, rng)
    fit = fit_noise_models(sample)

    sizes, evidence, parts = np.bincount(labels, weights), np.zeros(n_classes), []
    prior = sizes / sizes.sum()
    for some in blocks(n, 1 + MAX_CELLS // n_classes):
        scaled = scaling(members, some)
        seen, guessed = 1 - blindness[some], np.outer(prior, blindness[some])
        each = [
            p * _beliefs(model, seen * model.shares(scaled) + guessed, labels[some])
            for p, model in fit.models
        ]
        beliefs = np.sum(each, axis=0)
        evidence += _gain_over_guessing(beliefs[1], labels[some], prior) @ weights[some]
        parts.append(_read(beliefs, labels[some]))
    reading = _Reading(*map(np.concatenate, zip(*parts, strict=True)))

    known = recognition(
        evidence, np.bincount(labels, weights * (reading.p_label == reading.p_expected)), sizes
    )
    trust = known * belief(fit.gain, evidence, np.bincount(labels, weights * reading.p_wrong) / sizes)
    flips = trust * fit.mean(lambda model: model.flips)
    flips[np.diag_indices(n_classes)] += 1 - flips.sum(axis=1)

    factors = outvoted_odds(holdout.units, labels, reading.rival, reading.p_wrong)
    raised = (factors - 1) * reading.p_rival
    p_wrong, p_rival = (
        trust[labels] * np.minimum((p + raised) / (1 + raised), 1) for p in (reading.p_wrong, reading.p_rival)
    )
    scores, suggested = reading.scores + np.log(factors), np.where(p_rival >= _SURE, reading.rival, -1)
    surprise, entropy = -weights @ np.log(reading.p_label), -sizes @ np.log(prior)
    weak = bool(surprise > (1 - _WEAK) * entropy)
    ambiguous = _doubtful(reading, labels, prior, p_wrong <= 0.5) & (known[labels] > 0) & (not weak)
    member_weights = fit.mean(lambda model: model.weights)
    errors = shows_errors(sample, fit) and not weak
    return Judgement(
        fit,
        scaling,
        member_weights,
        flips,
        scores,
        p_wrong,
        reading.rival,
        suggested,
        ambiguous,
        errors,
        weak,
    )


def _beliefs(model: NoiseModel, shares: Floats, labels: Ints) -> Floats:
    """(4, K, n) probabilities: of each true class, of each label, and twice of each true class given the label.

    The last supposes a little more even noise, so that the ranking orders all classes even where rates are near 0.
    """
    n_classes = len(model.flips)
    noisier = model.flips + _RANKING_RATE / (n_classes - 1) * (1 - np.eye(n_classes))
    joints = (shares * flips.take(labels, axis=1) for flips in (model.flips, noisier))
    return np.array([shares, model.flips.T @ shares, *(joint / joint.sum(axis=0) for joint in joints)])


def _gain_over_guessing(expected: Floats, labels: Ints, prior: Floats) -> Floats:
    """(K, n) nats by which the model tells better than the class shares whether a row has each label."""
    own, guess = labels == np.arange(len(prior))[:, None], prior[:, None]
    return np.asarray(np.log(np.where(own, expected / guess, (1 - expected) / (1 - guess))))


def _read(beliefs: Floats, labels: Ints) -> _Reading:
    """Split the `_beliefs` into each row's own label and the others. Overwrites the former."""
    rows = np.arange(len(labels))
    _, p_label, right, right_if_noisier = beliefs[:, labels, rows]
    expected = beliefs[1].argmax(axis=0), beliefs[1].max(axis=0)
    beliefs[:, labels, rows] = 0
    _, _, rivals, rivals_if_noisier = beliefs
    scores = np.log(rivals_if_noisier.sum(axis=0)) - np.log(right_if_noisier)
    wrong = rivals.sum(axis=0)
    return _Reading(
        scores, wrong / (wrong + right), rivals.argmax(axis=0), rivals.max(axis=0), p_label, *expected
    )


def _doubtful(reading: _Reading, labels: Ints, prior: Floats, believed: Bools) -> Bools:
    """The rows worth a reviewer's look. Each class sets its own bar, so that none is doubted for being rare."""
    rival = reading.expected
    typical = pd.Series(reading.p_label).where(believed).groupby(labels).quantile(_TYPICAL).to_numpy()
    lift = (reading.p_expected / prior[rival]) / (reading.p_label / prior[labels])
    return np.asarray(believed & (rival != labels) & (reading.p_expected >= typical[rival]) & (lift > _LIFT))
