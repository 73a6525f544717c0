"""Quick looks at a table: samples of its rows, and a test of whether some features can tell classes apart."""

import numpy as np
import pandas as pd

from outsift.arrays import Floats, Ints
from outsift.data.dense import bounded
from outsift.data.encoding import FeatureMatrix

FOLDS = 3


def deal_folds(rows: Ints, groups: Ints | None) -> Ints:
    """A fold for each of the rows, the same within a group."""
    units = np.arange(len(rows)) if groups is None else pd.factorize(groups[rows])[0]
    return np.asarray(np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLDS)


def sample_rows(n: int, size: int) -> Ints:
    """At most `size` of n rows, in order: the same on every call, and in step with no period of the table."""
    return np.arange(n) if n <= size else np.sort(np.random.default_rng(0).choice(n, size, replace=False))


def at_most(rows: Ints, size: int) -> Ints:
    """The rows, or an ascending sample of them."""
    return rows if len(rows) <= size else np.sort(rows[sample_rows(len(rows), size)])


def out_of_fold(features: pd.DataFrame, labels: Ints, folds: Ints) -> Floats:
    """(n, classes) probabilities from small forests that did not see the row."""
    from sklearn.ensemble import RandomForestClassifier

    X = bounded(FeatureMatrix.of(features).values)
    probabilities = np.zeros((len(labels), labels.max() + 1))
    for fold in np.unique(folds):
        held = folds == fold
        if not held.all():
            forest = RandomForestClassifier(30, random_state=0).fit(X[~held], labels[~held])
            probabilities[np.ix_(held, forest.classes_)] = forest.predict_proba(X[held])
    return probabilities
