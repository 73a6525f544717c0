"""Notes on rows that are not cases of their own: near-copies, and the rows that oversampling has made."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from outsift.arrays import Bools, Floats, Ints
from outsift.data.columns.probe import at_most
from outsift.data.labelled_rows import LabelledRows
from outsift.data.near_copies import Neighbourhoods
from outsift.data.prepared import PreparedTable

_COPIED = 0.2  # the least share of a class that counts
_BETWEEN = 0.05  # lower, because many such rows are missed
_OVERSHOOT = 1.1
_CONTRAST = 5  # times that share in the class with the most cases
_MIN_ROWS = 20
_MAX_ROWS = 200_000  # that are searched for rows between two others
_PROBES = 2000
_FIRST_PROBES = 150  # of each class, among which the least share that counts would all but surely show
_STRAIGHT = -0.999  # the cosine of the angle at a row that lies between two others


def copy_notes(table: PreparedTable, rows: LabelledRows) -> Iterator[str]:
    """How many near-copies there are, and which classes look oversampled."""
    originals = np.unique(rows.copies, return_index=True)[1]
    if n_near := int(np.count_nonzero(rows.equal != rows.equal[originals[rows.copies]])):
        yield (
            f"Near-copies of an earlier row, which differ from it by next to nothing or by a time stamp: {n_near:,}. "
            "Copies never vouch for each other, and the verdict never splits them."
        )
    if rows.target.task == "classes":
        yield from _oversampling_notes(table, rows)


def _oversampling_notes(table: PreparedTable, rows: LabelledRows) -> Iterator[str]:
    sizes = np.bincount(rows.labels)
    cases = pd.unique(rows.copies * len(sizes) + rows.labels) % len(sizes)
    signs = {
        "are copies": (1 - np.bincount(cases) / sizes, _COPIED),
        "lie on a line between two others, as SMOTE's do": (_shares_between(rows), _BETWEEN),
    }
    for how, (made, least) in signs.items():
        largest = np.argmax(sizes * (1 - made))
        # Oversampling fills a class up to the largest, and no further.
        filled = (made > max(least, _CONTRAST * made[largest])) & (sizes <= _OVERSHOOT * sizes[largest])
        for k in np.flatnonzero(filled & (made * sizes >= _MIN_ROWS)):
            yield (
                f"The table looks oversampled: {made[k]:.0%} of the rows with {table.target} '{table.classes[k]}' "
                f"{how}, against {made[largest]:.0%} of '{table.classes[largest]}'. Clean it before oversampling: "
                "made-up rows repeat wrong labels, and flatter the classifiers."
            )


def _shares_between(rows: LabelledRows) -> Floats:
    """For each class, the share of its rows that lie between two of their neighbours. In a plane, chance does that."""
    distinct, numeric = np.unique(rows.equal, return_index=True)[1], rows.X.schema.n_levels == 0
    n_classes = rows.labels.max() + 1
    if numeric.sum() < 3 or not 3 * _MIN_ROWS <= len(distinct) <= _MAX_ROWS:
        return np.zeros(n_classes)
    space, probes = Neighbourhoods.of(rows.X, distinct, numeric), at_most(np.arange(len(distinct)), _PROBES)
    labels = rows.labels[distinct[probes]]
    first = np.concatenate([at_most(probes[labels == own], _FIRST_PROBES) for own in np.unique(labels)])
    if len(first) < len(probes) and not _lie_between(space, first).any():
        return np.zeros(n_classes)
    n_between = np.bincount(labels, _lie_between(space, probes), n_classes)
    return np.asarray(n_between / np.maximum(np.bincount(labels, minlength=n_classes), 1))


def _lie_between(space: Neighbourhoods, some: Ints) -> Bools:
    distances, places = space.nearest(some)
    ways = (space.points[places] - space.points[some, None]) / (distances[:, :, None] + 1e-12)
    return np.asarray((ways @ ways.transpose(0, 2, 1)).min(axis=(1, 2)) < _STRAIGHT)
