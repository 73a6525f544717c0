"""Whether the labels show errors that chance does not explain.

An outcome has exceptions that no column foresees, and they often run one way: a customer leaves for reasons of their
own, or pays by card and gives no tip. That looks just like labels flipped from one class to another. So one such route
is granted to nature, and only what remains counts as evidence.
"""

import numpy as np
import pandas as pd

from outsift.arrays import Floats
from outsift.detectors.consensus.flips import CLEAR, PAIRS_PER_CLASS, NoiseFit, fit_one_route
from outsift.detectors.consensus.sample import SMALL_CLASS, Sample

ENOUGH = 3.0  # nats: odds of 20 to 1
# No real table has exactly the shape of the model without flips. That misfit grows with the rows, as flips do.
_MISFIT_PER_FLIP = 0.03  # nats
_ROUTES_TRIED = 2
_TWO_CLUSTERS = 3.5  # deviations. Cutting one bell curve in two gives 2.7.
_EDGE = 0.2  # the share of a class's rows that lie nearest to another class
_PAST_THE_EDGE = (
    0.65,
    0.13,
)  # the chance that a stranger lies deeper: among flips, and if it has merely strayed


def shows_errors(sample: Sample, fit: NoiseFit) -> bool:
    """Whether flips explain the labels clearly better than chance with one natural route does."""
    shares = fit.mean(lambda model: model.shares(sample.scores))
    if _are_clear_cut(sample, fit) and _depth_of_strangers(sample, shares) > max(ENOUGH, _optimism(sample)):
        return True
    n_flips = shares @ sample.weights @ (1 - fit.mean(lambda model: model.flips).diagonal())
    demand = ENOUGH + _MISFIT_PER_FLIP * float(n_flips) + _optimism(sample)
    return fit.gain > demand and all(
        fit.log_likelihood - fit_one_route(sample, fit, route).log_likelihood(sample) > demand
        for route in _busiest_routes(sample, shares)
    )


def _optimism(sample: Sample) -> float:
    """The nats that a model gains by overfitting few rows: Hurvich and Tsai's small-sample term of the AIC."""
    n_members, n_classes, _ = sample.scores.shape
    n_parameters = n_members + n_classes * (1 + min(PAIRS_PER_CLASS, n_classes - 1))
    return float(n_parameters * (n_parameters + 1) / max(sample.weights.sum() - n_parameters - 1, 1))


def _busiest_routes(sample: Sample, shares: Floats) -> list[tuple[int, int]]:
    """The pairs of a true class and another label that most rows surely have."""
    strayed = sample.per_class(sample.weights * shares**8)  # the power leaves out the rows that are in doubt
    np.fill_diagonal(strayed, -1)
    return [divmod(int(place), len(shares)) for place in np.argsort(-strayed, axis=None)[:_ROUTES_TRIED]]


def _are_clear_cut(sample: Sample, fit: NoiseFit) -> bool:
    """Whether, but for flips, the model is sure of every class, and their scores form clusters of their own."""
    clarity = fit.mean(lambda model: model.clarity(sample))[np.bincount(sample.labels) >= SMALL_CLASS]
    return sample.least_gap > _TWO_CLUSTERS and bool(clarity.min(initial=1) > CLEAR)


def _depth_of_strangers(sample: Sample, shares: Floats) -> float:
    """The nats by which other labels lie deep in the classes, not at their edges; 0 if so in one class only.

    The rows of a clear-cut class score so alike that the likelihood cannot tell a floor of flips from a gentle
    slope. Their order still can.
    """
    classes, (second, first) = shares.argmax(axis=0), np.sort(np.log(shares), axis=0)[-2:]
    depth = pd.Series(first - second).groupby(classes).rank(pct=True).to_numpy()
    flipped, strayed = _PAST_THE_EDGE
    nats = np.where(depth > _EDGE, np.log(flipped / strayed), np.log((1 - flipped) / (1 - strayed)))
    nats *= sample.weights * (classes != sample.labels)
    # That two classes overlap says nothing against flips between two others.
    pairs = np.minimum(classes, sample.labels) * len(shares) + np.maximum(classes, sample.labels)
    per_class = np.bincount(classes, nats * (np.bincount(pairs, nats)[pairs] > 0))
    return float(per_class.sum()) if per_class.sum() > per_class.max() else 0.0
