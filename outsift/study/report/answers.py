"""The study's questions, answered in sentences that claim only what an interval supports."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from outsift.config.study import AUTO, StudyConfig
from outsift.report.wording import count, joined, points
from outsift.study.analysis import Tables, leading_rows
from outsift.study.estimates import TIE_DECIMALS, Estimate, Paired
from outsift.study.gains import headline_gains
from outsift.study.grid import CONSENSUS_AUTO, CONTROLS, RANDOM, RANDOM_AUTO

_SLOPE_DECIMALS = 3  # a unit of weight moves a gain by hundredths of a point

# By metric: what a detector is best at, and what its figure is called.
_CONTESTS = {
    "accuracy": ("for accuracy", "accuracy"),
    "average_precision": ("at finding the planted labels", "average precision"),
}
# What removal can do, and the words for the methods that do it.
_EFFECTS = {
    "helps": "helps with {}",
    "like_random": "raises accuracy with {}, but not clearly more than random removal",
    "hurts": "hurts with {}",
    "unclear": "makes no clear difference with {}",
}


@dataclass(frozen=True)
class Answer:
    """`short` stands alone, and `grounds` give its figures."""

    noise: str
    short: str
    grounds: tuple[str, ...]


def study_answers(tables: Tables, config: StudyConfig) -> Iterator[Answer]:
    """For each kind of noise: the best detector, whether removal helps, and what each regression shows."""
    leading, gains = (leading_rows(table, config) for table in (tables.folds, headline_gains(tables.gains)))
    for noise, folds in leading.groupby("noise", sort=False):
        own = gains[(gains["noise"] == noise) & ~gains["method"].isin(CONTROLS)]
        # consensus-auto is consensus at a rate of its own, and so no rival of the others.
        rivals = [method for method in own["method"] if method != CONSENSUS_AUTO] or [CONSENSUS_AUTO]
        for metric in _CONTESTS:
            if len((paired := Paired.of(folds, metric)).scores) > 1:
                yield Answer(noise, *_best_detector(paired, rivals, *_CONTESTS[metric]))
        yield Answer(noise, *_removal(list(own.itertuples())))
        if len(fits := tables.regression_all):
            for detector, its in fits[fits["noise"] == noise].groupby("detector", sort=False):
                yield Answer(noise, *_regression(its, detector, config))


def _best_detector(paired: Paired, rivals: list[str], at: str, measure: str) -> tuple[str, tuple[str, ...]]:
    """A detector is best only if it clearly leads each of the others.

    As all of those intervals must lie clear of zero, their number needs no correction.
    """
    means = paired.scores[rivals].mean().round(TIE_DECIMALS).sort_values(ascending=False, kind="stable")
    first, top = means.index[0], list(means.index[means == means.iloc[0]])
    chance = RANDOM_AUTO if first == CONSENSUS_AUTO else RANDOM
    leads = {rival: paired.lead(first, rival) for rival in (*means.index.drop(top), chance)}
    over = joined([f"{lead} over {rival}" for rival, lead in leads.items()])
    level = f"{means.iloc[0]:.2%}"
    if len(top) > 1:
        grounds = f"They share the highest {measure}, {level}.", f"The lead of {first}, in points, is {over}."
        return f"No detector is best {at}: {joined(top)} tie.", grounds
    lead = f"Its lead, in points, is {over}."
    if len(rivals) == 1:
        return f"Only {first} was run, so none can be called best {at}.", (f"Its {measure} is {level}.", lead)
    grounds = f"{first} has the highest {measure}, {level}.", lead
    if any(each.sign < 1 for rival, each in leads.items() if rival != chance):
        return f"No detector is clearly best {at}.", grounds
    but = ", but not clearly better than random removal" * (leads[chance].sign < 1)
    return f"The best detector {at} is {first}{but}.", grounds


def _removal(gains: list[Any]) -> tuple[str, tuple[str, ...]]:
    """`gains` are the detectors' rows of the gains table."""
    if all(Estimate.in_row(row).is_zero for row in gains):
        return "Removal leaves the mean accuracy exactly as it was.", ("Every detector's gain is zero.",)
    grounds = tuple(
        f"{row.method} gains {Estimate.in_row(row)} points over no removal, "
        f"and {Estimate.in_row(row, 'gain_over_random')} over removing as many rows at random."
        for row in gains
    )
    methods = {effect: [row.method for row in gains if _effect(row) == effect] for effect in _EFFECTS}
    if len(methods["unclear"]) == len(gains):
        return "Removal makes no clear difference to accuracy.", grounds
    clauses = [words.format(joined(methods[effect])) for effect, words in _EFFECTS.items() if methods[effect]]
    return f"Removal {'; it '.join(clauses)}.", grounds


def _effect(row: Any) -> str:
    """To help, a detector must beat both controls."""
    if (sign := Estimate.in_row(row).sign) < 1:
        return "hurts" if sign else "unclear"
    return "helps" if Estimate.in_row(row, "gain_over_random").sign > 0 else "like_random"


def _regression(fits: pd.DataFrame, detector: str, config: StudyConfig) -> tuple[str, tuple[str, ...]]:
    """The fits share most of their datasets and so agree by design. The intervals are over each dataset's own."""
    subject = f"The weight regression of {detector} shows"
    A, B = (Estimate.over(fits[f"held_out_{name}"], _SLOPE_DECIMALS) for name in "AB")
    if fits["held_out_r2"].isna().all():
        return f"{subject} nothing: the weightings tie.", ("On each dataset, all of them gain the same.",)
    trends = [
        f"{'rises' if slope.sign > 0 else 'falls'} with the weight of {factor}"
        for factor, slope in (("OF1", A), ("OF3", B))
        if slope.sign
    ]
    found = f"that the gain {joined(trends)}" if trends else "no clear effect of the weights"
    return f"{subject} {found}.", (
        f"Over {len(fits)} datasets, a unit of weight changes the gain by {A} points for OF1, and by {B} for OF3.",
        *_fit(fits),
        _choice(fits),
        _limits(fits, config),
    )


def _fit(fits: pd.DataFrame) -> Iterator[str]:
    if len(r2 := fits["r2"].dropna()):
        tested = fits["held_out_r2"].dropna().round(2)
        yield (
            f"Its R² is {r2.min():z.2f} to {r2.max():z.2f}, where chance gives {fits['chance_r2'].mean():.2f}. "
            f"It predicts the dataset left out, with an R² above 0, in {(tested > 0).sum()} of "
            f"{count(len(tested), 'case')}."
        )


def _choice(fits: pd.DataFrame) -> str:
    lead = Estimate.over(fits["held_out_gain"] - fits["held_out_random_gain"])
    does = {1: "beats", 0: "does not clearly beat", -1: "loses to"}[lead.sign]
    return f"On the dataset left out, what the fit favours {does} random removal: {lead} points."


def _limits(fits: pd.DataFrame, config: StudyConfig) -> str:
    unseen = "It says nothing of OF2, or of weights beyond those tried."
    if len(set(config.rates) - {AUTO}) == 1:
        return unseen
    return (
        f"{unseen} Nor does it show that removal helps: its gain is the best of several rates, which luck alone "
        f"raises. Measured so, the weightings gain {points(fits['mean_gain'].mean())} points, "
        f"and random removal {points(fits['random_gain'].mean())}."
    )
