"""The influence of OF1, OF2 and OF3: the mean share that each has of a row's outlier factor."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from outsift.arrays import Floats
from outsift.data.dense import DenseEncoder
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import count_at, ranking
from outsift.detectors.rfoex.factors import Factors, outlier_factors
from outsift.detectors.rfoex.proximity import Proximities
from outsift.study.datasets import AVERAGE
from outsift.study.grid import rfoex_factors

FACTORS = ["OF1", "OF2", "OF3"]
AS_GIVEN, WITH_ROW_NUMBER = "as given", "with row number"
_TOP = 0.05
_FORESTS = 5


def influence(factors: Factors) -> dict[str, Floats]:
    """(3,) percentages for the `top` 5 % of the rows by OF1 + OF2 + OF3, and for `all`."""
    shares = 100 * factors.shares()
    top = ranking(factors.values.sum(axis=1))[: max(1, count_at(_TOP, len(shares)))]
    return {"top": shares[top].mean(axis=0), "all": shares.mean(axis=0)}


def measure_influence(
    data: LabelledRows, detectors: list[str], trees: int, seed: int, row_number: bool
) -> pd.DataFrame:
    """On the whole table, as the mean of five forests. A row per detector, features and set of rows."""
    seeds = np.random.default_rng(seed).integers(2**31, size=_FORESTS).tolist()
    found = [
        ("rfoex", WITH_ROW_NUMBER, _as_in_the_slides(data, trees, each))
        for each in (seeds if row_number and "rfoex" in detectors else ())
    ]
    found += [
        (detector, AS_GIVEN, factors)
        for each in seeds
        for detector, factors in rfoex_factors(data, detectors, trees, each).items()
    ]
    rows = [
        (detector, features, among, *percentages)
        for detector, features, factors in found
        for among, percentages in influence(factors).items()
    ]
    keys = ["detector", "features", "rows"]
    return pd.DataFrame(rows, columns=keys + FACTORS).groupby(keys, sort=False, as_index=False).mean()


def influence_table(measured: pd.DataFrame) -> pd.DataFrame:
    """A row per dataset, and their average."""
    table = measured.set_index("dataset")[FACTORS]
    table.loc[AVERAGE] = table.mean()
    return table.reset_index()


def _as_in_the_slides(data: LabelledRows, trees: int, seed: int) -> Factors:
    """With the row number as a feature, as the slides very probably had, 0/1 columns for levels, and no gaps.

    The forest is scikit-learn's. Ours bins a number to 255 values, and so could not use the row number to part
    equal rows that stand side by side, which is the very effect to reproduce.
    """
    X = np.column_stack([DenseEncoder.fit(data.X, "none").transform(data.X), data.positions])
    forest = RandomForestClassifier(trees, random_state=seed).fit(X, data.labels)
    votes = np.array([tree.predict(X) for tree in forest.estimators_], dtype=np.int32)
    return outlier_factors(Proximities(votes, "vote"), data.labels)
