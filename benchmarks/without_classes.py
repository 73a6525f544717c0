"""Without classes: the verdict on numeric targets, and how well and how fast RF-OEX ranks.

The parts `verdict` and `ranking` need `--data-dir`, with the tables below as CSV, and ADBench's sets as .npz.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.metrics import average_precision_score, mean_absolute_error, roc_auc_score

from benchmarks.common import print_table, run_parts, seconds
from outsift import CleanRegressor, evaluate_cleaning
from outsift.detectors import RFOEX
from outsift.learners.catalog import make_regressor

TARGETS = {
    "concrete": "target", "energy": "target", "wage": "wage", "wine_quality_red": "target", "ames": "Sale_Price",
    "california_housing": "MedHouseVal", "diamonds": "price", "employee_salaries": "current_annual_salary",
}  # fmt: skip
SLIPS = (0.1, 10, 100)


def tables(data_dir: Path, n: int) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    for name, target in TARGETS.items():
        frame = pd.read_csv(next(data_dir.rglob(f"{name}.csv*")))
        frame = frame.sample(min(n, len(frame)), random_state=1, ignore_index=True)
        yield frame.drop(columns=target), frame[target].to_numpy(float)


def planted(y: np.ndarray, factors: tuple[float, ...], rate: float = 0.05) -> np.ndarray:
    """Some values times one of `factors` or, without any, replaced by another at least half a deviation away."""
    rng, wrong = np.random.default_rng(1), y.copy()
    for row in rng.choice(len(y), round(rate * len(y)), replace=False):
        wrong[row] = rng.choice(y[row] * np.array(factors) if factors else y[abs(y - y[row]) >= y.std() / 2])
    return wrong


def verdicts(name: str, cases: list[tuple[pd.DataFrame, np.ndarray]], **settings: str) -> list[object]:
    found = [evaluate_cleaning(X.assign(y=y), "y", task="numbers", repeats=1, **settings) for X, y in cases]
    counts = Counter(own.verdict for own in found)
    return [name, len(found), sum(own.gain().low > 0 for own in found), counts["helps"], counts["hurts"]]


def recovered(X: pd.DataFrame, y: np.ndarray, name: str) -> float:
    """What cleaning saves on true test values, as a share of what dropping exactly the slips saves."""
    half, regressor = len(y) // 2, make_regressor(name, 0)
    given = planted(y[:half], SLIPS)
    every, right = np.arange(half), np.flatnonzero(given == y[:half])
    untouched, cleaned, exact = (
        mean_absolute_error(y[half:], model.fit(X.iloc[rows], given[rows]).predict(X[half:]))
        for model, rows in ((regressor, every), (CleanRegressor(regressor), every), (regressor, right))
    )
    return (untouched - cleaned) / (untouched - exact)


def print_verdict(data_dir: Path) -> None:
    real, rng = list(tables(data_dir, 800)), np.random.default_rng(1)
    noise = [
        (pd.DataFrame(rng.normal(size=(500, 6)), columns=list("abcdef")), rng.lognormal(0, skew, 500))
        for skew in np.linspace(0.1, 2.5, 24)
    ]
    rows = [
        verdicts("5 % slips", [(X, planted(y, SLIPS)) for X, y in real]),
        verdicts("1 % slips", [(X, planted(y, SLIPS, 0.01)) for X, y in real]),
        verdicts("Untouched, 5 % removed", real, remove="5%"),
        verdicts("Random log-normal targets, 5 % removed", noise, remove="5%"),
    ]
    print_table("The verdict", ["Tables", "Runs", "Error clearly lower", "`helps`", "`hurts`"], rows)
    shares = {
        name: [recovered(X, y, name) for X, y in tables(data_dir, 1600)] for name in ("linear", "forest")
    }
    rows = [[name, f"{np.mean(own):.0%}", f"{min(own):.0%}"] for name, own in shares.items()]
    print_table("The error recovered, with 5 % slips", ["Regressor", "Mean", "Least"], rows)


def print_ranking(data_dir: Path) -> None:
    def measured(truth: np.ndarray, X: object, y: np.ndarray | None) -> tuple[float, float]:
        scores = RFOEX(task="none" if y is None else "numbers", random_state=0).fit(X, y).outlier_scores_
        return roc_auc_score(truth, scores), average_precision_score(truth, scores)

    found: dict[str, list[tuple[float, float]]] = {}
    for X, y in tables(data_dir, 1500):
        for name, factors in (("Another row's value", ()), ("Times 0.1, 0.5, 2 or 10", (0.1, 0.5, 2, 10))):
            given = planted(y, factors)
            found.setdefault(name, []).append(measured(given != y, X, given))
    for arrays in map(np.load, sorted(data_dir.rglob("*.npz"))):
        some = np.random.default_rng(1).permutation(len(arrays["y"]))[:3000]
        found.setdefault("No label", []).append(measured(arrays["y"][some], arrays["X"][some], None))
    rows = [[name, len(own), *np.mean(own, axis=0).round(2)] for name, own in found.items()]
    print_table("RF-OEX", ["Errors", "Tables", "ROC AUC", "Average precision"], rows)


def print_speed(data_dir: Path | None) -> None:
    rows = []
    for n in (1000, 20_000, 200_000):
        X, y = make_friedman1(n, 20, noise=1, random_state=0)
        times = [
            seconds(lambda X=X, target=target: RFOEX("leaf").fit(X, target), 2)
            for target in (y > np.median(y), y, None)
        ]
        rows.append([f"{n:,}", *(f"{took:.2f} s" for took in times)])
    print_table("RF-OEX on 20 columns", ["Rows", "Classes", "Numbers", "No label"], rows)


if __name__ == "__main__":
    run_parts(__doc__, print_verdict, print_ranking, print_speed)
