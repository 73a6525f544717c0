"""What a user waits for, as whole processes on one CSV file, beside a script that runs cleanlab's recipe on it."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import print_table, run_parts
from benchmarks.interfaces import OUTSIFT, table_of
from benchmarks.isolated import run_command

PEER = """
import pandas as pd
from cleanlab.filter import find_label_issues
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_predict

frame = pd.read_csv("table.csv")
labels = frame.pop("label").to_numpy()
shares = cross_val_predict(HistGradientBoostingClassifier(), frame, labels, cv=5, method="predict_proba")
print(find_label_issues(labels, shares, n_jobs=1).sum())
"""
OURS = """
import pandas as pd
from outsift import find_outliers

print(find_outliers(pd.read_csv("table.csv"), "label").flagged.sum())
"""
CLEAN = [*OUTSIFT, "clean", "table.csv", "--target", "label"]
COMMANDS = {
    "cleanlab's script": [sys.executable, "-c", PEER],
    "A script with `find_outliers`": [sys.executable, "-c", OURS],
    "`clean --no-track --no-evaluate`": [*CLEAN, "--no-track", "--no-evaluate"],
    "`clean`": CLEAN,
}


def _print_size(n_rows: int, rounds: int, _: Path | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["OUTSIFT_HOME"] = f"{name}/home"
        table_of((300, 20)).to_csv(folder / "table.csv", index=False)
        run_command(CLEAN, folder)  # which creates the databases
        table_of((n_rows, 20)).to_csv(folder / "table.csv", index=False)
        runs = [[run_command(line, folder) for line in COMMANDS.values()] for _ in range(rounds)]
    medians = [
        [statistics.median(each) for each in zip(*own, strict=True)] for own in zip(*runs, strict=True)
    ]
    lines = [
        (title, f"{took:.1f} s", f"{took / medians[0][0]:.2f}", f"{peak:.2f} GB")
        for title, (took, peak) in zip(COMMANDS, medians, strict=True)
    ]
    print_table(
        f"{n_rows:,} × 20, the median of {rounds}", ["Process", "Time", "Ratio", "Peaks, added up"], lines
    )


def print_small(data_dir: Path | None) -> None:
    _print_size(1000, 5, data_dir)


def print_medium(data_dir: Path | None) -> None:
    _print_size(100_000, 5, data_dir)


def print_large(data_dir: Path | None) -> None:
    _print_size(1_000_000, 3, data_dir)


def print_other_targets(data_dir: Path | None) -> None:
    lines = []
    for n_rows in (1000, 100_000, 1_000_000):
        frame, rng = table_of((n_rows, 20)).drop(columns="label"), np.random.default_rng(0)
        slips = np.where(rng.random(n_rows) < 0.03, 10, 1)
        price = np.exp(5 + frame.x0 / 4 + frame.x1 / 5 + rng.normal(0, 0.1, n_rows)) * slips
        with tempfile.TemporaryDirectory() as name:
            frame.assign(price=price.round(2)).to_csv(Path(name, "table.csv"), index=False)
            quick = [*OUTSIFT, "clean", "table.csv", "--no-track", "--no-evaluate"]
            runs = (run_command([*quick, flag], Path(name)) for flag in ("--target=price", "--no-target"))
            lines.append([f"{n_rows:,}", *(f"{took:.1f} s, {peak:.2f} GB" for took, peak in runs)])
    print_table("`clean --no-track --no-evaluate`", ["Rows", "Numbers", "No target"], lines)


if __name__ == "__main__":
    run_parts(__doc__, print_small, print_medium, print_large, print_other_targets)
