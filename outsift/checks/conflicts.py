"""Rows whose label is contradicted by an equal row, or by a column that gives the label away."""

import numpy as np
import pandas as pd

from outsift.arrays import Ints
from outsift.data.prepared import PreparedTable


def find_conflicts(dataset: PreparedTable) -> dict[int, str]:
    """Each labelled row that has the same features as a row of another class, with the reason."""
    rows, twins = _disagreeing_twins(dataset)
    if not len(rows):
        return {}
    labels = dataset.labels[rows]
    first = np.unique(twins, return_index=True)[1][twins]
    differs = np.flatnonzero(labels != labels[first])
    first_dissenter = differs[np.unique(twins[differs], return_index=True)[1]][twins]
    others = rows[np.where(labels != labels[first], first, first_dissenter)]
    reasons = {
        other: f"Has the same features as {dataset.row_name(other)}, "
        f"which is labelled '{dataset.classes[dataset.labels[other]]}'."
        for other in np.unique(others).tolist()
    }
    return {row: reasons[other] for row, other in zip(rows.tolist(), others.tolist(), strict=True)}


def leak_contradictions(dataset: PreparedTable) -> dict[int, str]:
    """Each labelled row for which a column set aside as a leak implies another class, with the reason."""
    reasons: dict[int, str] = {}
    for name, implied in dataset.leaks.items():
        for row in np.flatnonzero((implied >= 0) & (dataset.labels >= 0) & (implied != dataset.labels)):
            label = dataset.classes[implied[row]]
            reasons.setdefault(int(row), f"Its {name} nearly always goes with the label '{label}'.")
    return reasons


def _disagreeing_twins(dataset: PreparedTable) -> tuple[Ints, Ints]:
    """The rows in sets of equal rows that have several labels, and each one's set, numbered from 0.

    Each column splits the sets, and those left with one label drop out, so most columns meet few rows.
    """
    rows = dataset.labelled
    twins, known = np.zeros(len(rows), np.int64), np.zeros(len(rows), bool)
    for _, column in dataset.features.items():
        if not len(rows):
            break
        codes = pd.factorize(column.array.take(rows))[0] + 1
        twins = pd.factorize(twins * (codes.max() + 1) + codes)[0]
        labels, one_label = dataset.labels[rows], np.empty(len(rows), np.int64)
        one_label[twins] = labels
        mixed = np.bincount(twins, labels != one_label[twins])[twins] > 0
        rows, twins, known = rows[mixed], twins[mixed], (known | (codes > 0))[mixed]
    # Rows of nothing but gaps are not known to be equal.
    return rows[known], pd.factorize(twins[known])[0]
