"""From the members' scores to a judgement of each label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from outsift.arrays import Bools, Floats, Ints
from outsift.detectors.base import count_at, ranking
from outsift.detectors.consensus.flips import fit_noise_model
from outsift.detectors.consensus.outvoted import outvoted_odds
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


def judge(members: Sequence[Floats], labels: Ints, units: Units, rng: np.random.Generator) -> Judgement:
    """Pool the members' (n, K) scores, and read each row under the fitted model."""
    (n, n_classes), weights = members[0].shape, units.weights
    sample, scaling = draw_sample(members, labels, weights, rng)
    model, gain = fit_noise_model(sample)

    sizes, evidence, parts = np.bincount(labels, weights), np.zeros(n_classes), []
    for some in blocks(n, 1 + MAX_CELLS // n_classes):
        shares = model.shares(scaling(members, some))
        expected = model.flips.T @ shares
        evidence += _gain_over_guessing(expected, labels[some], sizes / sizes.sum()) @ weights[some]
        parts.append(_read(model.flips, shares, expected, labels[some]))
    reading = _Reading(*map(np.concatenate, zip(*parts, strict=True)))

    known = recognition(evidence, np.bincount(labels, weights * reading.recognised), sizes)
    trust = known * belief(gain, evidence, np.bincount(labels, weights * reading.p_wrong) / sizes)
    flips = model.flips * trust
    flips[np.diag_indices(n_classes)] += 1 - flips.sum(axis=1)
    factors = outvoted_odds(units.index, labels, reading.rival, reading.p_wrong)
    raised = (factors - 1) * reading.p_rival
    p_wrong, p_rival = (
        trust[labels] * (p + raised) / (1 + raised) for p in (reading.p_wrong, reading.p_rival)
    )
    scores, suggested = reading.scores + np.log(factors), np.where(p_rival >= _SURE, reading.rival, -1)
    overlapped = (known[labels] == 1) & (p_wrong <= 0.5) & (reading.p_own < _AMBIGUOUS_BELOW)
    ambiguous = _oddest(overlapped, scores, labels)
    return Judgement(model.weights, flips, scores, p_wrong, reading.rival, suggested, ambiguous)


def _gain_over_guessing(expected: Floats, labels: Ints, prior: Floats) -> Floats:
    """(K, n) nats by which the model tells better than the class shares whether a row has each label."""
    own, guess = labels == np.arange(len(prior))[:, None], prior[:, None]
    return np.asarray(np.log(np.where(own, expected / guess, (1 - expected) / (1 - guess))))


def _read(flips: Floats, shares: Floats, expected: Floats, labels: Ints) -> _Reading:
    """Bayes' rule, given the (K, n) probabilities of the true classes and of the labels."""
    rows = np.arange(len(labels))
    p_own, total = shares[labels, rows], expected[labels, rows]
    others = shares.copy()
    others[labels, rows] = 0
    joint = others * flips.take(labels, axis=1)
    wrong, right = joint.sum(axis=0), p_own * flips[labels, labels]
    # A little even noise on top, so that the ranking still orders all classes where the fitted rates are near 0.
    scores = np.log(wrong + _RANKING_RATE / (len(flips) - 1) * others.sum(axis=0)) - np.log(right)
    p_wrong, p_rival = wrong / (wrong + right), joint.max(axis=0) / (wrong + right)
    return _Reading(scores, p_wrong, joint.argmax(axis=0), p_rival, p_own, total == expected.max(axis=0))


def _oddest(candidates: Bools, scores: Floats, labels: Ints) -> Bools:
    """The highest-scoring candidates, up to a small share of each class."""
    chosen = np.zeros(len(labels), dtype=bool)
    order = np.flatnonzero(candidates)[ranking(scores[candidates])]
    for k, size in enumerate(np.bincount(labels)):
        chosen[order[labels[order] == k][: count_at(_AMBIGUOUS_SHARE, size)]] = True
    return chosen
