"""Running the detector that the settings name."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Bools, Floats, Ints
from outsift.config.clean import DetectOptions
from outsift.config.values import Weighting
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors import LOF, Consensus, IsolationForest
from outsift.detectors.rfoex.factors import Factors, outlier_factors
from outsift.detectors.rfoex.proximity import Proximities
from outsift.learners.forest import RandomForest


@dataclass(frozen=True)
class Scores:
    """One entry per labelled row. A detector other than consensus leaves all but `score` blank."""

    score: Floats  # higher is odder
    p_wrong: Floats  # or NaN
    suggested: Ints  # a class, or −1
    rival: Ints  # the likeliest other class, or −1
    ambiguous: Bools

    @classmethod
    def ranking_only(cls, score: Floats) -> "Scores":
        n = len(score)
        return cls(score, np.full(n, np.nan), np.full(n, -1), np.full(n, -1), np.zeros(n, dtype=bool))


def fit_proximities(data: LabelledRows, options: DetectOptions) -> tuple[RandomForest, Proximities]:
    """Grow the forest. Only `rfoex` uses votes; every other detector has OF1 to OF3 reported from leaves."""
    forest = RandomForest(random_state=options.seed).fit(data.X, data.labels, data.groups)
    return forest, Proximities.of(forest, data.X, "vote" if options.detector == "rfoex" else "leaf")


def score_rows(data: LabelledRows, options: DetectOptions, factors: Factors | None = None) -> Scores:
    """Score every row. RF-OEX uses `factors` where the caller has them already."""
    if options.detector == "consensus":
        found = Consensus(random_state=options.seed).fit(data.X, data.labels, groups=data.groups)
        classes = np.append(found.classes_, -1)
        suggested, rival = classes[found.suggested_index_], classes[found.rival_index_]
        return Scores(found.outlier_scores_, found.p_wrong_, suggested, rival, found.ambiguous_)
    if options.detector in ("rfoex", "rfoex-leaf"):
        factors = factors or outlier_factors(fit_proximities(data, options)[1], data.labels)
        return Scores.ranking_only(factors.scores(Weighting.parse(options.weights)))
    detector = (
        LOF(per_class=options.per_class, scale=True)
        if options.detector == "lof"
        else IsolationForest(per_class=options.per_class, random_state=options.seed)
    )
    return Scores.ranking_only(detector.fit(data.X, data.labels).outlier_scores_)
