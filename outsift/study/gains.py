"""Gains over no removal, each paired within a fold, and their 95 % intervals."""

import numpy as np
import pandas as pd

from outsift.evaluation.intervals import corrected_interval
from outsift.study.datasets import ALL
from outsift.study.grid import DETECTION, NONE, RANDOM, RANDOM_AUTO

GAINS = ["accuracy_gain", "gain_over_random", "balanced_accuracy_gain"]
_MEANS = ["removed_share", "accuracy", *DETECTION]
_ARM = ["method", "detector", "weighting", "rate", "classifier"]


def with_gains(folds: pd.DataFrame) -> pd.DataFrame:
    """Compare each row with the same classifier in the same fold: untouched, and after as many random removals."""
    same = ["noise", "dataset", "fold", "classifier"]

    def of(methods: list[str], keys: list[str]) -> pd.DataFrame:
        theirs = folds[folds["method"].isin(methods)].set_index(keys)[["accuracy", "balanced_accuracy"]]
        return folds[keys].join(theirs, on=keys)

    untouched, random = of([NONE], same), of([RANDOM, RANDOM_AUTO], [*same, "rate"])
    return folds.assign(
        removed_share=folds["n_removed"] / folds["n_train"],
        accuracy_gain=folds["accuracy"] - untouched["accuracy"],
        gain_over_random=folds["accuracy"] - random["accuracy"],
        balanced_accuracy_gain=folds["balanced_accuracy"] - untouched["balanced_accuracy"],
    )


def gain_table(folds: pd.DataFrame) -> pd.DataFrame:
    """A row per dataset, method, rate and classifier, where "all" in a column means the mean over it.

    A dataset's interval is over its folds, corrected for their overlap. That of all datasets is a t interval over
    their means, because datasets are independent and the question is what another one would gain.
    """
    for column in ("rate", "classifier"):
        folds = pd.concat([folds.assign(**{column: ALL}), folds])
    columns = ["n_test", "n_train", *_MEANS, *GAINS]
    per_fold = folds.groupby(["dataset", *_ARM, "fold"], sort=False, as_index=False)[columns].mean()
    per_dataset = _summarise(per_fold, overlapping=True)
    overall = per_dataset.assign(dataset=ALL)
    if per_dataset["dataset"].nunique() > 1:
        overall = _summarise(overall, overlapping=False)
    return pd.concat([overall, per_dataset], ignore_index=True)


def _summarise(samples: pd.DataFrame, overlapping: bool) -> pd.DataFrame:
    groups = samples.groupby(["dataset", *_ARM], sort=False)
    table = groups[_MEANS].mean()
    members = np.split(
        np.argsort(groups.ngroup().to_numpy(), kind="stable"), groups.size().cumsum().to_numpy()[:-1]
    )
    overlaps = groups["n_test"].sum() / groups["n_train"].sum() if overlapping else np.zeros(len(table))
    for name in GAINS:
        gains = samples[name].to_numpy()
        table[[name, f"{name}_low", f"{name}_high"]] = [
            corrected_interval(gains[rows], overlap) for rows, overlap in zip(members, overlaps, strict=True)
        ]
    return table.reset_index()


def headline_gains(gains: pd.DataFrame) -> pd.DataFrame:
    """A row per noise and method: the mean over datasets, rates and classifiers."""
    return gains[(gains[["dataset", "rate", "classifier"]] == ALL).all(axis=1)]
