"""The time of `Consensus().fit` beside that of cleanlab's recipe, both on all cores and never from a cache."""

import time
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.datasets import make_classification
from sklearn.metrics import average_precision_score

from benchmarks.common import parser, print_table
from benchmarks.label_errors_cases import HELD_OUT, MAX_ROWS, Case, planted
from benchmarks.label_errors_peers import RECIPE, issues, out_of_fold
from outsift.data.dense import DenseEncoder
from outsift.data.encoding import FeatureMatrix
from outsift.detectors import Consensus
from outsift.evaluation.noise import inject_noise

HEADER = ["table", "consensus, s", "cleanlab, s", "times faster", "average precision"]


def ours(case: Case) -> Callable[[], np.ndarray]:
    return lambda: Consensus(random_state=0).fit(case.X, case.labels).outlier_scores_


def theirs(case: Case) -> Callable[[], np.ndarray]:
    """Encoding is not on cleanlab's clock."""
    features = DenseEncoder.fit(case.X).transform(case.X) if case.X.schema.n_levels.any() else case.X.values
    labels = np.unique(case.labels, return_inverse=True)[1]
    return lambda: issues(labels, out_of_fold(features, labels, RECIPE, 0)).scores


def timed(detect: Callable[[], np.ndarray], case: Case) -> tuple[float, float]:
    """Wall seconds and average precision."""
    start = time.perf_counter()
    scores = detect()
    return time.perf_counter() - start, average_precision_score(case.wrong, scores)


def generated(name: str, n: int, d: int, n_classes: int = 2, n_categories: int = 0) -> Case:
    """Overlapping clusters under 5 % uniform noise. Categories, if any, hint at the class."""
    rng = np.random.default_rng(0)
    points, truth = make_classification(
        n,
        d,
        n_informative=10,
        n_redundant=d // 5,
        n_classes=n_classes,
        flip_y=0,
        class_sep=1.5,
        random_state=0,
    )
    frame = pd.DataFrame(points, copy=False)
    if n_categories:
        hinting = rng.integers(n_categories // n_classes, size=n) * n_classes + truth
        codes = np.where(rng.random(n) < 0.7, hinting, rng.integers(n_categories, size=n))
        frame["category"] = pd.Categorical(codes)
    X = FeatureMatrix.of(frame)
    return Case(name, "uniform", 0, X, truth, inject_noise(X, truth, "uniform", 0.05, rng))


def odd_shapes() -> Iterator[Case]:
    yield generated("200 × 5,000", 200, 5000)
    yield generated("5,000 × 16, 26 classes", 5000, 16, n_classes=26)
    yield generated("30,000 × 21, one column of 10,000 categories", 30_000, 20, n_categories=10_000)
    yield generated("50,000 × 20", 50_000, 20)


def row(name: str, mine: tuple[float, float], peer: tuple[float, float]) -> list[str]:
    return [
        name,
        f"{mine[0]:.2f}",
        f"{peer[0]:.2f}",
        f"{peer[0] / mine[0]:.1f}",
        f"{mine[1]:.3f} / {peer[1]:.3f}",
    ]


def print_side_by_side(title: str, cases: Iterator[Case]) -> None:
    times = {case.dataset: (timed(ours(case), case), timed(theirs(case), case)) for case in cases}
    rows = [row(name, *both) for name, both in times.items()]
    ratio = gmean([peer[0] / mine[0] for mine, peer in times.values()])
    print_table(title, HEADER, [*rows, ["geometric mean", "", "", f"{ratio:.1f}", ""]])


def main() -> None:
    parts = ("datasets", "shapes")
    arguments = parser(__doc__)
    arguments.add_argument("--part", action="append", choices=parts, help="all of them unless given")
    options = arguments.parse_args()
    chosen = options.part or parts
    warm_up = generated("", 300, 20)
    ours(warm_up)(), theirs(warm_up)()
    if "datasets" in chosen:
        cases = (planted(name, options.data_dir, "uniform", 0.05, 0) for name in HELD_OUT)
        print_side_by_side(f"Held-out datasets, at most {MAX_ROWS:,} rows", cases)
    if "shapes" in chosen:
        print_side_by_side("Odd shapes", odd_shapes())


if __name__ == "__main__":
    main()
