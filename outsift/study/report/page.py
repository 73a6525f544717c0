"""The study's report.html."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from outsift.config.study import NO_NOISE
from outsift.report.html import render
from outsift.report.wording import points
from outsift.study import slides
from outsift.study.analysis import Tables, leading_rows
from outsift.study.datasets import ALL, AVERAGE
from outsift.study.grid import CONTROLS, DETECTION, NONE
from outsift.study.ground_truth import GroundTruth
from outsift.study.influence import FACTORS
from outsift.study.report import wording
from outsift.study.report.charts import Plot
from outsift.study.report.summary import StudySummary

Rows = list[list[str]]  # the header first

_REGRESSION = {
    "without": "Without", "r2": "R²", "chance_r2": "Chance R²", "A": "A", "B": "B", "C": "C",
    "mean_gain": "Mean gain", "random_gain": "Random", "chosen": "Chosen", "held_out_r2": "Held-out R²",
    "held_out_gain": "Held-out gain", "held_out_random_gain": "Held-out random",
}  # fmt: skip


@dataclass(frozen=True)
class Block:
    """One table of the page."""

    title: str
    rows: Rows
    numbers_from: int = 1


def study_page(
    summary: StudySummary, tables: Tables, truth: GroundTruth | None, plots: Sequence[Plot]
) -> str:
    """One offline page."""

    def blocks(title: str, table: pd.DataFrame, make: Callable[[pd.DataFrame], Rows]) -> list[Block]:
        return [Block(f"{title}{words}", make(part)) for words, part in _parts(table, summary)]

    def influence(rows: str) -> Callable[[pd.DataFrame], Rows]:
        return lambda part: _influence(part, rows if summary.like_slides else "")

    per_dataset = tables.gains[(tables.gains[["rate", "classifier"]] == ALL).all(axis=1)]
    has_more = len(tables.weights_all.columns) > max(
        len(tables.weights_1.columns), len(tables.weights_2.columns)
    )
    return render(
        "study.html",
        summary=summary,
        wording=wording,
        plots=[(plot.name, b64encode(plot.svg.encode()).decode(), plot.caption) for plot in plots],
        by_dataset=blocks("By dataset", leading_rows(per_dataset, summary.settings), _by_dataset),
        in_detail=_in_detail(tables.gains),
        detection=_detection(leading_rows(tables.gains, summary.settings)),
        weights=blocks("First table", tables.weights_1, lambda part: _weights(part, summary.like_slides))
        + blocks("Second table", tables.weights_2, _weights)
        + (blocks("All weightings", tables.weights_all, _weights) if has_more else []),
        influence=blocks("Top 5% of the rows", tables.influence_top, influence("top"))
        + blocks("All rows", tables.influence_all, influence("all")),
        regression=blocks("All weightings", tables.regression_all, _regression)
        + blocks("The best six", tables.regression_best_six, _regression),
        anomalies=_anomalies(truth.anomalies) if truth else None,
    )


def _parts(table: pd.DataFrame, summary: StudySummary) -> Iterator[tuple[str, pd.DataFrame]]:
    """The table cut by its leading columns, with words for those in which the parts differ."""
    keys = [key for key in ("noise", "detector", "features") if key in table.columns[:2]]
    for values, part in table.groupby(keys, sort=False) if keys else ():
        words = [
            wording.noise_words(value, summary) if key == "noise" else value
            for key, value in zip(keys, values, strict=True)
            if table[key].nunique() > 1
        ]
        yield "".join(f", {word}" for word in words), part.drop(columns=keys)


def _figure(value: Any, form: str = "z.2f") -> str:
    return "" if pd.isna(value) else format(value, form)


def _gain(row: Any, name: str = "accuracy_gain") -> str:
    gain, low, high = (getattr(row, f"{name}{end}") for end in ("", "_low", "_high"))
    return "" if pd.isna(gain) else wording.interval(gain, low, high)


def _by_dataset(gains: pd.DataFrame) -> Rows:
    gains = gains[gains["dataset"] != ALL]
    methods = [method for method in gains["method"].unique() if method != NONE]
    cells = {
        (row.dataset, row.method): f"{points(row.accuracy_gain)} ± {100 * row.margin:.2f}"
        for row in gains.assign(margin=gains["accuracy_gain_high"] - gains["accuracy_gain"]).itertuples()
    }
    untouched = gains[gains["method"] == NONE]
    return [["Dataset", "Untouched", *methods]] + [
        [row.dataset, f"{row.accuracy:.2%}", *(cells[row.dataset, method] for method in methods)]
        for row in untouched.itertuples()
    ]


def _in_detail(gains: pd.DataFrame) -> Block:
    """Each method by rate, and by classifier."""
    is_margin = (gains["rate"] == ALL) != (gains["classifier"] == ALL)
    rows = [
        [
            *(row.noise, row.method, row.rate, row.classifier, f"{row.accuracy:.2%}", _gain(row)),
            "" if row.method in CONTROLS else _gain(row, "gain_over_random"),
            _gain(row, "balanced_accuracy_gain"),
        ]
        for row in gains[(gains["dataset"] == ALL) & is_margin & (gains["method"] != NONE)].itertuples()
    ]
    header = ["Noise", "Method", "Rate", "Classifier", "Accuracy", "Gain", "Over random", "Balanced gain"]
    return Block("By rate and by classifier", [header, *rows], 4)


def _detection(gains: pd.DataFrame) -> Block | None:
    gains = gains[(gains["dataset"] == ALL) & (gains["classifier"] == ALL) & (gains["rate"] != ALL)]
    rows = [
        [row.noise, row.method, row.rate, f"{row.removed_share:.1%}"]
        + [_figure(getattr(row, name)) for name in DETECTION]
        for row in gains[(gains["noise"] != NO_NOISE) & (gains["method"] != NONE)].itertuples()
    ]
    header = [
        "Noise",
        "Method",
        "Rate",
        "Removed",
        "Average precision",
        "ROC AUC",
        "Precision",
        "Recall",
        "F1",
    ]
    return Block("", [header, *rows], 3) if rows else None


def _weights(table: pd.DataFrame, with_slides: bool = False) -> Rows:
    if with_slides:
        table = table.assign(**{"111 in the slides": table["dataset"].map(slides.ACCURACY)})
    *datasets, (comparison, *leads) = table.to_numpy()
    return [
        ["Dataset", *table.columns[1:]],
        *([name, *map(_figure, figures)] for name, *figures in datasets),
        [comparison, *(_figure(lead, "+z.3f") for lead in leads)],
    ]


def _influence(table: pd.DataFrame, slides_rows: str) -> Rows:
    """With `slides_rows`, each figure has the slides' in brackets."""
    theirs = {name: each[slides_rows] for name, each in slides.INFLUENCE.items() if slides_rows}
    if theirs:
        theirs[AVERAGE] = tuple(
            np.mean([theirs[name] for name in table["dataset"] if name != AVERAGE], axis=0)
        )
    return [["Dataset", *FACTORS]] + [
        [
            name,
            *(
                f"{ours:.2f}" + (f" ({theirs[name][i]:.2f})" if theirs else "")
                for i, ours in enumerate(figures)
            ),
        ]
        for name, *figures in table.to_numpy()
    ]


def _regression(table: pd.DataFrame) -> Rows:
    def cell(name: str, value: Any) -> str:
        if isinstance(value, str):
            return value
        return points(value) if name.endswith("gain") else _figure(value, "z.2f" if "r2" in name else "z.5f")

    rows = [[cell(name, row[name]) for name in _REGRESSION] for row in table.to_dict("records")]
    return [list(_REGRESSION.values()), *rows]


def _anomalies(table: pd.DataFrame) -> Block:
    header = ["Set", "Points", "Anomaly", *(f"{name} %" for name in FACTORS)]
    header += [name.replace("rank_", "Rank by ") for name in table.columns[len(header) :]]
    rows = [
        [_figure(cell) if isinstance(cell, float) else str(cell) for cell in row] for row in table.to_numpy()
    ]
    return Block("", [header, *rows])
