"""The cell finder: on dirty tables with clean twins, on clean generated tables, and its speed."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import print_table, run_parts, seconds, source
from outsift import find_outliers
from outsift.checks.cells import find_cells
from outsift.config.table import ColumnOptions
from outsift.data.cells.numerals import GAP_WORDS
from outsift.data.columns.roles import infer_dataset
from outsift.data.sources import load_table
from outsift.data.sources.frames import table_from_frame
from outsift.data.sources.table import Table

PAIRS = ("hospital", "flights", "beers", "rayyan")
THROUGHOUT = (0.7, 0.99)  # two readings of "a column that is wrong throughout": the share of its filled cells


def cells_of(table: Table) -> pd.DataFrame:
    return find_cells(table, infer_dataset(table.frame, ColumnOptions(no_target=True)))


def print_pairs(data_dir: Path | None) -> None:
    """Needs NAME_dirty.csv and NAME_clean.csv of the Raha benchmark (Mahdavi et al. 2019)."""
    if data_dir is None:
        return print("\nThe pairs are not on OpenML: give --data-dir.")
    rows = []
    for name in PAIRS:
        paths = [source(f"{name}_{twin}", data_dir) for twin in ("dirty", "clean")]
        dirty, clean = (pd.read_csv(path, dtype="str", keep_default_na=False) for path in paths)
        found, alarms = (cells_of(load_table(path)) for path in paths)
        places = found["row"].to_numpy(), dirty.columns.get_indexer(found["column"])
        listed = np.zeros(dirty.shape, bool)
        listed[places] = True
        filled = ~dirty.map(str.lower).isin(GAP_WORDS).to_numpy()
        wrong = (dirty.to_numpy() != clean.to_numpy()) & filled
        scores = []
        for share in THROUGHOUT:
            counted = filled & (wrong.sum(axis=0) < share * filled.sum(axis=0))
            hits, n_listed, n_wrong = ((own & counted).sum() for own in (listed & wrong, listed, wrong))
            scores.append([hits / max(n_listed, 1), hits / n_wrong, 2 * hits / (n_listed + n_wrong)])
        right = found["suggested"] == clean.to_numpy()[places]
        figures = [f"{own:.2f}" for own in (*scores[0], scores[1][2])]
        suggestions = f"{right.sum()} of {found['suggested'].count()}"
        rows.append([name, *figures, suggestions, f"{len(alarms) / clean.size:.2%}"])
    header = ["Table", "Precision", "Recall", "F1", "F1, all but wholly wrong columns", "Right suggestions"]
    return print_table("Dirty tables", [*header, "Clean twin's cells listed"], rows)


def clustered(rng: np.random.Generator, n: int, d: int) -> np.ndarray:
    which = rng.choice(5, n, p=rng.dirichlet(np.ones(5)))
    return rng.uniform(0, 40, (5, d))[which] + rng.normal(size=(n, d)) * rng.uniform(0.5, 2, (5, d))[which]


def correlated(rng: np.random.Generator, n: int, d: int) -> np.ndarray:
    return rng.normal(size=(n, 3)) @ rng.normal(size=(3, d)) / 2 + rng.normal(size=(n, d)) / 4


def categorical(rng: np.random.Generator, n: int, d: int) -> np.ndarray:
    """Uneven levels, which follow a hidden one in nine rows of ten."""
    hidden = rng.zipf(1.5, (n, 1))
    codes = np.where(rng.random((n, d)) < 0.9, hidden, rng.zipf(1.5, (n, d))) % rng.integers(2, 30, d)
    return np.char.add("level ", codes.astype(str))


CLEAN: dict[str, Callable[[np.random.Generator, int, int], np.ndarray]] = {
    "Gaussian": lambda rng, n, d: rng.normal(50, 10, (n, d)),
    "correlated": correlated,
    "skewed": lambda rng, n, d: np.exp(correlated(rng, n, d)),
    "heavy tails": lambda rng, n, d: rng.standard_t(2, (n, d)),
    "counts": lambda rng, n, d: rng.poisson(np.exp(correlated(rng, n, d))),
    "clustered": clustered,
    "categorical": categorical,
}


def print_clean(_: Path | None) -> None:
    shapes, rows = [(200, 10), (2000, 20), (20_000, 8), (500, 200)], []
    for name, make in CLEAN.items():
        row = [name]
        for n, d in shapes:
            tables = (pd.DataFrame(make(np.random.default_rng(seed), n, d)) for seed in range(5))
            shares = [cells_of(table_from_frame(own))["row"].nunique() / n for own in tables]
            row.append(f"{np.mean(shares):.2%} ({max(shares):.2%})")
        rows.append(row)
    header = ["Table", *(f"{n:,} × {d}" for n, d in shapes)]
    print_table("Rows flagged in clean tables: the mean (and the worst) of five", header, rows)


def mixed(n: int, d: int) -> pd.DataFrame:
    """A quarter of the columns are categories, and one row in 200 has a wrong number."""
    rng = np.random.default_rng(0)
    numbers = correlated(rng, n, d - d // 4).round(3)
    numbers[rng.choice(n, n // 200), rng.choice(numbers.shape[1], n // 200)] += 20
    words = pd.DataFrame(categorical(rng, n, d // 4)).add_prefix("c")
    return pd.DataFrame(numbers).add_prefix("x").join(words).assign(y=numbers[:, 0] + rng.normal(size=n) > 0)


def print_speed(_: Path | None) -> None:
    rows = []
    for n, d in [(1000, 20), (100_000, 20), (1_000_000, 20), (1000, 5000)]:
        table = table_from_frame(frame := mixed(n, d))
        dataset = infer_dataset(table.frame, ColumnOptions(target="y"))
        own = seconds(lambda: find_cells(table, dataset), 2)  # noqa: B023
        whole = seconds(lambda: find_outliers(frame, "y"), 2) if n * d <= 2_000_000 else None
        rows.append([f"{n:,} × {d:,}", f"{own:.2f}", f"{own / (whole - own):.0%}" if whole else ""])
    print_table("Checking cells", ["Table", "Seconds", "Added to find_outliers"], rows)


if __name__ == "__main__":
    run_parts(__doc__, print_pairs, print_clean, print_speed)
