"""The study's report.html."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pandas as pd

from outsift.config.study import NO_NOISE
from outsift.report.html import render
from outsift.study.analysis import Tables, leading_rows
from outsift.study.ground_truth import GroundTruth
from outsift.study.report import tables as grids
from outsift.study.report import wording
from outsift.study.report.charts import Plot
from outsift.study.report.summary import StudySummary
from outsift.study.report.tables import Grid


def study_page(
    summary: StudySummary, tables: Tables, truth: GroundTruth | None, plots: Sequence[Plot]
) -> str:
    """One offline page."""

    def blocks(
        title: str, table: pd.DataFrame, make: Callable[[pd.DataFrame], Grid]
    ) -> list[tuple[str, Grid]]:
        return [(f"{title}{words}", make(part)) for words, part in _parts(table, summary)]

    def influence(rows: str) -> Callable[[pd.DataFrame], Grid]:
        return partial(grids.influence, slides_rows=rows if summary.like_slides else "")

    leading = leading_rows(tables.gains, summary.settings)
    has_more = len(tables.weights_all.columns) > max(
        len(tables.weights_1.columns), len(tables.weights_2.columns)
    )
    return render(
        "study.html",
        summary=summary,
        wording=wording,
        plots=[(plot.name, b64encode(plot.svg.encode()).decode(), plot.caption) for plot in plots],
        by_dataset=blocks("By dataset", leading, grids.by_dataset),
        in_detail=blocks("By rate and by classifier", tables.gains, grids.in_detail),
        detection=blocks("By rate", leading[leading["noise"] != NO_NOISE], grids.detection),
        weights=blocks(
            "First table", tables.weights_1, partial(grids.weights, with_slides=summary.like_slides)
        )
        + blocks("Second table", tables.weights_2, grids.weights)
        + (blocks("All weightings", tables.weights_all, grids.weights) if has_more else []),
        influence=blocks("Top 5% of the rows", tables.influence_top, influence("top"))
        + blocks("All rows", tables.influence_all, influence("all")),
        regression=blocks("All weightings", tables.regression_all, grids.regression)
        + blocks("The best six", tables.regression_best_six, grids.regression),
        anomalies=grids.anomalies(truth.anomalies) if truth else None,
    )


def _parts(table: pd.DataFrame, summary: StudySummary) -> Iterator[tuple[str, pd.DataFrame]]:
    """The table cut by its leading columns, with words for those in which the parts differ."""
    keys = [key for key in ("noise", "detector", "features") if key in table.columns[:2]]
    for values, part in table.groupby(keys, sort=False) if keys else ():
        words = [
            wording.noise_words(value, summary) if key == "noise" else value
            for key, value in zip(keys, values, strict=True)
            if (len(summary.settings.noise) if key == "noise" else table[key].nunique()) > 1
        ]
        yield "".join(f", {word}" for word in words), part.drop(columns=keys)
