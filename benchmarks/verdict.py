"""How often the verdict says `helps`: where there is nothing to find, and where there is."""

from collections import Counter

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs, make_classification

from benchmarks.common import parser, print_table
from outsift import evaluate_cleaning, find_outliers

N_ROWS = 600


def random_labels(minority: float, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(N_ROWS, 8))).assign(
        label=(rng.random(N_ROWS) < minority).astype(int)
    )


def separable(seed: int) -> pd.DataFrame:
    """Two classes, each with a fifth of its labels flipped."""
    if seed % 2:
        X, y = make_classification(
            N_ROWS, 8, n_informative=4, n_clusters_per_class=1, class_sep=3, flip_y=0, random_state=seed
        )
    else:
        X, y = make_blobs(N_ROWS, 8, centers=2, random_state=seed)
    return pd.DataFrame(X).assign(label=y ^ (np.random.default_rng(seed).random(N_ROWS) < 0.2))


def row(name: str, tables: list[pd.DataFrame], **settings: str) -> list[object]:
    found = [
        evaluate_cleaning(table, "label", random_state=seed, **settings) for seed, table in enumerate(tables)
    ]
    verdicts = Counter(evaluation.verdict for evaluation in found)
    by_luck = sum(evaluation.gain("random").low > 0 for evaluation in found)
    lost = max(
        find_outliers(table, "label", **settings).groupby("label")["removed"].mean().max() for table in tables
    )
    return [name, len(tables), verdicts["helps"], verdicts["hurts"], by_luck, f"{lost:.1%}"]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--runs", type=int, default=100, help="of random labels; half as many of separable tables"
    )
    runs = arguments.parse_args().runs
    rows = [
        row(
            f"Random labels, {1 - minority:.0%} to {minority:.0%}",
            [random_labels(minority, s) for s in range(i, runs, 3)],
        )
        for i, minority in enumerate((0.5, 0.2, 0.05))
    ]
    coin_flips = [random_labels(0.5, seed) for seed in range(runs)]
    rows.append(row("Random labels, `rfoex-leaf` at 10 %", coin_flips, detector="rfoex-leaf", remove="10%"))
    rows.append(row("Separable, 20 % flipped", [separable(seed) for seed in range(runs // 2)]))
    header = [
        "Tables",
        "Runs",
        "`helps`",
        "`hurts`",
        "Random removal seems to help",
        "Most that a class lost",
    ]
    print_table(f"The verdict on {N_ROWS} rows", header, rows)


if __name__ == "__main__":
    main()
