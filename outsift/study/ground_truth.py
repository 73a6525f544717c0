"""Generated sets in the plane, with anomalies planted where we know them.

The slides' figures of their three sets are lost, so these follow only their names and their counts of anomalies.
Ordinary points lie on lattices: in a random cloud some stick out by chance, and those are anomalies too.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from outsift.arrays import Bools, Floats, Ints
from outsift.config.study import RFOEX_DETECTORS
from outsift.data.encoding import Schema
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors import LOF, RFOEX, IsolationForest
from outsift.detectors.base import count_at
from outsift.study.grid import reference_by, rfoex_factors
from outsift.study.influence import FACTORS

_KEPT = 0.95
_CLEARING = 0.17
_CONTAMINATION = 0.15


@dataclass(frozen=True)
class Planted:
    """The last `n_planted` points are the anomalies."""

    name: str
    points: Floats
    labels: Ints
    n_planted: int

    @property
    def anomalies(self) -> Ints:
        return np.arange(len(self.labels))[-self.n_planted :]


@dataclass(frozen=True)
class GroundTruth:
    """The three sets with RF-OEX's score of each point, and the scatter that three detectors are shown on."""

    sets: tuple[Planted, ...]
    scores: tuple[Floats, ...]
    anomalies: pd.DataFrame  # a row per planted anomaly: its factor shares in percent, and its ranks
    scatter: Planted
    flagged: dict[str, Bools]


def negatives_around_positive(rng: np.random.Generator) -> Planted:
    """A block of positives, a ring of negatives, and one positive inside the ring."""
    # OF1 is scaled within a class, so even a class without an anomaly has an oddest point, which can score up to
    # half the class's size. Hence the negatives are the fewer.
    parts = [np.add((2, 0), _ring(0.3, 0.5, 1.25)), np.add((-2, 0), _square(15, 0.2))]
    return _planted("Negatives around a positive", parts, [0, 1], {(2, 0): 1}, rng)


def raster(rng: np.random.Generator) -> Planted:
    """Three rows of four squares, their classes alternating, and two squares with a stranger in the middle."""
    cells = [(column, row) for row in range(3) for column in range(4)]
    squares = [cell + _square(7, 0.1) for cell in cells]
    return _planted("Raster 3 × 4", squares, [sum(cell) % 2 for cell in cells], {(1, 1): 1, (3, 2): 0}, rng)


def two_circles(rng: np.random.Generator) -> Planted:
    """One ring inside another, each with one point of the other's class."""
    rings = [_ring(0.15, 0.5, 1.3), _ring(0.25, 2.3, 3.2)]
    return _planted("Two circles", rings, [0, 1], {(0.9, 0): 1, (-2, 2): 0}, rng)


def clusters_and_scatter() -> Planted:
    """The usual first example of LOF and Isolation Forest: two clusters, and 20 points strewn over the plane.

    It has no labels, which RF-OEX needs. Here each cluster is a class, and the strewn points take turns.
    """
    rng = np.random.RandomState(42)
    cluster, strewn = 0.3 * rng.randn(100, 2), rng.uniform(-4, 4, (20, 2))
    labels = np.concatenate([np.repeat([0, 1], 100), np.arange(20) % 2])
    return Planted("Two clusters", np.vstack([cluster + 2, cluster - 2, strewn]), labels, 20)


GENERATORS = (negatives_around_positive, raster, two_circles)


def ground_truth(trees: int, seed: int) -> GroundTruth:
    """Generate and score every set."""
    sets = tuple(generate(np.random.default_rng(seed)) for generate in GENERATORS)
    scores, tables = zip(*(score_planted(each, trees, seed) for each in sets), strict=True)
    scatter = clusters_and_scatter()
    detectors = {
        "Isolation Forest": IsolationForest(random_state=42),
        "Local Outlier Factor": LOF(20),
        "RF-OEX": RFOEX(n_estimators=trees, random_state=42),
    }
    # Equal scores share their worst rank, so that no row is flagged for standing early in the table.
    flagged = {
        name: _ranks(detector.fit(scatter.points, scatter.labels).outlier_scores_)
        <= count_at(_CONTAMINATION, len(scatter.labels))
        for name, detector in detectors.items()
    }
    return GroundTruth(sets, scores, pd.concat(tables, ignore_index=True), scatter, flagged)


def score_planted(planted: Planted, trees: int, seed: int) -> tuple[Floats, pd.DataFrame]:
    """Every point's OF1 + OF2 + OF3, and each anomaly's shares and its rank by each factor and each detector."""
    n, rows = len(planted.labels), planted.anomalies
    data = LabelledRows.build(Schema.numeric(2).wrap(planted.points), planted.labels)
    factors = rfoex_factors(data, RFOEX_DETECTORS, trees, seed)
    scores = {name: each.values.sum(axis=1) for name, each in factors.items()}
    scores |= dict(zip(FACTORS, factors["rfoex"].values.T, strict=True))
    scores |= {name: reference_by(name, data, seed).scores.score for name in ("lof", "iforest")}
    table = {
        "set": planted.name,
        "n_rows": n,
        "anomaly": np.arange(len(rows)) + 1,
        **dict(zip(FACTORS, 100 * factors["rfoex"].shares()[rows].T, strict=True)),
        **{f"rank_{name}": _ranks(score)[rows] for name, score in scores.items()},
    }
    return scores["rfoex"], pd.DataFrame(table)


def _ranks(score: Floats) -> Ints:
    return np.asarray(rankdata(-score, method="max"), dtype=int)


def _square(side: int, step: float) -> Floats:
    """(side², 2) a lattice around the origin."""
    return np.asarray(step * (np.indices((side, side)).reshape(2, -1).T - side // 2))


def _ring(step: float, inner: float, outer: float) -> Floats:
    lattice = _square(2 * int(outer / step) + 1, step)
    radius = np.hypot(*lattice.T)
    return np.asarray(lattice[(inner <= radius) & (radius <= outer)])


def _planted(
    name: str, parts: list[Floats], classes: list[int], anomalies: Mapping[Any, int], rng: np.random.Generator
) -> Planted:
    """Drop a few points at random, and those beside an anomaly, which would take on its class in many trees."""
    points, labels = np.vstack(parts), np.repeat(classes, [len(part) for part in parts])
    kept = (rng.random(len(points)) < _KEPT) & (cdist(points, list(anomalies)).min(axis=1) > _CLEARING)
    points, labels = (
        np.vstack([points[kept], list(anomalies)]),
        np.append(labels[kept], [*anomalies.values()]),
    )
    return Planted(name, points, labels, len(anomalies))
