"""Which of a row's values are rare in its class."""

import numpy as np
import pandas as pd

from outsift.arrays import Floats, Ints
from outsift.cleaning.conditions import value_words
from outsift.cleaning.labelled import Labelled
from outsift.data.dataset import Dataset

_RARE = 0.05
_NAMED = 2  # columns per row


def what_is_unusual(dataset: Dataset, data: Labelled, places: Ints) -> list[str]:
    """A sentence or two for each of the labelled rows at `places`, with counts on the row's whole class."""
    sentences = [""] * len(places)
    columns = [column.array for _, column in dataset.features.items()]
    for label in np.unique(data.labels[places]):
        own, name = np.flatnonzero(data.labels[places] == label), dataset.classes[label]
        members = np.flatnonzero(data.labels == label)
        others, high, far = _rarity(data, members, data.X.values[places[own]])
        for i, rarest in enumerate(np.lexsort((-far, others))[:, :_NAMED].tolist()):
            place, rare = places[own[i]], [j for j in rarest if others[i, j] <= _RARE * len(members)]
            facts = []
            for j in rare or rarest[:1]:
                value = data.X.values[place, j]
                likeness = "that too" if data.X.schema.n_levels[j] or np.isnan(value) else "as high"
                facts.append(
                    f"{data.X.schema.names[j]} is {_cell_words(columns[j][data.rows[place]])} ({others[i, j]:,} of "
                    f"the {len(members) - 1:,} other {name} rows are "
                    f"{'as low' if likeness == 'as high' and not high[i, j] else likeness})"
                )
            lead = "Unusual for its class" if rare else "No single value is rare in its class. The rarest"
            sentences[own[i]] = f"{lead}: {'; '.join(facts)}."
    return sentences


def _cell_words(cell: object) -> str:
    return "blank" if pd.isna(cell) else value_words(cell)


def _rarity(data: Labelled, members: Ints, values: Floats) -> tuple[Ints, Ints, Floats]:
    """Per cell of `values`: the other members as extreme, whether it is on the high side, and how far out it is."""
    others, high = np.zeros(values.shape, dtype=np.int64), np.zeros(values.shape, dtype=np.int64)
    far = np.zeros(values.shape)
    for j, own in enumerate(values.T):
        column = np.sort(data.X.values[members, j])  # gaps last, where searchsorted finds them
        known = int(np.searchsorted(column, np.nan))
        below, up_to = np.searchsorted(column, own), np.searchsorted(column, own, "right")
        others[:, j] = up_to - below - 1
        if known and not data.X.schema.n_levels[j]:
            high[:, j] = known - below < up_to
            others[:, j] = np.where(np.isnan(own), others[:, j], np.minimum(known - below, up_to) - 1)
            low, median, top = column[[known // 10, known // 2, known * 9 // 10]]
            far[:, j] = np.nan_to_num(np.abs(own - median) / ((top - low) or 1))
    return others, high, far
