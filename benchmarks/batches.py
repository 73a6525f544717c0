"""New rows against a reference, beside cleaning them alone and cleaning them joined to it."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.common import load, print_table, run_parts, seconds
from outsift import audit
from outsift.data.encoding import FeatureMatrix
from outsift.evaluation.noise import inject_noise

TABLES = (
    "adult", "car", "churn", "kc1", "kr-vs-kp", "magic", "mfeat-morphological", "pendigits", "phoneme",
    "satimage", "segment", "spambase",
)  # fmt: skip
SIZES = (50, 150, 500)
REFERENCE_ROWS = 1000
NOISE = 0.08


def _table(name: str, data_dir: Path | None, noise: float) -> tuple[pd.DataFrame, np.ndarray]:
    """The reference's rows and then each batch's, in random order, with the rows whose label was changed."""
    features, truth = load(name, data_dir)
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(truth))[: REFERENCE_ROWS + sum(SIZES)]
    features, truth = features.iloc[rows].reset_index(drop=True), truth[rows]
    labels = inject_noise(FeatureMatrix.of(features), truth, "uniform", noise, rng) if noise else truth
    return features.assign(label=[f"c{code}" for code in labels]), labels != truth


def _batches(n_rows: int) -> list[np.ndarray]:
    return np.split(np.arange(REFERENCE_ROWS, n_rows), np.cumsum(SIZES)[:-1])


def print_ranking(data_dir: Path | None) -> None:
    lines = []
    for name in TABLES:
        frame, wrong = _table(name, data_dir, NOISE)
        history = audit(frame[:REFERENCE_ROWS], "label", evaluate=False)
        for size, rows in zip(SIZES, _batches(len(frame)), strict=True):
            if not wrong[rows].any():
                continue
            batch = frame.iloc[rows]
            joined = audit(pd.concat([frame[:REFERENCE_ROWS], batch]), "label", evaluate=False).rows
            found = {
                "checked": history.check(batch).rows,
                "joined": joined[REFERENCE_ROWS:],
                "alone": audit(batch, "label", evaluate=False).rows,
            }
            for way, own in found.items():
                precision = average_precision_score(wrong[rows], own["score"])
                counts = (own["flagged"] & wrong[rows]).sum(), (own["removed"] & wrong[rows]).sum()
                lines.append(
                    (size, way, precision, wrong[rows].sum(), *counts, (own["removed"] & ~wrong[rows]).sum())
                )
    names = ["Rows", "Way", "Average precision", "Errors", "Flagged", "Removed", "Right rows removed"]
    table = pd.DataFrame(lines, columns=names).groupby(names[:2], sort=False)
    totals = table.agg({names[2]: "mean"} | dict.fromkeys(names[3:], "sum")).round(3).reset_index()
    print_table(
        f"{len(TABLES)} tables with {NOISE:.0%} of labels changed", names, totals.itertuples(index=False)
    )


def print_clean_batches(data_dir: Path | None) -> None:
    """The reference has errors, so that it counts as judged and rows can go. The batches have none."""
    lines = []
    for name in TABLES:
        history = audit(_table(name, data_dir, NOISE)[0][:REFERENCE_ROWS], "label", evaluate=False)
        batch = _table(name, data_dir, 0)[0][REFERENCE_ROWS:]
        summary = history.check(batch).summary
        lines.append((name, len(batch), summary.n_removed, len(summary.drifts)))
    print_table("Batches without errors", ["Table", "Rows", "Removed", "Notes of drift"], lines)


def print_speed(data_dir: Path | None) -> None:
    features, labels = load("adult", data_dir)
    frame, lines = features.assign(label=labels), []
    for n_rows in (1000, 40_000):
        history = audit(frame[:n_rows], "label", evaluate=False)
        lines.append((f"{n_rows:,}", f"{seconds(lambda own=history: own.check(frame[-500:]), 2):.2f}"))
    print_table("Seconds to check 500 rows of adult", ["Rows of the reference", "result.check"], lines)


if __name__ == "__main__":
    run_parts(__doc__, print_ranking, print_clean_batches, print_speed)
