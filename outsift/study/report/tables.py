"""The study's tables as the page shows them: the controls come first, and no cell is empty."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from outsift.report.wording import points
from outsift.study import slides
from outsift.study.datasets import ALL, AVERAGE
from outsift.study.estimates import Estimate
from outsift.study.grid import CONTROLS, DETECTION, NONE, RANDOM
from outsift.study.influence import FACTORS

NO_FIGURE = "n/a"
_WITH_CONTROLS = 3  # columns: the row's name, no removal and random removal


@dataclass(frozen=True)
class Grid:
    """Cells as text."""

    header: list[str]
    rows: list[list[str]]
    gaps: str = ""  # what NO_FIGURE means in this table
    pinned: int = 1  # the leading columns that stay in view while the others scroll

    @property
    def note(self) -> str:
        return f"{NO_FIGURE}: {self.gaps}" if any(NO_FIGURE in row[1:] for row in self.rows) else ""


def _figure(value: Any, form: str = "z.2f") -> str:
    return NO_FIGURE if pd.isna(value) else format(value, form)


def _controls_first(gains: pd.DataFrame) -> pd.DataFrame:
    return gains.sort_values("method", key=lambda methods: ~methods.isin(CONTROLS), kind="stable")


def by_dataset(gains: pd.DataFrame) -> Grid:
    """Each dataset's accuracy with no removal, and each method's gain over that."""
    gains = gains[(gains["dataset"] != ALL) & (gains[["rate", "classifier"]] == ALL).all(axis=1)]
    cells = {
        (row.dataset, row.method): f"{row.accuracy:.2%}"
        if row.method == NONE
        else f"{points(row.accuracy_gain)} ±\xa0{100 * (row.accuracy_gain_high - row.accuracy_gain):.2f}"
        for row in gains.itertuples()
    }
    methods = _controls_first(gains)["method"].unique()
    rows = [[name, *(cells[name, method] for method in methods)] for name in gains["dataset"].unique()]
    return Grid(["Dataset", *methods], rows, pinned=_WITH_CONTROLS)


def in_detail(gains: pd.DataFrame) -> Grid:
    """Each method by rate and by classifier. A row has its controls in it, so no sort or search can part them."""
    is_margin = (gains["rate"] == ALL) != (gains["classifier"] == ALL)
    rows = [
        [
            f"{row.method}, {row.classifier if row.rate == ALL else row.rate}",
            *(_figure(row.accuracy - gain, ".2%") for gain in (row.accuracy_gain, row.gain_over_random, 0)),
            str(Estimate.in_row(row)),
            "control" if row.method in CONTROLS else str(Estimate.in_row(row, "gain_over_random")),
            str(Estimate.in_row(row, "balanced_accuracy_gain")),
        ]
        for row in gains[(gains["dataset"] == ALL) & is_margin & (gains["method"] != NONE)].itertuples()
    ]
    header = ["Method", NONE, RANDOM, "Accuracy", "Gain", "Over random", "Balanced gain"]
    return Grid(header, rows, "no random removal is run at the oracle's rate.", _WITH_CONTROLS)


def detection(gains: pd.DataFrame) -> Grid:
    """How well each method finds the planted labels, at each rate."""
    gains = gains[(gains["dataset"] == ALL) & (gains["classifier"] == ALL) & (gains["rate"] != ALL)]
    rows = [
        [f"{row.method}, {row.rate}"]
        + [_figure(getattr(row, name), ".1%") for name in ("removed_share", *DETECTION)]
        for row in _controls_first(gains[gains["method"] != NONE]).itertuples()
    ]
    header = ["Method", "Removed", "Average precision", "ROC AUC", "Precision", "Recall", "F1"]
    return Grid(header, rows, "no label was planted, or for precision, no row was removed.")


def weights(table: pd.DataFrame, with_slides: bool = False) -> Grid:
    """A weight table, with the slides' own column if asked."""
    table = table[["dataset", NONE, RANDOM, *table.columns.drop(["dataset", NONE, RANDOM])]]
    if with_slides:
        table = table.assign(**{"111 in the slides": table["dataset"].map(slides.ACCURACY)})
    *datasets, (comparison, *leads) = table.to_numpy()
    rows = [[name, *map(_figure, figures)] for name, *figures in datasets]
    rows.append([comparison, *(_figure(lead, "+z.2f") for lead in leads)])
    gaps = "the slides' folds are unknown, so their column is not compared."
    return Grid(["Dataset", *table.columns[1:]], rows, gaps, _WITH_CONTROLS)


def influence(table: pd.DataFrame, slides_rows: str) -> Grid:
    """With `slides_rows`, each figure has the slides' in brackets."""
    theirs = {name: each[slides_rows] for name, each in slides.INFLUENCE.items() if slides_rows}
    if theirs:
        theirs[AVERAGE] = tuple(
            np.mean([theirs[name] for name in table["dataset"] if name != AVERAGE], axis=0)
        )
    rows = [
        [name]
        + [f"{ours:.2f}" + (f" ({theirs[name][i]:.2f})" if theirs else "") for i, ours in enumerate(figures)]
        for name, *figures in table.to_numpy()
    ]
    return Grid(["Dataset", *FACTORS], rows)


def _coefficient(value: float) -> str:
    return _figure(value, "z.5f")


_REGRESSION: dict[str, tuple[str, Callable[[Any], str]]] = {
    "without": ("Without", str), "random_gain": ("Random gain", points), "mean_gain": ("Mean gain", points),
    "A": ("A", _coefficient), "B": ("B", _coefficient), "C": ("C", _coefficient),
    "r2": ("R²", _figure), "chance_r2": ("Chance R²", _figure), "held_out_r2": ("Held-out R²", _figure),
    "chosen": ("Chosen", str),
    "held_out_random_gain": ("Held-out random", points), "held_out_gain": ("Held-out gain", points),
}  # fmt: skip


def regression(table: pd.DataFrame) -> Grid:
    """A row per dataset left out."""
    rows = [[show(row[name]) for name, (_, show) in _REGRESSION.items()] for row in table.to_dict("records")]
    gaps = (
        "there is no R² where every weighting gains the same, "
        "and no A, B or C where the weightings fitted lie on one line."
    )
    return Grid([title for title, _ in _REGRESSION.values()], rows, gaps, pinned=2)


def anomalies(table: pd.DataFrame) -> Grid:
    """The planted anomalies of the ground truth."""
    header = ["Set", "Points", "Anomaly", *(f"{name} %" for name in FACTORS)]
    header += [name.replace("rank_", "Rank by ") for name in table.columns[len(header) :]]
    rows = [
        [_figure(cell) if isinstance(cell, float) else str(cell) for cell in row] for row in table.to_numpy()
    ]
    return Grid(header, rows)
