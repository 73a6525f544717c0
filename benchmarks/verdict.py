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


def row(name: str, tables: list[pd.DataFrame]) -> list[object]:
    verdicts = Counter(
        evaluate_cleaning(table, "label", random_state=seed).verdict for seed, table in enumerate(tables)
    )
    lost = [find_outliers(table, "label").groupby("label")["removed"].mean().max() for table in tables]
    return [
        name,
        len(tables),
        verdicts["helps"],
        verdicts["hurts"],
        f"{np.mean(lost):.1%}",
        f"{max(lost):.1%}",
    ]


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
    rows.append(row("Separable, 20 % flipped", [separable(seed) for seed in range(runs // 2)]))
    header = ["Tables", "Runs", "`helps`", "`hurts`", "Most removed from a class, mean", "Worst run"]
    print_table(f"The verdict at its defaults, on {N_ROWS} rows", header, rows)


if __name__ == "__main__":
    main()
