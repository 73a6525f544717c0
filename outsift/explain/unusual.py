"""Which of a row's values are rare in its class."""

import numpy as np

from outsift.arrays import Bools, Floats, Ints
from outsift.data.labelled_rows import LabelledRows
from outsift.data.prepared import PreparedTable
from outsift.explain.conditions import Conditions, value_words

_RARE = 0.05
_NAMED = 2  # columns per row


def what_is_unusual(
    dataset: PreparedTable, data: LabelledRows, conditions: Conditions, rows: Ints
) -> list[str]:
    """A sentence or two for each of `rows`, with counts on its whole class in `data`; "" if that has no such class."""
    sentences, schema = [""] * len(rows), data.X.schema
    columns = [column.array for _, column in dataset.features.items()]
    values, labels = dataset.coded(rows).values[:, : data.X.shape[1]], dataset.labels[rows]
    itself = np.isin(rows, data.positions)  # a new row is not among those counted

    def described(place: int, j: int, high: bool) -> tuple[str, str]:
        if np.isnan(values[place, j]):
            return conditions.gap_words[j], "that too"
        likeness = "that too" if schema.n_levels[j] else "as high" if high else "as low"
        return value_words(columns[j][rows[place]]), likeness

    for label in np.intersect1d(labels, data.labels):
        own, members = np.flatnonzero(labels == label), np.flatnonzero(data.labels == label)
        others, high, far = _rarity(data, members, values[own])
        others -= itself[own, None]
        for i, rarest in enumerate(np.lexsort((-far, others))[:, :_NAMED].tolist()):
            peers = f"the {len(members) - itself[own[i]]:,} other {dataset.classes[label]} rows"
            rare, facts = [j for j in rarest if others[i, j] <= _RARE * len(members)], []
            for j in rare or rarest[:1]:
                value, likeness = described(own[i], j, high[i, j])
                facts.append(f"{schema.names[j]} is {value} ({others[i, j]:,} of {peers} are {likeness})")
            lead = "Unusual for its class" if rare else "No single value is rare in its class. The rarest"
            sentences[own[i]] = f"{lead}: {'; '.join(facts)}."
    return sentences


def _rarity(data: LabelledRows, members: Ints, values: Floats) -> tuple[Ints, Ints, Floats]:
    """Per cell of `values`: the members as extreme, whether it is on the high side, and how far out it is."""
    others, high = np.zeros(values.shape, dtype=np.int64), np.zeros(values.shape, dtype=np.int64)
    far = np.zeros(values.shape)
    for j, own in enumerate(values.T):
        column = np.sort(data.X.values[members, j])
        others[:, j], high[:, j], far[:, j] = as_extreme(column, own, data.X.schema.n_levels[j] > 0)
    return others, high, far


def as_extreme(column: Floats, own: Floats, nominal: bool) -> tuple[Ints, Bools, Floats]:
    """Per value in `own`: how many in `column` are as extreme, whether it is on the high side, and how far out it is.

    `column` is sorted with its gaps last, where searchsorted finds them. A level or a gap counts its equals.
    """
    known = int(np.searchsorted(column, np.nan))
    below, up_to = np.searchsorted(column, own), np.searchsorted(column, own, "right")
    if nominal or not known:
        return up_to - below, np.zeros(len(own), dtype=bool), np.zeros(len(own))
    low, median, top = column[[known // 10, known // 2, known * 9 // 10]]
    count = np.where(np.isnan(own), up_to - below, np.minimum(known - below, up_to))
    return count, known - below < up_to, np.nan_to_num(np.abs(own - median) / ((top - low) or 1))
