"""One fold of the study: every removal from the training rows, with every classifier retrained after it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from outsift.arrays import Bools, Floats, Ints
from outsift.config.clean import DetectOptions
from outsift.config.study import AUTO, NO_NOISE, RFOEX_DETECTORS, GridOptions
from outsift.config.values import Weighting, parse_share
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import count_at, ranking
from outsift.detectors.rfoex.factors import Factors, outlier_factors
from outsift.detectors.rfoex.proximity import Proximities
from outsift.evaluation.folds import Fold
from outsift.evaluation.noise import NoiseKind, inject_noise
from outsift.findings.reference import Reference
from outsift.learners.catalog import make_classifier
from outsift.learners.forest import RandomForest

NONE, RANDOM = "none", "random"
CONSENSUS_AUTO, RANDOM_AUTO = "consensus-auto", "random-auto"
ORACLE = "oracle"  # removes exactly the rows whose label the noise made wrong
CONTROLS = (NONE, RANDOM, RANDOM_AUTO, ORACLE)
DETECTION = ("average_precision", "roc_auc", "precision", "recall", "f1")


@dataclass(frozen=True)
class Removal:
    """The training rows that one detector, with one weighting, takes at one rate."""

    detector: str
    weighting: str
    rate: str
    removed: Bools
    score: Floats | None = None

    @property
    def method(self) -> str:
        """Such as "rfoex 103" or "lof"."""
        return f"{self.detector} {self.weighting}".strip()


def run_fold(data: LabelledRows, fold: Fold, noise: str, grid: GridOptions) -> pd.DataFrame:
    """A row per removal and classifier. Neither the noise nor any detector touches the test rows."""
    train, planted = training_rows(data, fold, noise, grid)
    test = data.take(fold.test)
    tested: dict[bytes, list[tuple[float, float]]] = {}
    rows = []
    for removal in removals(train, planted, grid, fold.seed):
        key = np.packbits(removal.removed).tobytes()
        is_new = key not in tested
        if is_new:
            tested[key] = _retrain(train.take(~removal.removed), test, grid, fold.seed)
        about = {name: getattr(removal, name) for name in ("method", "detector", "weighting", "rate")}
        sizes = {"n_train": len(train), "n_test": len(test), "n_removed": int(removal.removed.sum())}
        found = _detection(removal, planted)
        for name, (accuracy, balanced) in zip(grid.classifiers, tested[key], strict=True):
            outcome = {"trained": is_new, "accuracy": accuracy, "balanced_accuracy": balanced}
            rows.append({**about, "classifier": name, **sizes, **outcome, **found})
    return pd.DataFrame(rows)


def training_rows(
    data: LabelledRows, fold: Fold, noise: str, grid: GridOptions
) -> tuple[LabelledRows, Bools | None]:
    """The fold's training rows with the noise in their labels, and where it is."""
    train = data.take(fold.train)
    if noise == NO_NOISE:
        return train, None
    # A stream of its own, or the random control would draw the very rows that the noise did.
    rng = np.random.default_rng([fold.seed, 1])
    labels = inject_noise(train.X, train.labels, cast(NoiseKind, noise), parse_share(grid.noise_rate), rng)
    return replace(train, labels=labels), labels != train.labels


def removals(train: LabelledRows, planted: Bools | None, grid: GridOptions, seed: int) -> Iterator[Removal]:
    """No removal, the random control and then each detector: its top rows over all classes, without caps."""
    chance = np.random.default_rng([seed, 2]).random(len(train))

    def at_rates(detector: str, weighting: str, score: Floats) -> Iterator[Removal]:
        for rate in grid.rates:
            if rate != AUTO:
                top = _top(score, count_at(parse_share(rate), len(train)))
                yield Removal(detector, weighting, rate, top, score)

    yield Removal(NONE, "", "0%", np.zeros(len(train), dtype=bool))
    yield from at_rates(RANDOM, "", chance)
    factors = rfoex_factors(train, grid.detectors, grid.trees, seed)
    for detector in grid.detectors:
        if detector in factors:
            for weighting in grid.weightings:
                yield from at_rates(detector, weighting, factors[detector].scores(Weighting.parse(weighting)))
            continue
        reference = reference_by(detector, train, seed)
        scores, removed = reference.scores, reference.chosen
        yield from at_rates(detector, "", scores.score)
        if detector == "consensus" and AUTO in grid.rates:
            yield Removal(CONSENSUS_AUTO, "", AUTO, removed, scores.score)
            yield Removal(RANDOM_AUTO, "", AUTO, _top(chance, int(removed.sum())), chance)
    if planted is not None:
        yield Removal(ORACLE, "", "planted", planted, planted.astype(float))


def rfoex_factors(data: LabelledRows, detectors: Sequence[str], trees: int, seed: int) -> dict[str, Factors]:
    """The factors of each RF-OEX among `detectors`. One forest serves both kinds of proximity."""
    wanted = [name for name in detectors if name in RFOEX_DETECTORS]
    if not wanted:
        return {}
    forest = RandomForest(trees, random_state=seed).fit(data.X, data.labels)
    return {
        name: outlier_factors(
            Proximities.of(forest, data.X, "vote" if name == "rfoex" else "leaf"), data.labels
        )
        for name in wanted
    }


def reference_by(detector: str, data: LabelledRows, seed: int) -> Reference:
    """Fit a detector that has no weightings, as `clean` would."""
    name = detector.removesuffix("-per-class")
    return Reference.fit(
        data, DetectOptions.checked(labels="judged", detector=name, per_class=name != detector, seed=seed)
    )


def _top(score: Floats, count: int) -> Bools:
    top = np.zeros(len(score), dtype=bool)
    top[ranking(score)[:count]] = True
    return top


def _retrain(
    train: LabelledRows, test: LabelledRows, grid: GridOptions, seed: int
) -> list[tuple[float, float]]:
    models = (make_classifier(name, seed).fit(train.X, train.labels) for name in grid.classifiers)
    return [accuracies(test.labels, model.predict(test.X)) for model in models]


def accuracies(labels: Ints, predicted: Ints) -> tuple[float, float]:
    """Accuracy, and the mean recall of the classes that occur in `labels`."""
    right, sizes = np.bincount(labels, labels == predicted), np.bincount(labels)
    return float(right.sum() / len(labels)), float(np.mean(right[sizes > 0] / sizes[sizes > 0]))


def _detection(removal: Removal, planted: Bools | None) -> dict[str, float]:
    """How well the ranking, and the removal, find the planted rows. NaN where that is undefined."""
    if planted is None or removal.score is None or not 0 < planted.sum() < len(planted):
        return dict.fromkeys(DETECTION, np.nan)
    hits, n_removed, n_planted = (planted & removal.removed).sum(), removal.removed.sum(), planted.sum()
    return {
        "average_precision": average_precision_score(planted, removal.score),
        "roc_auc": roc_auc_score(planted, removal.score),
        "precision": hits / n_removed if n_removed else np.nan,
        "recall": hits / n_planted,
        "f1": 2 * hits / (n_removed + n_planted),
    }
