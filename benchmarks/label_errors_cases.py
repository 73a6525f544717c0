"""The tables and the noisy labels of the label-error benchmark."""

import functools
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import load
from outsift.data.encoding import FeatureMatrix
from outsift.evaluation.noise import inject_noise

# No setting of the detector is tuned on these.
HELD_OUT = (
    "blood-transfusion-service-center", "qsar-biodeg", "eucalyptus", "credit-g", "phoneme", "churn", "kc1",
    "mfeat-morphological", "mfeat-zernike", "satimage", "soybean", "magic",
)  # fmt: skip
DEVELOPMENT = (
    "adult", "balance-scale", "bank-marketing", "banknote-authentication", "breast-w", "car", "cmc",
    "credit-approval", "diabetes", "electricity", "ilpd", "kr-vs-kp", "pc1", "pendigits", "segment",
    "spambase", "tic-tac-toe", "vehicle", "wall-robot-navigation", "wdbc",
)  # fmt: skip
CROWD = ("income94_majority", "income94_single", "music_genre_majority", "music_genre_single")

NOISES = {"uniform": 0.05, "pair": 0.10, "one-way": 0.20, "near-boundary": 0.10}
SEEDS = (0, 1, 2)
MAX_ROWS = 1000
MAX_TEST_ROWS = 2000


@dataclass(frozen=True)
class Case:
    """Rows with their true and their given labels, and for retraining, other rows with true labels."""

    dataset: str
    noise: str
    seed: int
    X: FeatureMatrix
    truth: np.ndarray
    labels: np.ndarray
    test: tuple[FeatureMatrix, np.ndarray] | None = None

    @property
    def wrong(self) -> np.ndarray:
        return self.labels != self.truth


@functools.cache
def whole_table(name: str, data_dir: Path | None) -> tuple[FeatureMatrix, np.ndarray]:
    features, labels = load(name, data_dir)
    return FeatureMatrix.of(features), labels


def planted(
    name: str, data_dir: Path | None, noise: str, rate: float, seed: int, split: bool = False
) -> Case:
    """A random sample of a dataset with planted noise. `split` keeps at least a third of the rows for testing."""
    X, truth = whole_table(name, data_dir)
    rng = np.random.default_rng([seed, zlib.crc32(f"{name} {noise}".encode())])
    order = rng.permutation(len(X))
    size = min(MAX_ROWS, 2 * len(X) // 3 if split else len(X))
    rows, others = order[:size], order[size : size + MAX_TEST_ROWS]
    labels = inject_noise(X.take(rows), truth[rows], noise, rate, rng)
    test = (X.take(others), truth[others]) if split else None
    return Case(name, noise, seed, X.take(rows), truth[rows], labels, test)


def ranking_cases(names: tuple[str, ...], data_dir: Path | None) -> Iterator[Case]:
    """Every dataset under every noise and seed."""
    for seed in SEEDS:
        for name in names:
            for noise, rate in NOISES.items():
                yield planted(name, data_dir, noise, rate, seed)


def retraining_cases(names: tuple[str, ...], data_dir: Path | None, rate: float) -> Iterator[Case]:
    """Every dataset and seed, split into training rows under uniform noise and untouched test rows."""
    for seed in SEEDS:
        for name in names:
            yield planted(name, data_dir, "uniform", rate, seed, split=True)


def crowd_cases(data_dir: Path | None) -> Iterator[Case]:
    """Real errors of crowd workers. These tables are not on OpenML, so they need a data folder."""
    for name in CROWD if data_dir else ():
        for path in sorted(data_dir.rglob(f"{name}.csv"))[:1]:
            frame = pd.read_csv(path).drop(columns="id")
            both = np.stack([frame.pop("true_label"), frame.pop("noisy_label")])
            truth, labels = pd.factorize(both.ravel(), sort=True)[0].reshape(2, -1)
            yield Case(name, "crowd", 0, FeatureMatrix.of(frame), truth, labels)
