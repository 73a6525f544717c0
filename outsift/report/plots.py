"""The figures of report.html as positions in per cent. Templates draw them, so their text is sharp at any width."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from outsift.arrays import Bools, Floats, Ints
from outsift.data.labelled_rows import LabelledRows
from outsift.data.prepared import PreparedTable
from outsift.evaluation.folds import stratified_sample
from outsift.evaluation.verdict import MEAN, Evaluation, Gain
from outsift.findings.flags import Findings
from outsift.report.palette import PALETTE
from outsift.report.proximity_map import map_rows

_STEPS = 5  # along an axis, before its ends are rounded outwards
_BARS = 40
_PLAIN_ON_MAP = 400
_FLAGGED_ON_MAP = 80
_NAMES_ON_MAP = 40
_NAME_WIDTH, _NAME_HEIGHT = 0.9, 3  # in per cent of the map: half a letter, and a line


@dataclass(frozen=True)
class Axis:
    """Round ticks that span some values."""

    ticks: tuple[float, ...]

    @classmethod
    def over(cls, low: float, high: float) -> "Axis":
        low, high = (low, high) if high - low > 1e-9 * max(1, abs(low)) else (low - 1, high + 1)
        power = 10.0 ** np.floor(np.log10(least := (high - low) / _STEPS))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))
        steps = np.arange(np.floor(low / step + 1e-9), np.ceil(high / step - 1e-9) + 1)
        return cls(tuple(round(tick, 12) + 0.0 for tick in (steps * step).tolist()))

    def at(self, value: float) -> str:
        """The value's place, leaving room for the outer ticks' text."""
        return f"{5 + 90 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]):.2f}%"


@dataclass(frozen=True)
class GainPlot:
    """The axis is in percentage points."""

    axis: Axis
    rows: list[list[Gain]]  # a classifier's gain by one metric, in each arm


@dataclass(frozen=True)
class Bar:
    """Heights are shares of the tallest bar, on a log scale."""

    low: float
    high: float
    n_rows: int
    n_flagged: int
    height: float
    flagged_height: float


@dataclass(frozen=True)
class Histogram:
    axis: Axis
    bars: list[Bar]
    levels: list[tuple[int, float]]  # a count, and its height
    cut: float | None


@dataclass(frozen=True)
class Mark:
    """A row on the map, or a class's name."""

    x: float
    y: float
    colour: str
    text: str
    flagged: bool = False


@dataclass(frozen=True)
class Map:
    rows: list[Mark]
    names: list[Mark]
    colours_repeat: bool


def gain_plot(evaluation: Evaluation) -> GainPlot:
    """Each metric's mean over the classifiers, the deciding one first; then that one for each classifier."""
    rows: dict[tuple[str, str], list[Gain]] = {}
    for gain in sorted(
        evaluation.gains, key=lambda own: (own.classifier != MEAN, own.metric != evaluation.metric)
    ):
        # Slips among the test values make the squared error's interval so wide that it would flatten the others.
        if (gain.classifier == MEAN and gain.metric != "mse") or gain.metric == evaluation.metric:
            rows.setdefault((gain.classifier, gain.metric), []).append(gain)
    ends = [100 * end for gains in rows.values() for gain in gains for end in (gain.low, gain.high)]
    return GainPlot(Axis.over(min(0, *ends), max(0, *ends)), list(rows.values()))


def histogram(findings: Findings, positions: Ints) -> Histogram:
    """Of the rows at `positions`. The cut is the lowest score of a row that is flagged for its score."""
    scores, kinds = findings.rows["score"].to_numpy(), findings.rows["kind"]
    shown = positions[np.isfinite(scores[positions])]
    scores, by_score = scores[shown], kinds.isin(["wrong_label", "outlier"]).to_numpy()[shown]
    axis = Axis.over(scores.min(), scores.max())
    cut = float(scores[by_score].min()) if by_score.any() else None
    # One edge lies on the cut, so that no bar straddles it.
    width, origin = (axis.ticks[-1] - axis.ticks[0]) / _BARS, scores.min() if cut is None else cut
    steps = np.floor((scores - origin) / width).astype(np.int64)
    totals, flagged = (Counter(pd.Series(own).value_counts().to_dict()) for own in (steps, steps[by_score]))
    tallest = max(totals.values())

    def height(n: int) -> float:
        return float(np.log1p(n) / np.log1p(tallest))

    bars = [
        Bar(
            origin + step * width,
            origin + (step + 1) * width,
            n,
            flagged[step],
            height(n),
            height(flagged[step]),
        )
        for step, n in sorted(totals.items())
    ]
    return Histogram(axis, bars, [(10**p, height(10**p)) for p in range(len(str(tallest)))], cut)


def confusions(dataset: PreparedTable, findings: Findings) -> list[tuple[str, str, int, float]]:
    """A label, the class that its flagged rows resemble, their number and their share of the label; commonest first."""
    rows = np.flatnonzero((findings.rivals >= 0) & (dataset.labels >= 0) & findings.rows["flagged"])
    sizes = np.bincount(dataset.labels[dataset.labelled])
    pairs = Counter(zip(dataset.labels[rows].tolist(), findings.rivals[rows].tolist(), strict=True))
    return [
        (str(dataset.classes[label]), str(dataset.classes[rival]), n, n / sizes[label])
        for (label, rival), n in pairs.most_common()
    ]


def rows_to_draw(data: LabelledRows, findings: Findings, seed: int) -> tuple[Ints, Bools]:
    """Places in `data`: a sample of the unflagged rows, then the most suspect ones. And which places are flagged."""
    flagged, scores = (findings.rows[name].to_numpy()[data.positions] for name in ("flagged", "score"))
    plain, marked = np.flatnonzero(~flagged), np.flatnonzero(flagged)
    if len(plain) > _PLAIN_ON_MAP:
        plain = plain[stratified_sample(data.strata[plain], None, _PLAIN_ON_MAP, seed)]
    marked = marked[np.argsort(-scores[marked], kind="stable")[:_FLAGGED_ON_MAP]]
    return np.concatenate([plain, marked]), flagged


def proximity_map(dataset: PreparedTable, data: LabelledRows, findings: Findings, seed: int) -> Map:
    """The most suspect rows, drawn over a sample of the unflagged ones."""
    shown, flagged = rows_to_draw(data, findings, seed)
    places, labels = 3 + 94 * map_rows(data, shown, seed), data.labels[shown]
    rows = [
        Mark(
            x, y, _colour(label), f"{dataset.row_name(row)} ({dataset.classes[label]})", bool(flagged[place])
        )
        for (x, y), label, place, row in zip(
            places.tolist(), labels, shown, data.positions[shown].tolist(), strict=True
        )
    ]
    names = [
        Mark(*_densest(places[labels == label]), _colour(label), str(dataset.classes[label]))
        for label in _largest(labels)
    ]
    return Map(rows, _apart(names), len(dataset.classes) > len(PALETTE))


def _apart(names: list[Mark]) -> list[Mark]:
    """Put each name just above its class, or as close to that as the names before it allow."""
    placed: list[Mark] = []
    for name in names:
        near = [
            other.y
            for other in placed
            if abs(other.x - name.x) < _NAME_WIDTH * (len(name.text[:14]) + len(other.text[:14]))
        ]
        lines = sorted(range(3, 100), key=lambda y: abs(y - (name.y - 2)))
        y = next((y for y in lines if all(abs(y - taken) >= _NAME_HEIGHT for taken in near)), name.y)
        placed.append(replace(name, y=y))
    return placed


def _colour(label: int) -> str:
    return PALETTE[label % len(PALETTE)]


def _largest(labels: Ints) -> list[int]:
    return sorted(label for label, _ in Counter(labels.tolist()).most_common(_NAMES_ON_MAP))


def _densest(places: Floats) -> tuple[float, float]:
    """The middle of a class can lie between two of its clusters; this never does."""
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    x, y = places[np.exp(-distances / 5).sum(axis=1).argmax()].tolist()
    return x, y
