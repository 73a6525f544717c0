"""What the decisions change in a run: the scores, whether rows go, and the conflicts."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import betainc, expit

from outsift.arrays import Bools, Floats, overlaid
from outsift.checks.conflicts import Conflicts, find_conflicts
from outsift.config.clean import DetectOptions
from outsift.data.prepared import PreparedTable
from outsift.detectors.base import Scores, ranking
from outsift.findings.reference import Reference
from outsift.review.decisions import RowDecisions
from outsift.review.learning.answers import Answers, with_odd_features
from outsift.review.learning.learner import Belief, Learner
from outsift.targets import Target

_CONVINCED = 0.975  # five answers of five, or nine of ten
_HEAD_START = 3.0  # nats that the learnt chances must gain on the detector's own to count as much
_SLIPS = 0.02  # no chance of the detector's is taken as nearer to 0 or 1
_SURE = 0.85


def taught(
    first: Reference,
    table: PreparedTable,
    decisions: RowDecisions,
    options: DetectOptions,
    cells: pd.DataFrame,
) -> Reference:
    """`first` has seen no decision, and `cells` are the suspect ones.

    A detector that only ranks keeps its scores, and so do observed labels.
    """
    if not decisions.actions:
        return first
    answers = Answers.of(decisions, first.rows, with_odd_features(table, cells))
    reference = _settled(first, answers, options) if options.labels == "auto" else first
    if not len(answers) or not first.scores.has_chances or first.labels == "observed":
        return reference
    rows, is_open = first.rows, ~np.isin(first.rows.positions, list(decisions.actions))
    belief = Learner(rows, first.scores, options.seed, cells).belief(answers, np.flatnonzero(is_open))
    scores = _scores(first.scores, belief, answers, rows.target)
    open_scores = replace(
        scores, score=np.where(is_open, scores.score, -np.inf), p_wrong=scores.p_wrong * is_open
    )
    chosen = first.select(open_scores) & is_open
    if first.rate is not None:  # or each row that a reviewer keeps would send another in its place
        order = ranking(open_scores.score)
        chosen[order[chosen[order]][(first.chosen & is_open).sum() :]] = False
    return replace(reference, scores=scores, chosen=chosen)


def open_conflicts(table: PreparedTable, first: Reference, decisions: RowDecisions) -> Conflicts:
    """The conflicts of the undecided rows, once the decisions are carried out."""
    if first.labels == "observed" or not table.classes:
        return Conflicts()
    rows = first.rows
    if not decisions.actions:
        return find_conflicts(table, rows)
    labels, actions = overlaid(table.labels, decisions.relabels), decisions.actions
    labels[[row for row, action in actions.items() if action == "remove"]] = -1
    rows = replace(rows, labels=labels[rows.positions])
    if rows.labels.max() < 0:
        return Conflicts()
    found = find_conflicts(replace(table, labels=labels), rows.take(rows.labels >= 0))
    return replace(found, reasons={row: why for row, why in found.reasons.items() if row not in actions})


def _settled(first: Reference, answers: Answers, options: DetectOptions) -> Reference:
    """Rows go if most flags are surely right, and stay if most are surely wrong.

    The rows that would go decide. Other flags are only doubts, so it counts for nothing if those prove unfounded.
    """
    if options.rate is not None or not first.detector.uses_labels():
        return first
    of_chosen = answers.wrong[first.chosen[answers.places]]
    if _mostly(~of_chosen):
        said = (
            f"A reviewer has kept {(~of_chosen).sum():,} of {len(of_chosen):,} checked rows that looked wrong"
        )
        return replace(
            first, labels="auto", removes=False, settled=f"{said}, so no row is removed automatically."
        )
    of_flagged = answers.wrong[(first.chosen | first.scores.ambiguous)[answers.places]]
    for wrong in () if first.removes else (of_chosen, of_flagged):
        if _mostly(wrong):
            said = f"A reviewer has found {wrong.sum():,} of {len(wrong):,} checked flags right"
            return replace(
                first, labels="judged", removes=True, settled=f"{said}, so the labels count as judged."
            )
    return first


def _mostly(answers: Bools) -> bool:
    """Whether the share of yeses is surely over a half, from a flat prior."""
    return bool(betainc(1 + (~answers).sum(), 1 + answers.sum(), 0.5) > _CONVINCED)


def chances(first: Scores, belief: Belief, answers: Answers) -> Floats:
    """That each label is wrong. The learnt chances replace the detector's as far as they predict the answers better."""
    if not len(answers):
        return first.p_wrong
    p_first = np.clip(first.p_wrong[answers.places], _SLIPS, 1 - _SLIPS)
    gain = len(answers) * belief.log_predictive - np.log(np.where(answers.wrong, p_first, 1 - p_first)).sum()
    return np.asarray(first.p_wrong + expit(gain - _HEAD_START) * (belief.p_wrong - first.p_wrong))


def _scores(first: Scores, belief: Belief, answers: Answers, kind: Target) -> Scores:
    p_wrong = chances(first, belief, answers)
    if kind.task == "classes":
        is_sure = np.where(belief.rival == first.suggested, p_wrong, p_wrong * belief.rival_share) >= _SURE
        suggested = np.where(is_sure, belief.rival, kind.blank)
    else:
        suggested = first.suggested.copy()
    rival, relabelled = belief.rival.copy(), answers.wrong & kind.known(answers.truth)
    p_wrong[answers.places] = answers.wrong
    suggested[answers.places] = np.where(relabelled, answers.truth, kind.blank)
    rival[answers.places[relabelled]] = answers.truth[relabelled]
    ambiguous = first.ambiguous & (p_wrong <= 0.5)
    score = _at_the_ends(belief.log_odds.copy(), answers)
    return replace(first, score=score, p_wrong=p_wrong, suggested=suggested, rival=rival, ambiguous=ambiguous)


def _at_the_ends(score: Floats, answers: Answers) -> Floats:
    score[answers.places] = np.where(answers.wrong, score.max() + 1, score.min() - 1)
    return score
