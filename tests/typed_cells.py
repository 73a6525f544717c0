"""Columns as people type them, each with its values, and the two ways in which a table of text is read."""

import datetime as dt
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from outsift.checks.cells import find_cells
from outsift.config import CleanConfig
from outsift.data.columns.roles import infer_dataset
from outsift.data.sources import load_table
from outsift.data.sources.frames import table_from_frame

N = 60
DAY = 86_400


def table(**columns):
    n = len(next(iter(columns.values())))
    noise = np.random.default_rng(0).integers(0, 9, n).astype(str)
    return pd.DataFrame({**columns, "noise": noise, "label": np.resize(["a", "b"], n)}, dtype="str")


def from_frame(frame, **options):
    return infer_dataset(frame, CleanConfig(source="-", target="label", **options))


def from_file(frame, sep=";", **options):
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "t.csv"), sep=sep, index=False)
        config = CleanConfig(source=str(path), target="label", **options)
        return infer_dataset(load_table(config.source, config).frame, config)


def unreadable(frame, dataset):
    """By row, why its cell breaks its column's format."""
    cells = find_cells(table_from_frame(frame), dataset).query("kind == 'format'")
    return dict(zip(cells.row, cells.reason, strict=True))


def commas(text):
    return text.translate(str.maketrans(".,", ",."))


def day(days):
    return dt.date(1970, 1, 1) + dt.timedelta(days=19_000 + days)


# From a whole number under 5,000: the cell as someone would type it, and its value.
STYLES = {
    "plain": lambda k: (f"{k / 100}", k / 100),
    "rating": lambda k: (f"{k % 5}", k % 5),
    "thousands": lambda k: (f"{k * 7.5:,.2f}", k * 7.5),
    "accounts": lambda k: (f"({k:,}.50)" if k % 2 else f"{k:,}.50", (k + 0.5) * (-1) ** k),
    "dollars": lambda k: (f"{'-' * (k % 2)}${k:,}.25", (k + 0.25) * (-1) ** k),
    "crowns": lambda k: (f"{k}.- Kč", k),
    "percent": lambda k: (f"{k / 50}%", k / 50),
    "weight": lambda k: (f"{k / 10}kg" if k % 2 else f"{k / 10} KG", k / 10),
    "area": lambda k: (f"{k} m²", k),
    "years": lambda k: (f"{k} years" if k % 4 else "1 year", k if k % 4 else 1),
    "censored": lambda k: (f"<{k // 300 + 1}.5", k // 300 + 1.5) if k < 1800 else (f"{k / 100}", k / 100),
    "open-ended": lambda k: ("3+", 3) if k % 4 == 3 else (f"{k % 4}", k % 4),
    "followers": lambda k: [(f"{k}", k), (f"{k / 10}k", k * 100), (f"{k / 10}M", k * 1e5)][k % 3],
    "revenue": lambda k: (f"£{k / 10}m", k * 1e5) if k % 2 else (f"£{k / 10}bn", k * 1e8),
    "iso": lambda k: (f"{day(k)}", 19_000 + k),
    "slashes": lambda k: (f"{day(k):%d/%m/%Y}", 19_000 + k),
    "short year": lambda k: (f"{day(k):%d.%m.%y} 6:00", 19_000.25 + k),
    "named": lambda k: (f"{day(k):%b %d %Y}", 19_000 + k),
    "month": lambda k: (f"{day(k):%Y-%m}", 19_001 + k - day(k).day),
    "named month": lambda k: (f"{day(k):%B %Y}", 19_001 + k - day(k).day),
    "month first": lambda k: (f"{day(k):%m/%Y}", 19_001 + k - day(k).day),
    "duration": lambda k: (f"{dt.timedelta(seconds=37 * k)}", 37 * k / DAY),
    "race": lambda k: (f"{dt.timedelta(seconds=k)}".removeprefix("0:"), k / DAY),
    "lap": lambda k: (f"{k // 600}:{k % 600 / 10:04.1f}", k / 10 / DAY),
    "clock": lambda k: (f"{k % 1440 // 60}:{k % 60:02}", k % 1440 / 1440),
    "am and pm": lambda k: (f"{dt.time(k % 1440 // 60, k % 60):%I:%M %p}", k % 1440 / 1440),
}
NUMBER_STYLES = list(STYLES)[: list(STYLES).index("iso")]


def column(style, seed=0, mark="point"):
    drawn = np.random.default_rng(seed).choice(np.arange(1, 5000), N, replace=False)
    cells, values = zip(*map(STYLES[style], drawn.tolist()), strict=True)
    return [commas(cell) if mark == "comma" and style in NUMBER_STYLES else cell for cell in cells], values


tables = st.tuples(
    st.lists(st.sampled_from(list(STYLES)), min_size=1, max_size=4, unique=True),
    st.integers(0, 10_000),
    st.sampled_from(["point", "comma"]),
)
