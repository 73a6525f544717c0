"""Comparing a batch with its reference, column by column."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from outsift.arrays import Bools, Floats
from outsift.checks.drift.base import Drift, Side
from outsift.checks.drift.levels import compare_levels, level_names
from outsift.checks.drift.moving import counts_on, is_calendar, takes_turns
from outsift.checks.drift.numbers import find_shift, find_unit
from outsift.checks.drift.shares import SMALL_EFFECT, Bar, Shares, percent
from outsift.data.cells.notation import Text
from outsift.data.cells.values import as_cells, without_arrow
from outsift.data.columns.probe import at_most
from outsift.data.encoding import FeatureMatrix

# The chances of a false note add up to 4.5 %, however many columns there are.
_COLUMNS = Bar(0.025)
_TARGET = Bar(0.01, SMALL_EFFECT / 2)  # once for its values, and once for the wrong ones among them
_MAX_ROWS = 100_000  # of each side: far more than it takes to see the smallest effect that counts
_HOLDS = {"M": "dates", "m": "durations"}


def find_drift(reference: Side, batch: Side) -> list[Drift]:
    """The changes, in the order of the reference's columns. A batch without labels is no change."""
    target = None if reference.target is None else reference.target.name
    drifts = list(_gone_and_new(reference.frame.columns, batch.frame, target))
    names = [name for name in reference.frame if name in batch.frame and name != target]
    before, now = _thinned(reference), _thinned(batch)
    for name in names if len(batch.frame) else ():
        drifts += _compare_column(name, before, now, _COLUMNS.split(len(names)))
    if reference.target is not None and batch.target is not None and batch.target.notna().any():
        drifts += _compare_targets(reference.target, batch.target)
    return drifts


def _thinned(side: Side) -> Side:
    rows = at_most(np.arange(len(side.frame)), _MAX_ROWS)
    return Side(without_arrow(side.frame.iloc[rows].reset_index(drop=True)), side.features.iloc[rows])


def _gone_and_new(before: pd.Index, now: pd.DataFrame, target: object) -> Iterator[Drift]:
    for name in before.difference([*now, target], sort=False):
        yield Drift("column_gone", name, f"The column {name} is gone.", 1.0)
    for name in now.columns.difference([*before, target], sort=False):
        if now[name].count():  # a separator at the end of each line makes an empty one
            yield Drift("column_new", name, f"The column {name} is new, and is not judged.", 1.0)


def _compare_column(name: str, reference: Side, batch: Side, bar: Bar) -> Iterator[Drift]:
    """Of an id, a text or any other column that is no feature, only the gaps are compared."""
    cells = [side.frame[name] for side in (reference, batch)]
    filled = [_filled(own) for own in cells]
    slight, bar = bar.split(10), replace(bar, chance=0.8 * bar.chance)  # gaps and types need little of it
    yield from _compare_gaps(name, Shares.marked(~filled[0], ~filled[1]), slight)
    if not (name in reference.features and name in batch.features and filled[0].any() and filled[1].any()):
        return
    features = [side.features[name] for side in (reference, batch)]
    if features[0].dtype == "category":
        before, now = (level_names(own[some]) for own, some in zip(cells, filled, strict=True))
        yield from _compare_categories(name, before, now, bar)
    elif features[0].dtype.kind in "iufmM":
        unread = Shares.marked(
            *(own.isna().to_numpy()[some] for own, some in zip(features, filled, strict=True))
        )
        yield from _compare_types(name, cells, features[0].dtype.kind, unread, slight)
        if features[0].dtype.kind != "M":
            yield from _compare_numbers(name, _numbers(features[0]), _numbers(features[1]), bar)


def _filled(column: pd.Series) -> Bools:
    """Words for a gap, such as `NA`, are gaps here too: only some readers leave them as text."""
    cells = as_cells(column)
    return np.asarray(cells.counts[cells.codes] > 0 if isinstance(cells, Text) else column.notna())


def _compare_gaps(name: str, gaps: Shares, bar: Bar) -> Iterator[Drift]:
    if not gaps.differ(bar).any():
        return
    if gaps.now[0] == 1:
        sentence = f"{name} is empty. The reference has it in {percent(1 - gaps.before[0])} of the rows."
        yield Drift("column_empty", name, sentence, float(gaps.gap[0]))
    else:
        yield Drift("gaps", name, f"{name} is empty in {gaps.in_words()}.", float(gaps.gap[0]))


def _compare_types(name: str, cells: list[pd.Series], kind: str, unread: Shares, bar: Bar) -> Iterator[Drift]:
    holds = _HOLDS.get(kind, "numbers")
    if unread.rose(bar).any():
        sentence = f"{name} is of another type: it holds something other than {holds} in {unread.in_words()}."
        yield Drift("type", name, sentence, float(unread.gap[0]))
    elif (
        cells[0].dtype.kind in "iuf"
        and isinstance(text := as_cells(cells[1]), Text)
        and text.plain is not None
    ):
        yield Drift("type", name, f"{name} is of another type: its numbers now come as text.", 1.0)


def _compare_categories(name: str, reference: pd.Series, batch: pd.Series, bar: Bar) -> Iterator[Drift]:
    if is_calendar(name) or takes_turns(reference, batch):
        return
    before, now = (pd.to_numeric(own.unique(), errors="coerce") for own in (reference, batch))
    are_numbers = Shares.of(0, len(reference), len(batch), len(batch))
    if pd.isna(before).all() and pd.notna(now).all() and are_numbers.rose(bar).any():
        yield Drift("type", name, f"{name} is of another type: it holds numbers in place of words.", 1.0)
    else:
        yield from compare_levels(name, reference, batch, bar)


def _numbers(column: pd.Series) -> Floats:
    values = FeatureMatrix.of(column.to_frame()).values[:, 0]
    return values[~np.isnan(values)]


def _compare_numbers(name: str, reference: Floats, batch: Floats, bar: Bar) -> Iterator[Drift]:
    before, now = np.sort(reference), np.sort(batch)
    if not (len(before) and len(now) and (shift := find_shift(name, before, now, bar))):
        return
    unit = find_unit(name, before, now)
    if is_calendar(name) or counts_on(reference, batch):
        # Week 53 after weeks 1 to 52 is about twice as large, but a clock in another unit is far off.
        yield from [unit] if unit and abs(np.log10(unit.size)) >= 2 else []
    else:
        yield unit or shift


def _compare_targets(reference: pd.Series, batch: pd.Series) -> Iterator[Drift]:
    name = str(reference.name)
    if reference.dtype.kind == "f":
        before, now = np.sort(_numbers(reference)), np.sort(_numbers(batch))
        if len(now) and (shift := find_shift(name, before, now, _TARGET)):
            yield find_unit(name, before, now) or replace(shift, kind="target_shift")
    else:
        for drift in compare_levels(name, level_names(reference), level_names(batch), _TARGET):
            yield replace(drift, kind="class_shares") if drift.kind == "shift" else drift


def more_wrong(name: str, wrong: Shares) -> Iterator[Drift]:
    """`wrong` counts the target's labels in doubt, by the same rule on both sides."""
    if wrong.rose(_TARGET).any():
        sentence = f"{name} has more wrong labels than usual: it looks wrong in {wrong.in_words()}."
        yield Drift("wrong_labels", name, sentence, float(wrong.gap[0]))
