"""RF-OEX beside dense NumPy, R's randomForest and the cost of the forest itself; LOF beside scikit-learn's."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from benchmarks.common import load, parser, print_table, seconds
from benchmarks.isolated import in_new_process, run_command
from outsift.data.dense import DenseEncoder
from outsift.data.encoding import FeatureMatrix
from outsift.detectors import LOF, RFOEX
from outsift.detectors.rfoex.factors import outlier_factors
from outsift.detectors.rfoex.proximity import Proximities
from outsift.learners.forest import RandomForest

KINDS = ("vote", "leaf")
R_SCRIPT = """
suppressMessages(library(randomForest)); table <- read.csv("magic.csv"); y <- factor(table$y); table$y <- NULL
took <- system.time(outlier(randomForest(table, y, ntree = 100, proximity = TRUE)))
cat(took[["elapsed"]], file = "seconds.txt")
"""


def dense_scoring(signatures: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The three factors from an n × n matrix of bytes, vectorised, with ties at Top's edge broken anyhow."""
    n, sizes = len(y), np.bincount(y)
    shared = np.zeros((n, n), dtype=np.uint8)
    for tree in signatures.astype(np.int16):
        shared += tree[:, None] == tree[None, :]
    factors = np.empty((n, 3))
    for label, size in enumerate(sizes):
        rows = shared[y == label]
        raw = n * len(signatures) / rows[:, y == label].sum(axis=1)
        top = np.argpartition(rows, n - size, axis=1)[:, n - size :]
        nearness = np.take_along_axis(rows, top, axis=1).mean(axis=1) / len(signatures)
        factors[y == label] = np.column_stack([raw, (y[top] != label).mean(axis=1), 1 - nearness])
    factors[:, 1:] *= factors[:, 0].max() / 4
    for label in range(len(sizes)):
        centred = factors[y == label, 0] - factors[y == label, 0].mean()
        factors[y == label, 0] = centred / np.abs(centred).mean()
    return factors


def stages(X: pd.DataFrame, y: np.ndarray, kind: str) -> dict[str, float]:
    """Seconds, with the kernels loaded, to fit the forest, to pass the rows down it and to compute the factors."""
    coded = FeatureMatrix.of(X)
    RFOEX(kind).fit(X[::100], y[::100])
    forest = RandomForest(random_state=0)
    times = {"forest": seconds(lambda: forest.fit(coded, y), 3)}
    times["descent"] = seconds(lambda: Proximities.of(forest, coded, kind), 3)
    proximities = Proximities.of(forest, coded, kind)
    return times | {"factors": seconds(lambda: outlier_factors(proximities, y), 3)}


def beside_peers(data_dir: Path | None) -> None:
    X, y = load("magic", data_dir)
    some = np.random.default_rng(0).choice(len(y), 10_000, replace=False)
    X, y = X.iloc[some], y[some]
    with tempfile.TemporaryDirectory() as name:
        X.assign(y=y).to_csv(Path(name, "magic.csv"), index=False)
        _, r_memory = run_command(["Rscript", "-e", R_SCRIPT], Path(name))
        r_time = float(Path(name, "seconds.txt").read_text())
    rows = []
    for kind in KINDS:
        times, memory = in_new_process(stages, X, y, kind)
        signatures = RFOEX(kind, random_state=0).fit(X, y).proximities_.signatures
        dense, whole = seconds(lambda s=signatures: dense_scoring(s, y)), sum(times.values())
        scoring = f"{times['factors']:.2f} s", f"{dense:.1f} s ({dense / times['factors']:.0f}×)"
        in_r = f"{r_time:.1f} s ({r_time / whole:.0f}×), {r_memory:.2f} GB ({r_memory / memory:.1f}×)"
        rows.append([kind, *scoring, f"{whole:.2f} s, {memory:.2f} GB", in_r])
    header = ["Proximity", "Factors", "Dense NumPy", "Forest and factors", "R: randomForest and outlier"]
    print_table("RF-OEX on 10,000 rows of magic, 100 trees", header, rows)


def beside_the_forest(data_dir: Path | None) -> None:
    from sklearn.ensemble import RandomForestClassifier

    rows = []
    for name in ("adult", "shuttle"):
        X, y = load(name, data_dir)
        dense = DenseEncoder.fit(FeatureMatrix.of(X)).transform(FeatureMatrix.of(X))
        theirs = seconds(lambda dense=dense, y=y: RandomForestClassifier(n_jobs=-1).fit(dense, y))
        for kind in KINDS:
            times, memory = in_new_process(stages, X, y, kind)
            rows.append([name, kind, *(f"{t:.2f} s" for t in (*times.values(), theirs)), f"{memory:.2f} GB"])
    header = [
        "Table",
        "Proximity",
        "Forest fit",
        "Descent",
        "Factors",
        "scikit-learn's forest fit",
        "Peak memory",
    ]
    print_table("Exact RF-OEX on whole tables", header, rows)


def lof() -> None:
    from sklearn.neighbors import LocalOutlierFactor

    rows = []
    for width in (8, 20):
        X, _ = make_classification(100_000, width, n_informative=width // 2, random_state=0)
        ours = seconds(lambda X=X: LOF().fit(X))
        theirs = seconds(lambda X=X: LocalOutlierFactor(n_jobs=-1).fit(X))
        rows.append([width, f"{ours:.1f} s", f"{theirs:.1f} s ({theirs / ours:.1f}×)"])
    print_table("LOF on 100,000 rows", ["Columns", "outsift", "scikit-learn, all cores"], rows)


def main() -> None:
    data_dir = parser(__doc__).parse_args().data_dir
    beside_peers(data_dir)
    beside_the_forest(data_dir)
    lof()


if __name__ == "__main__":
    main()
