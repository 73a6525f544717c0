"""The slides' weight tables: accuracy in percent, as the mean over folds, rates and classifiers."""

from collections.abc import Sequence

import pandas as pd

from outsift.study.grid import NONE, RANDOM


def reference_weighting(weightings: Sequence[str]) -> str:
    """The weighting that the others are compared with, and that stands for RF-OEX among the detectors."""
    return "111" if "111" in weightings else weightings[0]


def per_dataset(folds: pd.DataFrame, metric: str) -> pd.DataFrame:
    """(datasets, methods) means, in the study's order."""
    means = folds.groupby(["dataset", "method"], sort=False)[metric].mean().unstack()
    return means.loc[folds["dataset"].unique(), folds["method"].unique()].rename_axis(columns=None)


def weight_table(folds: pd.DataFrame, detector: str, weightings: Sequence[str]) -> pd.DataFrame:
    """A column per weighting and then the two controls. The last row is each one's mean lead over the reference."""
    accuracy = 100 * per_dataset(folds, "accuracy")
    names = {f"{detector} {weighting}": weighting for weighting in weightings}
    table = accuracy[[*names, RANDOM, NONE]].rename(columns=names)
    reference = reference_weighting(weightings)
    comparison = table.sub(table[reference], axis=0).mean().to_frame(f"comparison with {reference}").T
    return pd.concat([table, comparison]).rename_axis("dataset").reset_index()
