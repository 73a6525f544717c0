"""The figures of report.html for a target that is a number."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Floats
from outsift.data.labelled_rows import LabelledRows
from outsift.data.prepared import PreparedTable
from outsift.findings.flags import Findings
from outsift.report.plots import Axis, Mark, rows_to_draw
from outsift.report.wording import figure

_STRETCHED = 8  # the range of all values over that of the middle nine tenths, from which a log scale is used
_MAX_TICKS = 7
_PREFIXES = ("", "k", "M", "G", "T")


@dataclass(frozen=True)
class Scatter:
    """Given values, upwards, against expected ones. Both axes have one scale, on which places run from 0 to 1."""

    ticks: list[tuple[float, str]]
    rows: list[Mark]
    is_log: bool


def spread(dataset: PreparedTable, findings: Findings) -> list[list[str]]:
    """The target's count, ends, quantiles and mean: as given and, if that differs, in the cleaned table."""
    cleaned = findings.cleaned(dataset.labels)
    lines = [_line("As given", dataset.labels)]
    return lines + [_line("Cleaned", cleaned)] * (not np.array_equal(cleaned, dataset.labels, equal_nan=True))


def _line(name: str, values: Floats) -> list[str]:
    least, low, median, high, greatest = np.nanquantile(values, [0, 0.05, 0.5, 0.95, 1])
    figures = least, low, median, np.nanmean(values), high, greatest
    return [name, f"{np.count_nonzero(~np.isnan(values)):,}", *(figure(float(own)) for own in figures)]


def scatter(dataset: PreparedTable, data: LabelledRows, findings: Findings, seed: int) -> Scatter | None:
    """None for a detector that expects no value."""
    shown, _ = rows_to_draw(data, findings, seed)
    found = findings.rows.iloc[data.positions[shown]].dropna(subset="expected")
    if found.empty:
        return None
    values = found[["expected", "label"]].to_numpy()
    is_log = bool(np.ptp(values) > _STRETCHED * np.ptp(np.quantile(found["expected"], [0.05, 0.95])) > 0)
    # asinh is a logarithm that takes zero and negative values too.
    unit = float(np.quantile(np.abs(values[values != 0]), 0.02)) if is_log else 0.0
    ticks = _powers(values, unit) if is_log else np.array(Axis.over(values.min(), values.max()).ticks)
    marks, places = (np.arcsinh(own / unit) if is_log else own for own in (ticks, values))
    low, high = min(marks[0], places.min()), max(marks[-1], places.max())
    marks, places = ((own - low) / (high - low) for own in (marks, places))
    rows = [
        Mark(x, y, "", f"{dataset.row_name(row)}: {figure(given)}, expected {figure(expected)}", flagged)
        for (x, y), (expected, given), row, flagged in zip(
            places.tolist(),
            values,
            found["row"],
            found["kind"].notna() & (found["kind"] != "odd_value"),
            strict=True,
        )
    ]
    return Scatter(list(zip(marks.tolist(), map(_short, ticks), strict=True)), rows, is_log)


def _powers(values: Floats, unit: float) -> Floats:
    """Powers of ten within the values' range, and zero."""
    powers = 10.0 ** np.arange(np.ceil(np.log10(unit)), np.log10(np.abs(values).max()) + 1)
    ticks = np.concatenate([-powers[::-1], [0], powers])
    ticks = ticks[(ticks >= values.min()) & (ticks <= values.max())]
    return (
        ticks[:: 1 + len(ticks) // (_MAX_TICKS + 1)] if len(ticks) else np.array([values.min(), values.max()])
    )


def _short(tick: float) -> str:
    """Such as 250k."""
    thousands = int(np.clip(np.log10(abs(tick)) // 3, 0, len(_PREFIXES) - 1)) if abs(tick) >= 10_000 else 0
    return f"{tick / 1000**thousands:.5g}{_PREFIXES[thousands]}"
