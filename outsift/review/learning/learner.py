"""From the detector's scores and a reviewer's answers to a belief about every label."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from outsift.arrays import Array, Floats, Ints
from outsift.blas import serial_blas
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Scores, ranking
from outsift.review.learning.answers import Answers
from outsift.review.learning.error_prior import CAUSES, ErrorPrior
from outsift.review.learning.likeness import coordinates
from outsift.review.learning.opinions import opinions_on
from outsift.review.learning.propagation import Posterior, propagate

_MAX_ANSWERS = 1000  # for the error model, whose cost is cubic. The refit uses them all.
_STAND_INS = 300
_SIMULATIONS = 1000


@dataclass(frozen=True)
class Belief:
    """Arrays but `totals` have one entry per labelled row. They say nothing useful of a row that has an answer."""

    log_odds: Floats  # that the label is wrong
    p_wrong: Floats  # the same, less sure as far as the model is unsure of itself
    rival: Array  # the likeliest other value
    rival_share: Floats  # its probability, if the label is wrong
    totals: Floats  # simulated counts of the wrong labels among the open rows
    log_predictive: float  # the mean log probability of an answer, given the others


class Learner:
    """The same scores, seed and answers give the same belief, in whatever order the answers came."""

    def __init__(self, rows: LabelledRows, scores: Scores, seed: int, cells: pd.DataFrame) -> None:
        """`scores` are those of a detector that has seen no answer. `cells` are the suspect ones."""
        self._seed, self._causes = seed, CAUSES[rows.target.task]
        with serial_blas():
            self._coordinates = coordinates(rows, np.random.default_rng(seed))
            self._opinions = opinions_on(rows, scores, cells, self._coordinates)

    def belief(self, answers: Answers, open_rows: Ints) -> Belief:
        """`open_rows` are the places of the undecided rows."""
        rng = np.random.default_rng(self._seed)
        seen = answers.at_most(_MAX_ANSWERS, rng)
        with serial_blas():
            opinion = self._opinions(answers)
            priors = (ErrorPrior.of(cause, opinion, self._coordinates) for cause in self._causes)
            fits = [_fit(prior, seen, open_rows, rng) for prior in priors]
        weights = softmax(
            np.log([cause.odds for cause in self._causes]) + [fit.posterior.log_evidence for fit in fits]
        )
        totals = np.array([fit.totals for fit in fits])
        return Belief(
            weights @ [fit.log_odds for fit in fits],
            weights @ [fit.p_wrong for fit in fits],
            opinion.rival,
            opinion.rival_share,
            totals[rng.choice(len(fits), _SIMULATIONS, p=weights), np.arange(_SIMULATIONS)],
            weights @ [fit.posterior.log_predictive for fit in fits] / max(len(seen), 1),
        )


class _Fit(NamedTuple):
    posterior: Posterior
    log_odds: Floats
    p_wrong: Floats
    totals: Floats


def _fit(prior: ErrorPrior, seen: Answers, open_rows: Ints, rng: np.random.Generator) -> _Fit:
    posterior = propagate(prior.mean[seen.places], prior.covariance(seen.places, seen.places), seen.wrong)
    log_odds = prior.pulled(seen.places, posterior.pulls)
    totals, variance = _simulate(prior, posterior, seen.places, log_odds, open_rows, rng)
    p_wrong = expit(log_odds / np.sqrt(1 + np.pi / 8 * variance))  # MacKay's approximation of the mean
    return _Fit(posterior, log_odds, p_wrong, totals)


def _simulate(
    prior: ErrorPrior,
    posterior: Posterior,
    seen: Ints,
    log_odds: Floats,
    open_rows: Ints,
    rng: np.random.Generator,
) -> tuple[Floats, float]:
    """Counts of wrong labels drawn from the posterior, and the typical variance of a row's log-odds."""
    if not len(open_rows):
        return np.zeros(_SIMULATIONS), 0.0
    stand_ins, sizes = _stand_ins(log_odds, open_rows)
    explained = posterior.root @ prior.covariance(seen, stand_ins)
    covariance = prior.covariance(stand_ins, stand_ins) - explained.T @ explained
    root = np.linalg.cholesky(covariance + 1e-6 * np.eye(len(sizes)))
    chances = expit(log_odds[stand_ins] + rng.standard_normal((_SIMULATIONS, len(sizes))) @ root.T)
    stakes = sizes * (chances * (1 - chances)).mean(axis=0) + 1e-12
    totals = rng.binomial(sizes, chances).sum(axis=1)
    return totals.astype(float), float(np.average(covariance.diagonal(), weights=stakes))


def _stand_ins(log_odds: Floats, rows: Ints) -> tuple[Ints, Ints]:
    """Cut the rows into runs of like odds, shorter where those are high. Returns each run's middle row and length."""
    order = rows[ranking(log_odds[rows])]
    way = np.cumsum(np.sqrt(expit(log_odds[order])))
    _, starts, sizes = np.unique(np.ceil(way / way[-1] * _STAND_INS), return_index=True, return_counts=True)
    return order[starts + sizes // 2], sizes
