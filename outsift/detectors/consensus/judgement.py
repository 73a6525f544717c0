"""From the members' scores to a judgement of each label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from outsift.arrays import Bools, Floats, Ints
from outsift.detectors.base import count_at, ranking
from outsift.detectors.consensus.flips import fit_noise_models
from outsift.detectors.consensus.outvoted import outvoted_odds
from outsift.detectors.consensus.pooling import NoiseModel
from outsift.detectors.consensus.sample import MAX_CELLS, draw_sample
from outsift.detectors.consensus.trust import belief, recognition
from outsift.detectors.consensus.units import Units
from outsift.threads import blocks

_RANKING_RATE = 0.05
_SURE = 0.85
_AMBIGUOUS_SHARE = 0.01
_AMBIGUOUS_BELOW = 0.2


@dataclass(frozen=True)
class Judgement:
    """`Consensus` documents these."""

    member_weights: Floats
    flips: Floats
    scores: Floats
    p_wrong: Floats
    rival: Ints
    suggested: Ints
    ambiguous: Bools


class _Reading(NamedTuple):
    """What the model says of each row, before any doubt about the model itself. Every array is (n,)."""

    scores: Floats
    p_wrong: Floats
    rival: Ints
    p_rival: Floats
    p_own: Floats  # q of the row's label: what the members thought of it without seeing it
    recognised: Bools  # whether the row's label is the one that the model expects


def judge(
    members: Sequence[Floats], blindness: Floats, labels: Ints, units: Units, rng: np.random.Generator
) -> Judgement:
    """Pool the members' (n, K) scores, and read each row under the fitted models.

    As far as a row is `blind`, its true class is judged by the class shares alone.
    """
    (n, n_classes), weights = members[0].shape, units.weights
    sample, scaling = draw_sample(members, labels, weights, rng)
    models, gain = fit_noise_models(sample)

    sizes, evidence, parts = np.bincount(labels, weights), np.zeros(n_classes), []
    prior = sizes / sizes.sum()
    for some in blocks(n, 1 + MAX_CELLS // n_classes):
        scaled = scaling(members, some)
        seen, guessed = 1 - blindness[some], np.outer(prior, blindness[some])
        each = [
            p * _beliefs(model, seen * model.shares(scaled) + guessed, labels[some]) for p, model in models
        ]
        beliefs = np.sum(each, axis=0)
        evidence += _gain_over_guessing(beliefs[1], labels[some], prior) @ weights[some]
        parts.append(_read(beliefs, labels[some]))
    reading = _Reading(*map(np.concatenate, zip(*parts, strict=True)))

    known = recognition(evidence, np.bincount(labels, weights * reading.recognised), sizes)
    trust = known * belief(gain, evidence, np.bincount(labels, weights * reading.p_wrong) / sizes)
    flips = trust * np.sum([p * model.flips for p, model in models], axis=0)
    flips[np.diag_indices(n_classes)] += 1 - flips.sum(axis=1)

    factors = outvoted_odds(units.index, labels, reading.rival, reading.p_wrong)
    raised = (factors - 1) * reading.p_rival
    p_wrong, p_rival = (
        trust[labels] * np.minimum((p + raised) / (1 + raised), 1) for p in (reading.p_wrong, reading.p_rival)
    )
    scores, suggested = reading.scores + np.log(factors), np.where(p_rival >= _SURE, reading.rival, -1)
    overlapped = (known[labels] == 1) & (p_wrong <= 0.5) & (reading.p_own < _AMBIGUOUS_BELOW)
    ambiguous = _oddest(overlapped, scores, labels)
    member_weights = np.sum([p * model.weights for p, model in models], axis=0)
    return Judgement(member_weights, flips, scores, p_wrong, reading.rival, suggested, ambiguous)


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
    p_own, p_label, right, right_if_noisier = beliefs[:, labels, rows]
    recognised = p_label == beliefs[1].max(axis=0)
    beliefs[:, labels, rows] = 0
    _, _, rivals, rivals_if_noisier = beliefs
    scores = np.log(rivals_if_noisier.sum(axis=0)) - np.log(right_if_noisier)
    wrong = rivals.sum(axis=0)
    return _Reading(
        scores, wrong / (wrong + right), rivals.argmax(axis=0), rivals.max(axis=0), p_own, recognised
    )


def _oddest(candidates: Bools, scores: Floats, labels: Ints) -> Bools:
    """The highest-scoring candidates, up to a small share of each class."""
    chosen = np.zeros(len(labels), dtype=bool)
    order = np.flatnonzero(candidates)[ranking(scores[candidates])]
    for k, size in enumerate(np.bincount(labels)):
        chosen[order[labels[order] == k][: count_at(_AMBIGUOUS_SHARE, size)]] = True
    return chosen
