"""Splitting rows into training and test sets that honour classes, groups and time."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
import pandas as pd

from outsift.arrays import Floats, Ints

_AMPLE = 100_000  # so many rows, drawn at random, have the proportions of all


@dataclass(frozen=True)
class Fold:
    """Positions of the training and the test rows, each ascending, and a seed of the fold's own."""

    train: Ints
    test: Ints
    seed: int


def repeated_folds(labels: Ints, groups: Ints | None, n_folds: int, repeats: int, seed: int) -> list[Fold]:
    """Stratified folds that never split a group. Unlike scikit-learn's, they take classes of any size."""
    rng = np.random.default_rng(seed)
    folds = []
    for _ in range(repeats):
        fold_of = _stratified_places(labels, groups, rng) % n_folds
        folds += [
            Fold(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k), int(rng.integers(2**31)))
            for k in np.unique(fold_of)
        ]
    return folds


def forward_folds(times: Floats, groups: Ints | None, n_folds: int, seed: int) -> list[Fold]:
    """Cut the later half into windows, and test each after training on all strictly earlier rows.

    A group is not trained on while it is tested. Since groups can recur all through time, a window then tests
    a third of them at a time.
    """
    rng = np.random.default_rng(seed)
    n_parts = 1 if groups is None else 3
    part_of = _stratified_places(np.zeros(len(times), dtype=int), groups, rng) % n_parts
    places = np.linspace(len(times) // 2, len(times), max(n_folds // n_parts, 2), endpoint=False, dtype=int)
    starts = np.unique(np.sort(times)[places])
    folds = []
    for (start, end), part in product(pairwise([*starts, np.inf]), range(n_parts)):
        train, test = times < start, (times >= start) & (times < end) & (part_of == part)
        if groups is not None:
            train &= ~np.isin(groups, groups[test])
        if test.any():
            folds.append(Fold(np.flatnonzero(train), np.flatnonzero(test), int(rng.integers(2**31))))
    return folds


def stratified_sample(labels: Ints, groups: Ints | None, size: int, seed: int) -> Ints:
    """About `size` positions, ascending, with the classes in proportion."""
    rng = np.random.default_rng(seed)
    if groups is None and len(labels) > _AMPLE + size:
        some = np.sort(rng.choice(len(labels), _AMPLE + size, replace=False))
        return np.asarray(some[stratified_sample(labels[some], None, size, seed)])
    # Whole groups, unless they are so large that the sample would hold only a few of them.
    whole = groups is not None and len(pd.unique(groups)) * size >= 50 * len(labels)
    places = _stratified_places(labels, groups if whole else None, rng)
    return np.flatnonzero((places + 1) * size // len(labels) > places * size // len(labels))


def _stratified_places(labels: Ints, groups: Ints | None, rng: np.random.Generator) -> Ints:
    """Each row's place when the groups stand in a line, class by class and otherwise at random."""
    _, first, group_of = np.unique(
        np.arange(len(labels)) if groups is None else groups, return_index=True, return_inverse=True
    )
    line = np.lexsort((rng.random(len(first)), labels[first]))
    return np.argsort(line)[group_of]
