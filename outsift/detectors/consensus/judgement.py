"""From the members' scores to a judgement of each label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from outsift.arrays import Bools, Floats, Ints
from outsift.detectors.base import count_at, ranking
from outsift.detectors.consensus.flips import fit_noise_model
from outsift.detectors.consensus.pooling import NoiseModel, Sample
from outsift.threads import blocks

_SAMPLE_CELLS = 120_000  # rows × classes
_RANKING_RATE = 0.05
_EVIDENCE = (7.0, 12.0)  # nats over guessing: what random labels reach at most, and what earns full trust
_RECOGNISED = (
    6,
    0.04,
)  # for full trust, a class is the likeliest label of this many of its rows, and this share
_SURE = 0.85
_AMBIGUOUS_SHARE = 0.01
_AMBIGUOUS_BELOW = 0.2


@dataclass(frozen=True)
class Judgement:
    """The model, and (n,) arrays that `Consensus` documents."""

    model: NoiseModel
    flips: Floats  # the model's, less those into classes that cannot be judged
    scores: Floats
    p_wrong: Floats
    rival: Ints
    suggested: Ints
    ambiguous: Bools


def judge(members: Sequence[Floats], labels: Ints, weights: Floats, rng: np.random.Generator) -> Judgement:
    """Pool the members' (n, K) scores. `weights` say how much independent evidence each label is."""
    n, n_classes = members[0].shape
    rows, sampled = _sampled_rows(labels, rng)
    drawn = _gathered(members, rows)
    centre = (drawn @ sampled / sampled.sum())[:, :, None]
    scale = np.sqrt(np.square(drawn - centre).mean(axis=1) @ sampled / sampled.sum())[:, None, None] + 1e-3
    model = fit_noise_model(Sample((drawn - centre) / scale, labels[rows], weights[rows] * sampled))

    prior = np.bincount(labels, weights) / weights.sum()
    evidence, recognised, parts = np.zeros(n_classes), np.zeros(n_classes), []
    for some in blocks(n, 1 + 2 * _SAMPLE_CELLS // n_classes):
        logits = model.logits((_gathered(members, some) - centre) / scale)
        shares = np.exp(np.maximum(logits, -700))
        shares /= shares.sum(axis=0)
        expected, own = model.flips.T @ shares, labels[some] == np.arange(n_classes)[:, None]
        evidence += _gain_over_guessing(expected, own, prior) @ weights[some]
        recognised += (own & (expected == expected.max(axis=0))) @ weights[some]
        parts.append(_read_rows(model.flips, shares, labels[some]))
    scores, p_wrong, p_rival, p_own, rival = map(np.concatenate, zip(*parts, strict=True))

    class_trust = _trust(evidence, recognised, prior * weights.sum())
    flips = model.flips * class_trust
    flips[np.diag_indices(n_classes)] += 1 - flips.sum(axis=1)
    trust = class_trust[labels]
    p_wrong *= trust
    overlapped = (trust == 1) & (p_wrong <= 0.5) & (p_own < _AMBIGUOUS_BELOW)
    suggested = np.where(trust * p_rival >= _SURE, rival, -1)
    return Judgement(model, flips, scores, p_wrong, rival, suggested, _oddest(overlapped, scores, labels))


def _sampled_rows(labels: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Rows by label, as many of each class as the sample allows, and weights up to 1 that restore the class shares."""
    sizes = np.bincount(labels)
    quota = max(_SAMPLE_CELLS // len(sizes) ** 2, 40)
    order = rng.permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    rows = order[np.arange(len(order)) - (sizes.cumsum() - sizes)[labels[order]] < quota]
    stands_for = np.maximum(sizes / quota, 1)
    return rows, (stands_for / stands_for.max())[labels[rows]]


def _gathered(members: Sequence[Floats], rows: Ints | slice) -> Floats:
    """(M, K, rows) float64, less each row's mean over the classes, which a softmax would ignore."""
    scores = np.array([member[rows].T for member in members], dtype=np.float64, order="C")
    return np.asarray(scores - scores.mean(axis=1, keepdims=True))


def _gain_over_guessing(expected: Floats, own: Bools, prior: Floats) -> Floats:
    """(K, n) nats by which the model tells better than the class shares whether a row has each label."""
    guess = prior[:, None]
    return np.asarray(np.log(np.where(own, expected / guess, (1 - expected) / (1 - guess))))


def _read_rows(flips: Floats, shares: Floats, labels: Ints) -> tuple[Floats, Floats, Floats, Floats, Ints]:
    """Bayes' rule per row: its score, p_wrong, its rival's probability, its label's share beforehand, its rival."""
    rows = np.arange(len(labels))
    p_own = shares[labels, rows]
    right = p_own * flips[labels, labels]
    others = shares.copy()
    others[labels, rows] = 0
    joint = others * flips.take(labels, axis=1)
    wrong = joint.sum(axis=0)
    # A little even noise on top, so that the ranking still orders all classes where the fitted rates are near 0.
    scores = np.log(wrong + _RANKING_RATE / (len(flips) - 1) * others.sum(axis=0)) - np.log(right)
    total = wrong + right
    return scores, wrong / total, joint.max(axis=0) / total, p_own, joint.argmax(axis=0)


def _trust(evidence: Floats, recognised: Floats, sizes: Floats) -> Floats:
    """(K,) from 0 to 1: how far the labels of each class can be judged.

    A class that is predicted nowhere, be it rare, tiny or unrelated to the features, looks exactly like a class
    made of flips. Nothing in the table can tell the two apart, so its labels get the benefit of the doubt.
    """
    enough = np.maximum(_RECOGNISED[0], _RECOGNISED[1] * sizes)
    return np.asarray(np.interp(evidence, _EVIDENCE, (0, 1)) * np.minimum(recognised / enough, 1))


def _oddest(candidates: Bools, scores: Floats, labels: Ints) -> Bools:
    """The highest-scoring candidates, up to a small share of each class."""
    chosen = np.zeros(len(labels), dtype=bool)
    order = np.flatnonzero(candidates)[ranking(scores[candidates])]
    for k, size in enumerate(np.bincount(labels)):
        chosen[order[labels[order] == k][: count_at(_AMBIGUOUS_SHARE, size)]] = True
    return chosen
