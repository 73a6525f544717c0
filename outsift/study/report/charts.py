"""The study's plots, each as a PNG file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from outsift.report.charts import new_figure, png
from outsift.report.palette import ACCENT, BAD, INK, MUTED, PALETTE
from outsift.study.analysis import Tables
from outsift.study.gains import headline_gains
from outsift.study.grid import CONTROLS, NONE
from outsift.study.ground_truth import GroundTruth
from outsift.study.influence import FACTORS
from outsift.study.ranking import inseparable
from outsift.study.report.summary import StudySummary
from outsift.study.report.wording import noise_words


@dataclass(frozen=True)
class Plot:
    """`name` is the file's stem, and begins with the section of the report that shows it."""

    name: str
    caption: str
    picture: bytes


def study_plots(summary: StudySummary, tables: Tables, truth: GroundTruth | None) -> Iterator[Plot]:
    """Every plot that the study's tables allow."""
    for noise, gains in headline_gains(tables.gains).groupby("noise", sort=False):
        caption = (
            f"Gain in accuracy with {noise_words(noise, summary)}, and its 95% interval. Controls are grey."
        )
        yield Plot(f"gains-{noise}", caption, _intervals(gains[gains["method"] != NONE]))
    for (noise, metric), ranked in (
        () if tables.ranking.empty else tables.ranking.groupby(["noise", "metric"], sort=False)
    ):
        caption = (
            f"Mean rank by {metric.replace('_', ' ')} with {noise_words(noise, summary)}, over "
            f"{ranked['n_datasets'].iloc[0]} datasets. Friedman's p is {ranked['friedman_p'].iloc[0]:.2g}."
        )
        yield Plot(f"ranking-{noise}-{metric}", caption, _critical_difference(ranked))
    if truth:
        caption = "Colour is the class, and size the outlier factor. The planted anomalies are ringed."
        yield Plot("ground-truth", caption, _planted_sets(truth))
        caption = "Each detector's oddest 15% are red. Crosses are the 20 strewn points."
        yield Plot("three-detectors", caption, _three_detectors(truth))


def _intervals(gains: pd.DataFrame) -> bytes:
    figure, axes = new_figure(7, 0.9 + 0.24 * len(gains))
    places = np.arange(len(gains))
    colours = np.where(gains["method"].isin(CONTROLS), MUTED, ACCENT)
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.hlines(places, 100 * gains["accuracy_gain_low"], 100 * gains["accuracy_gain_high"], colours)
    axes.scatter(100 * gains["accuracy_gain"], places, c=colours, s=24, zorder=3)
    axes.set_yticks(places, gains["method"])
    axes.set(ylim=(len(gains) - 0.4, -0.6), xlabel="points of accuracy over no removal")
    axes.grid(axis="x")
    return png(figure)


def _critical_difference(ranked: pd.DataFrame) -> bytes:
    """Ranks along the top, a line from each down to its name, and a bar over methods that cannot be told apart."""
    ranks, k = ranked["mean_rank"].to_numpy(), len(ranked)
    bars, difference, half = inseparable(ranked), ranked["critical_difference"].iloc[0], (k + 1) // 2
    first_name = 0.9 + 0.45 * len(bars)
    figure, axes = new_figure(7, 1.1 + 0.27 * (first_name + half))
    for i, (rank, method) in enumerate(zip(ranks, ranked["method"], strict=True)):
        is_left = i < half
        edge, depth = (1, first_name + i) if is_left else (k, first_name + k - 1 - i)
        colour = MUTED if method in CONTROLS else ACCENT
        axes.plot([rank, rank, edge], [0, depth, depth], color=colour, linewidth=1, clip_on=False)
        label = f"{method} ({rank:.2f})"
        place = {"xytext": (-4 if is_left else 4, 0), "ha": "right" if is_left else "left", "va": "center"}
        axes.annotate(label, (edge, depth), textcoords="offset points", fontsize=9, color=INK, **place)
    for level, (first, last) in enumerate(bars):
        ends = [ranks[first] - 0.03, ranks[last] + 0.03]
        axes.plot(ends, [0.45 * (level + 1)] * 2, color=INK, linewidth=3.5, clip_on=False)
    axes.set(xlim=(1, k), ylim=(first_name + half - 0.5, 0), xticks=range(1, k + 1), yticks=[])
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.xaxis.tick_top()
    axes.set_title(f"mean rank, the best on the left; critical difference {difference:.2f}", fontsize=10)
    return png(figure)


def _planted_sets(truth: GroundTruth) -> bytes:
    figure, row = new_figure(12, 4.4, ncols=len(truth.sets))
    for axes, planted, score in zip(row, truth.sets, truth.scores, strict=True):
        sizes = 7 + 70 * np.clip(score / score.max(), 0, 1)
        axes.scatter(*planted.points.T, c=np.array(PALETTE)[planted.labels], s=sizes, linewidths=0)
        anomalies = planted.points[planted.anomalies]
        axes.scatter(*anomalies.T, s=220, facecolors="none", edgecolors=BAD, linewidths=1.5)
        shares = truth.anomalies.loc[truth.anomalies["set"] == planted.name, FACTORS].to_numpy()
        lines = []
        for number, (point, own) in enumerate(zip(anomalies, shares, strict=True), 1):
            _number(axes, point, number)
            parts = ", ".join(f"{name} {share:.1f}%" for name, share in zip(FACTORS, own, strict=True))
            lines.append(f"Anomaly {number}: {parts}")
        axes.set_aspect("equal", "datalim")
        axes.set(title=planted.name, xlabel="\n".join(lines))
    return png(figure)


def _number(axes: Any, point: Any, number: int) -> None:
    box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.annotate(str(number), point, (9, 8), textcoords="offset points", color=BAD, weight="bold", bbox=box)


def _three_detectors(truth: GroundTruth) -> bytes:
    figure, row = new_figure(12, 4.2, ncols=len(truth.flagged), sharey=True)
    points, strewn = truth.scatter.points, truth.scatter.anomalies
    for axes, (name, flagged) in zip(row, truth.flagged.items(), strict=True):
        colours = np.where(flagged, BAD, ACCENT)
        axes.scatter(*points[: strewn[0]].T, c=colours[: strewn[0]], s=16, alpha=0.7, linewidths=0)
        axes.scatter(*points[strewn].T, c=colours[strewn], s=50, marker="X", linewidths=0)
        axes.set(title=f"{name}: {flagged[strewn].sum()} of {len(strewn)} found", xlabel="Feature 1")
    row[0].set_ylabel("Feature 2")
    return png(figure)
