"""`Oddness` beside PyOD: its ranking on ADBench's sets, what it flags on generated tables, its time and its memory.

`--data-dir` must hold a folder `anomalies` of ADBench's .npz files (Han et al. 2022), each with `X` and `y`.
"""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import scale

from benchmarks.common import print_table, run_parts, seconds
from benchmarks.isolated import in_new_process
from benchmarks.no_label_cases import CLEAN, PLANTED, clean, planted
from outsift.detectors import LOF
from outsift.detectors.oddness import Oddness

MOST_ROWS = 3000
SEEDS = (11, 12, 13)
SHAPES = ((300, 5), (1000, 2), (1000, 20), (5000, 8))


def anomaly_sets(data_dir: Path | None, seed: int) -> list[tuple[str, np.ndarray, np.ndarray]]:
    """Each set's folder, and at most `MOST_ROWS` of its rows with their truth."""
    paths = sorted(data_dir.glob("**/anomalies/**/*.npz")) if data_dir else []
    if not paths:
        raise SystemExit("Give a --data-dir that holds ADBench's .npz files in a folder named anomalies.")
    sets = []
    for path in paths:
        with np.load(path) as data:
            rows = np.random.default_rng(seed).permutation(len(data["y"]))[:MOST_ROWS]
            sets.append((path.parent.name, data["X"][rows].astype(float), data["y"][rows]))
    return sets


def scorers(seed: int) -> dict:
    from pyod.models.iforest import IForest
    from pyod.models.knn import KNN

    return {
        "Oddness": lambda X: Oddness(random_state=seed).fit(X).outlier_scores_,
        "PyOD KNN": lambda X: KNN().fit(scale(X)).decision_scores_,
        "PyOD IForest": lambda X: IForest(random_state=seed).fit(X).decision_scores_,
    }


def print_ranking(data_dir: Path | None) -> None:
    found: dict[str, dict[str, list]] = {}
    for seed in SEEDS:
        for folder, X, y in anomaly_sets(data_dir, seed):
            for name, score in scorers(seed).items():
                figures = roc_auc_score(y, scores := score(X)), average_precision_score(y, scores)
                for group in ("all", folder):
                    found.setdefault(name, {}).setdefault(group, []).append(figures)
    rows = [
        [name, *("{:.3f} / {:.3f}".format(*np.mean(own, axis=0)) for own in groups.values())]
        for name, groups in found.items()
    ]
    print_table("Mean ROC AUC / average precision", ["Detector", *found["Oddness"]], rows)


def print_flags(data_dir: Path | None) -> None:
    def flagged(frame):
        return Oddness(random_state=0).fit_predict(frame) < 0

    def false_alarms(name, shape):
        shares = [flagged(clean(name, *shape, seed)).mean() for seed in SEEDS]
        return f"{np.mean(shares):.2%} ({max(shares):.2%})"

    def caught(name, shape):
        tables = [planted(name, *shape, seed) for seed in SEEDS]
        return f"{np.mean([flagged(frame)[wrong] for frame, wrong in tables]):.0%}"

    header = ["Table", *(f"{n:,} × {d}" for n, d in SHAPES)]
    for title, names, measure in (
        ("Rows flagged in clean tables: mean (most)", CLEAN, false_alarms),
        ("Planted rows flagged", PLANTED, caught),
    ):
        print_table(title, header, ([name, *(measure(name, shape) for shape in SHAPES)] for name in names))


def print_speed(data_dir: Path | None) -> None:
    tables = [X for _, X, _ in anomaly_sets(data_dir, SEEDS[0])]
    rows = [
        [name, f"{sum(seconds(partial(score, X), 2) for X in tables):.2f}"]
        for name, score in scorers(0).items()
    ]
    print_table(f"Seconds for all {len(tables)} sets", ["Detector", "Seconds"], rows)
    X = np.random.default_rng(0).normal(size=(50_000, 20))
    times = [f"{seconds(partial(lof.fit, X), 2):.2f}" for lof in (LOF(), LocalOutlierFactor(n_jobs=-1))]
    print_table("Seconds for LOF on 50,000 × 20", ["outsift", "scikit-learn"], [times])


def fit_seconds(n: int, d: int) -> float:
    """On numbers with gaps and, for a fifth of the columns, categories."""
    frame, rng = clean("gaps", n, d - d // 5, 0), np.random.default_rng(0)
    levels = {f"c{j}": pd.Categorical(rng.integers(8, size=n)) for j in range(d // 5)}
    return seconds(partial(Oddness(random_state=0).fit, frame.join(pd.DataFrame(levels))))


def print_scale(data_dir: Path | None) -> None:
    rows = [
        [f"{n:,} × {d:,}", *(f"{figure:.1f}" for figure in in_new_process(fit_seconds, n, d))]
        for n, d in ((1_000_000, 20), (1000, 3000))
    ]
    print_table("Oddness on large tables", ["Table", "Seconds", "Peak GB"], rows)


if __name__ == "__main__":
    run_parts(__doc__, print_ranking, print_flags, print_speed, print_scale)
