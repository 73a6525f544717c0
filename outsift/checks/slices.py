"""Parts of a table in which labels disagree with the other columns far more than elsewhere.

One annotator with two classes swapped, or one bad week, is such a part. A model would learn it and report nothing, so a
column is tested on what the forest says once that column has been shuffled. A real interaction looks the same, which is
why a slice is for review.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betainc, gammainc, rel_entr

from outsift.arrays import Bools, Floats, Ints
from outsift.checks.votes import Poll
from outsift.data.columns.counting import are_whole
from outsift.data.columns.probe import sample_rows
from outsift.data.columns.stamps import comes_in_runs
from outsift.data.labelled_rows import LabelledRows
from outsift.data.prepared import PreparedTable
from outsift.learners.forest_core import RandomForestCore

_ROWS = 5000  # that are searched
_CELLS = 1_000_000  # rows × classes, at most
_MAX_LEVELS = 200
_MAX_FEATURES = 60  # that get a quick look, by a few trees on a few rows
_QUICK_TREES, _QUICK_ROWS = 20, 1500
_TRIED = 3  # of those features, and of each column's levels
_SHORTEST_RUN = 25  # fewer wrong rows in a row are slips like any other, and no change of regime
_NEXT_ROWS = 20  # at least, on each side of a number
_MAX_SHARE = 0.35  # of the rows, in one slice
_ODDS = 2.0  # a label disagrees if another class has this many times its votes
_TIMES = 2.5  # as often as elsewhere
_NATS = 12.0  # against chance, which allows for the many parts that are tried
_SIDE_EFFECT = 0.05  # the most disagreement that shuffling may add outside a slice, for each inside
_OVERWHELMING = 0.75  # the share of a class that has one other label
_UNLIKE = 0.05  # nats per row by which a slice's mix of classes, going by the other columns, may differ
_RAISED = 0.01  # the chance of seeing a label so often, at the rates elsewhere


@dataclass(frozen=True)
class Axis:
    """A way to cut the rows: by the levels of a column, or into stretches of an order."""

    name: str  # of the column; "" for the order of the rows
    values: Floats  # of each labelled row
    is_order: bool
    feature: int | None = None  # its place among the features, if it is one


Span = tuple[float, float]  # the lowest and the highest value of a part


@dataclass(frozen=True)
class Slice:
    axis: Axis
    inside: Ints  # its rows, by their places among the labelled ones
    places: Ints  # those whose label disagrees
    rivals: Ints  # the class that the other columns give each of those
    rate_elsewhere: float


class _Candidate(NamedTuple):
    nats: float
    axis: Axis
    span: Span
    rate_elsewhere: float


def find_slices(table: PreparedTable, rows: LabelledRows, forest: RandomForestCore) -> list[Slice]:
    """The strongest first. A slice whose rows a stronger one has explained is left out."""
    some = sample_rows(len(rows), min(_ROWS, _CELLS // len(table.classes)))
    poll = Poll.of(forest, rows.X, some)
    plain = _disagreement(rows, poll, None)
    candidates: list[_Candidate] = []
    for axis in _worth_trying(list(_axes(table, rows)), rows, poll):
        blind = plain if axis.feature is None else _disagreement(rows, poll, axis.feature)
        candidates += _candidates(axis, rows, some, *blind, against_anyway=plain[0])
    slices, explained = [], np.zeros(len(rows), dtype=bool)
    for _, axis, span, elsewhere in sorted(candidates, key=lambda own: -own.nats):
        own = np.flatnonzero(_holds(axis, span))
        against, rivals = _disagreement(rows, Poll.of(forest, rows.X, own), axis.feature)
        is_a_few_slips = not axis.name and against.sum() < _SHORTEST_RUN
        if (
            not is_a_few_slips
            and against.mean() > _TIMES * elsewhere
            and explained[own[against]].mean() < 0.5
        ):
            slices.append(Slice(axis, own, own[against], rivals[against], elsewhere))
            explained[own[against]] = True
    return slices


def _candidates(
    axis: Axis, rows: LabelledRows, some: Ints, against: Bools, rivals: Ints, against_anyway: Bools
) -> Iterator[_Candidate]:
    """On the rows `some`, what the forest says without the axis's column, and `against_anyway` with it."""
    parts = [own for own in _parts(axis, some, against) if _nats(_holds(axis, own, some), against) > _NATS]
    if not parts or not (outside := ~np.any([_holds(axis, own, some) for own in parts], axis=0)).any():
        return
    values, elsewhere = axis.values[some], float(against[outside].mean())
    is_flag = not axis.is_order and len(pd.unique(values)) < 3
    for span in parts:
        inside = _holds(axis, span, some)
        rate = against[inside].mean()
        # An annotator's name changes nothing outside the slice. A column that bears on the label does.
        is_idle = elsewhere - against_anyway[outside].mean() < _SIDE_EFFECT * rate
        if (
            is_idle
            and rate > _TIMES * elsewhere
            and not (_is_number(axis, rows) and _spreads(values, against, inside, outside))
            and _looks_like_error(rows.labels[some], rivals, inside, outside, is_flag)
        ):
            yield _Candidate(_nats(inside, against), axis, span, elsewhere)


def _axes(table: PreparedTable, rows: LabelledRows) -> Iterator[Axis]:
    holder = {column.role: name for name, column in table.columns.items()}
    head = sample_rows(len(rows), _ROWS)
    sample = rows.X.values[head].T
    for j, (name, dtype) in enumerate(table.features.dtypes.items()):
        values = rows.X.values[:, j]
        is_whole = dtype.kind in "iuf" and are_whole(sample[j])
        if dtype.kind == "M":
            yield Axis(name, np.nan_to_num(values, nan=np.inf), True, j)
        elif (rows.X.schema.n_levels[j] or is_whole) and 1 < len(pd.unique(sample[j])) <= _MAX_LEVELS:
            yield Axis(name, values, False, j)
    if rows.groups is not None and len(pd.unique(rows.groups)) <= _MAX_LEVELS:
        yield Axis(holder["group"], rows.groups.astype(float), False)
    if rows.times is not None:
        yield Axis(holder["time"], rows.times, True)
    if not comes_in_runs(rows.labels[head]):  # or a stretch would be no more than a class
        yield Axis("", rows.positions.astype(float), True)


def _worth_trying(axes: list[Axis], rows: LabelledRows, poll: Poll) -> list[Axis]:
    """Each feature costs passes through the forest, so only those that stand out at a quick look are tried in full."""
    small = poll.smaller(_QUICK_TREES, sample_rows(len(poll.places), _QUICK_ROWS))
    some, few = poll.places, small.places

    def at_a_glance(axis: Axis) -> float:
        against = _disagreement(rows, small, axis.feature, draws=1)[0]
        return max(
            (_nats(_holds(axis, own, few), against) for own in _parts(axis, few, against)), default=0.0
        )

    features = [axis for axis in axes if axis.feature is not None]
    features.sort(key=lambda axis: not (axis.is_order or rows.X.schema.n_levels[axis.feature]))
    glances = sorted(
        ((at_a_glance(axis), axis) for axis in features[:_MAX_FEATURES]), key=lambda own: -own[0]
    )
    standing_out = [axis for nats, axis in glances[:_TRIED] if nats * len(some) / len(few) > _NATS / 3]
    return [*standing_out, *(axis for axis in axes if axis.feature is None)]


def _disagreement(rows: LabelledRows, poll: Poll, shuffled: int | None, draws: int = 3) -> tuple[Bools, Ints]:
    """Whether the forest is clearly against each row's label, and which class it is for."""
    places, polls = poll.places, [poll]
    if shuffled is not None:
        rng = np.random.default_rng(0)
        donors = (rng.integers(len(rows), size=len(places)) for _ in range(draws))
        polls = [poll.with_column(shuffled, rows.X.values[own, shuffled]) for own in donors]
    shares = np.mean([own.shares() for own in polls], axis=0)
    for_label = shares[np.arange(len(places)), rows.labels[places]]
    return shares.max(axis=1) > _ODDS * for_label, shares.argmax(axis=1)


def _parts(axis: Axis, some: Ints, against: Bools) -> list[Span]:
    """The levels, or the one stretch, with most disagreement."""
    values, rate = axis.values[some], against.mean()
    if not axis.is_order:
        levels, codes = np.unique(values, return_inverse=True)
        excess = np.bincount(codes, against - rate) / np.sqrt(np.bincount(codes))
        return [(level, level) for level in levels[np.argsort(-excess)[:_TRIED]]]
    order = np.argsort(values, kind="stable")
    # The run with the largest sum, where a row earns its disagreement less twice the usual rate.
    sums = np.concatenate([[0], np.cumsum(against[order] - 2 * rate - 0.02)])
    end = int(np.argmax(sums - np.minimum.accumulate(sums)))
    start = int(np.argmin(sums[: end + 1]))
    return [(values[order[start]], values[order[end - 1]])] if end > start else []


def _holds(axis: Axis, span: Span, some: Ints | slice = slice(None)) -> Bools:
    return np.asarray((axis.values[some] >= span[0]) & (axis.values[some] <= span[1]))


def _nats(inside: Bools, against: Bools) -> float:
    """By how much two rates of disagreement, a higher one inside, explain the rows better than one does."""
    if not 0 < inside.mean() <= _MAX_SHARE or against[inside].mean() <= against.mean():
        return 0.0
    rate = against.mean()
    return float(
        sum(
            part.sum() * (rel_entr(own := against[part].mean(), rate) + rel_entr(1 - own, 1 - rate))
            for part in (inside, ~inside)
        )
    )


def _is_number(axis: Axis, rows: LabelledRows) -> bool:
    return not axis.is_order and axis.feature is not None and not rows.X.schema.n_levels[axis.feature]


def _spreads(values: Floats, against: Bools, inside: Bools, outside: Bools) -> bool:
    """Whether the rows with the next lower or higher numbers disagree too, as with an amount and not a name."""
    steps, size = values - values[inside][0], max(int(inside.sum()), _NEXT_ROWS)
    least = max(_TIMES * against[outside].mean(), against[inside].mean() / 2)
    for side in (np.flatnonzero(outside & (steps < 0)), np.flatnonzero(outside & (steps > 0))):
        nearest = side[np.argsort(np.abs(steps[side]), kind="stable")[:size]]
        if against[nearest].sum() > least * size:
            return True
    return False


def _looks_like_error(labels: Ints, rivals: Ints, inside: Bools, outside: Bools, is_flag: bool) -> bool:
    """Whether ordinary rows get several labels that they should not, or one label has all but replaced another.

    A real risk factor goes with other columns, or only makes one label likelier. A yes-or-no column, `is_flag`, that
    forces a label is far oftener a rule than a fault.
    """
    size = max(labels.max(), rivals.max()) + 1
    here, there = (
        np.bincount(rivals[part] * size + labels[part], minlength=size**2).reshape(size, size)
        for part in (inside, outside)
    )
    rates, n_rows = (
        (there + 0.5 / size) / (there.sum(axis=1, keepdims=True) + 0.5),
        here.sum(axis=1, keepdims=True),
    )
    strays = ~np.eye(size, dtype=bool)
    seen, expected = (here * strays).sum(axis=0), (rates * n_rows * strays).sum(axis=0)
    # The upper tails of the Poisson and the binomial distribution.
    n_raised = np.count_nonzero(gammainc(seen + 1e-9, expected) < _RAISED)
    replaced = (
        strays
        & (here >= _OVERWHELMING * n_rows)
        & (betainc(here + 1e-9, n_rows - here + 1, rates) < np.exp(-_NATS))
    )
    usual = (there.sum(axis=1) + 0.5) / (there.sum() + 0.5 * size)
    unlike = rel_entr(n_rows[:, 0], usual * n_rows.sum()).sum() > size + _UNLIKE * n_rows.sum()
    return bool(not unlike and (n_raised > 1 or (replaced.any() and not is_flag)))
