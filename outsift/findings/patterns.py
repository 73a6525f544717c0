"""Errors that come in a pattern, which a detector would learn instead of finding: slices and misspelt labels."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from outsift.arrays import Array, Ints
from outsift.checks.slices import Slice, find_slices
from outsift.checks.spellings import Misspelling, find_misspellings
from outsift.config.clean import DetectOptions
from outsift.data.prepared import PreparedTable
from outsift.detectors.base import Scores
from outsift.findings.reference import Reference, make_detector
from outsift.learners.forest_core import RandomForestCore

_DIRECTIONS = 2  # that a note names


@dataclass(frozen=True)
class SliceCounts:
    """A slice as the report and summary.json show it. `where` quotes cells."""

    column: str  # "" for the order of the rows
    where: str
    n_rows: int
    n_against: int
    rate_elsewhere: float
    directions: str

    @property
    def finding(self) -> str:
        return f"Where {self.where}, {self.n_against:,} of {self.n_rows:,} labels disagree with the other columns"


@dataclass(frozen=True)
class Patterns:
    """The reasons are by position in the input."""

    sliced: dict[int, str] = field(default_factory=dict)
    misspelt: dict[int, str] = field(default_factory=dict)
    slices: tuple[SliceCounts, ...] = ()

    @property
    def notes(self) -> list[str]:
        return [
            f"{own.finding}, against {own.rate_elsewhere:.0%} elsewhere: {own.directions}. "
            "A real effect would look the same, so these rows are flagged and not removed."
            for own in self.slices
        ]


def find_patterns(
    table: PreparedTable,
    cells: pd.DataFrame,
    reference: Reference,
    forest: RandomForestCore,
    options: DetectOptions,
) -> tuple[Reference, Patterns]:
    """The patterns, and the reference with what they say of its rows. `cells` is the table as it was read."""
    rows = reference.rows
    if reference.labels == "observed" or rows.target.task != "classes":
        return reference, Patterns()
    slices, misspellings = find_slices(table, rows, forest), find_misspellings(table, rows, forest)
    if not slices and not misspellings:
        return reference, Patterns()
    scores = _with_misspellings(_without_culprits(reference, slices, options), misspellings)
    sliced, counts, spared = dict[int, str](), [], np.zeros(len(rows), dtype=bool)
    for own in slices:
        places = np.union1d(own.places, own.inside[scores.p_wrong[own.inside] > 0.5])
        rivals = scores.rival.copy()
        rivals[own.places] = own.rivals
        scores = replace(scores, rival=rivals)
        where = _where(table, cells, rows.positions, own)
        directions = _directions(table, rows.labels[places], rivals[places])
        counts.append(
            SliceCounts(own.axis.name, where, len(own.inside), len(places), own.rate_elsewhere, directions)
        )
        sliced |= dict.fromkeys(rows.positions[places].tolist(), f"{counts[-1].finding}.")
        spared[places] = options.rate is None
    misspelt = {int(rows.positions[own.place]): own.reason for own in misspellings}
    reference = replace(reference, scores=scores, chosen=reference.chosen & ~spared, spared=spared)
    return reference, Patterns(sliced, misspelt, tuple(counts))


def _without_culprits(reference: Reference, slices: list[Slice], options: DetectOptions) -> Scores:
    """Inside the slices, the scores of a detector that cannot see the columns which mark them."""
    rows, culprits = reference.rows, [own for own in slices if own.axis.feature is not None]
    if not culprits or not reference.scores.has_chances:
        return reference.scores
    values = rows.X.values.copy()
    values[:, np.array([own.axis.feature for own in culprits])] = 0
    blind = make_detector(options).fit_rows(replace(rows, X=replace(rows.X, values=values))).own_scores()
    inside = np.isin(np.arange(len(rows)), np.concatenate([own.inside for own in culprits]))
    per_row = ("score", "p_wrong", "suggested", "rival")
    mixed = {
        name: np.where(inside, getattr(blind, name), getattr(reference.scores, name)) for name in per_row
    }
    return replace(reference.scores, **mixed)


def _with_misspellings(scores: Scores, misspellings: list[Misspelling]) -> Scores:
    def changed(values: Array, new: list[float] | list[int]) -> Array:
        values = values.copy()
        values[[own.place for own in misspellings]] = new
        return values

    meant, votes = [own.meant for own in misspellings], [own.votes for own in misspellings]
    p_wrong = changed(scores.p_wrong, votes) if scores.has_chances else scores.p_wrong
    return replace(
        scores,
        p_wrong=p_wrong,
        suggested=changed(scores.suggested, meant),
        rival=changed(scores.rival, meant),
    )


def _directions(table: PreparedTable, labels: Ints, rivals: Ints) -> str:
    pairs = pd.DataFrame({"label": labels, "rival": rivals}).value_counts()
    return " and ".join(
        f"{n:,} labelled '{table.classes[label]}' look{'s' * (n == 1)} like '{table.classes[rival]}'"
        for (label, rival), n in pairs.head(_DIRECTIONS).items()
    )


def _where(table: PreparedTable, cells: pd.DataFrame, positions: Ints, own: Slice) -> str:
    """`positions` are those of the labelled rows."""
    ends = positions[own.inside[np.argsort(own.axis.values[own.inside], kind="stable")[[0, -1]]]]
    if not own.axis.name:
        return f"the rows run from {table.row_name(ends[0])} to {table.row_name(ends[1])}"
    column = cells[own.axis.name].iloc[ends]
    needless = ".0" if column.dtype.kind == "f" else " 00:00:00"
    first, last = (str(cell).removesuffix(needless) for cell in column)
    return f"{own.axis.name} is " + (f"from {first} to {last}" if own.axis.is_order else first)
