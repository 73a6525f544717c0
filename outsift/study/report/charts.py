"""The study's plots, each as an SVG file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Array
from outsift.report import palette
from outsift.report.html import render
from outsift.report.plots import Axis
from outsift.study.analysis import Tables
from outsift.study.gains import headline_gains
from outsift.study.grid import CONTROLS, NONE
from outsift.study.ground_truth import GroundTruth, Planted
from outsift.study.influence import FACTORS
from outsift.study.ranking import inseparable
from outsift.study.report.summary import StudySummary
from outsift.study.report.wording import noise_words


@dataclass(frozen=True)
class Plot:
    """`name` is the file's stem, and begins with the section of the report that shows it."""

    name: str
    caption: str
    svg: str


def study_plots(summary: StudySummary, tables: Tables, truth: GroundTruth | None) -> Iterator[Plot]:
    """Every plot that the study's tables allow."""
    for noise, gains in headline_gains(tables.gains).groupby("noise", sort=False):
        yield _intervals(f"gains-{noise}", noise_words(noise, summary), gains[gains["method"] != NONE])
    if not tables.ranking.empty:
        for (noise, metric), ranked in tables.ranking.groupby(["noise", "metric"], sort=False):
            words = f"{metric.replace('_', ' ')} with {noise_words(noise, summary)}"
            yield _ranks(f"ranking-{noise}-{metric}", words, ranked)
    if truth is None:
        return
    for number, (planted, score) in enumerate(zip(truth.sets, truth.scores, strict=True), 1):
        shares = truth.anomalies[truth.anomalies["set"] == planted.name].to_dict("records")
        lines = [", ".join(f"{name} {own[name]:.1f}%" for name in FACTORS) for own in shares]
        looks = np.array(palette.PALETTE)[planted.labels], 3 + 27 * np.clip(score / score.max(), 0, 1)
        yield _scatter(f"ground-truth-{number}", planted.name, planted, *looks, lines)
    for number, (name, flagged) in enumerate(truth.flagged.items(), 1):
        title = f"{name}: {flagged[truth.scatter.anomalies].sum()} of {truth.scatter.n_planted} found"
        looks = np.where(flagged, palette.BAD, palette.ACCENT), np.full(len(flagged), 6)
        yield _scatter(f"three-detectors-{number}", title, truth.scatter, *looks, [])


def _draw(name: str, caption: str, kind: str, *plot: Any) -> Plot:
    svg = render("study_plots.svg", kind=kind, plot=plot, palette=palette, controls=CONTROLS)
    return Plot(name, caption, svg.strip())


def _intervals(name: str, words: str, gains: pd.DataFrame) -> Plot:
    points = 100 * gains.set_index("method")[["accuracy_gain_low", "accuracy_gain", "accuracy_gain_high"]]
    axis = Axis.over(min(0, points.min(axis=None)), max(0, points.max(axis=None)))
    caption = f"Gain in accuracy with {words}, and its 95% interval. Controls are grey."
    return _draw(name, caption, "intervals", axis, list(points.itertuples()))


def _ranks(name: str, words: str, ranked: pd.DataFrame) -> Plot:
    rows, axis = list(ranked.itertuples()), Axis(tuple(range(1, len(ranked) + 1)))
    caption = f"Mean rank by {words}, over {rows[0].n_datasets} datasets."
    caption += f" Friedman's p is {rows[0].friedman_p:.2g}."
    if rows[0].critical_difference >= len(rows) - 1:
        caption += " With so few datasets, no result could have told any two apart."
    return _draw(name, caption, "ranks", axis, rows, inseparable(ranked))


def _scatter(name: str, title: str, planted: Planted, colours: Array, areas: Array, lines: list[str]) -> Plot:
    """Both axes have one scale, so that a circle looks like one."""
    points, half = planted.points, np.ptp(planted.points, axis=0).max() / 2
    x, y = (points.min(axis=0) + points.max(axis=0)) / 2
    axes = Axis((x - half, x + half)), Axis((y + half, y - half))
    dots = zip(points, colours, np.sqrt(areas).tolist(), strict=True)
    return _draw(name, title, "scatter", title, *axes, dots, points[planted.anomalies], lines)
