"""A table of Parquet parts: memory and time as it grows, and its ranking against that of a run in memory."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.common import print_table, run_parts
from benchmarks.isolated import run_command

PART_ROWS, WIDTH, NOISE = 250_000, 20, 0.03
CLEAN = [
    sys.executable,
    "-m",
    "outsift",
    "clean",
    "--target=label",
    "--labels=judged",
    "--no-track",
    "--no-evaluate",
]


def write_parts(folder: Path, n_rows: int) -> np.ndarray:
    """Three classes with curved borders that overlap a little. Returns which labels were flipped."""
    folder.mkdir()
    flipped = []
    for i in range(n_rows // PART_ROWS):
        rng = np.random.default_rng(i)
        x = rng.normal(size=(PART_ROWS, WIDTH)).round(4)
        level = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + x[:, 4:10].sum(axis=1) / 3
        truth = np.digitize(level + 0.3 * rng.normal(size=PART_ROWS), [-0.8, 0.8])
        flipped.append(rng.random(PART_ROWS) < NOISE)
        labels = (truth + flipped[-1] * rng.integers(1, 3, PART_ROWS)) % 3
        frame = pd.DataFrame(x).add_prefix("x").assign(label=np.array(["low", "mid", "high"])[labels])
        frame.to_parquet(folder / f"part-{i}.parquet", index=False)
    return np.concatenate(flipped)


def measure(n_rows: int, as_one_file: bool = False) -> list[str]:
    with TemporaryDirectory() as scratch:
        source = Path(scratch, "table")
        flipped = write_parts(source, n_rows)
        if as_one_file:
            parts = [pd.read_parquet(source / f"part-{i}.parquet") for i in range(n_rows // PART_ROWS)]
            pd.concat(parts).to_parquet(source := source.with_suffix(".parquet"), index=False)
        took, peak = run_command([*CLEAN, source, "--out=results"], Path(scratch))
        rows = pd.read_parquet(Path(scratch, "results/rows.parquet"), columns=["score", "removed"])
    return [
        f"{n_rows:,} {'in memory' if as_one_file else 'in parts'}",
        f"{took:.0f}",
        f"{took / n_rows * 1e6:.0f}",
        f"{peak:.2f}",
        f"{average_precision_score(flipped, rows.score):.4f}",
        f"{rows.removed.sum():,} ({flipped[rows.removed].mean():.1%})",
    ]


HEADER = ["Rows", "Seconds", "µs per row", "Peak GB", "Average precision", "Removed (rightly)"]


def print_ranking(data_dir: Path | None) -> None:
    print_table("In parts and in memory", HEADER, (measure(1_000_000, own) for own in (False, True)))


def print_growth(data_dir: Path | None) -> None:
    print_table("As the table grows", HEADER, map(measure, (2_000_000, 20_000_000)))


if __name__ == "__main__":
    run_parts(__doc__, print_ranking, print_growth)
