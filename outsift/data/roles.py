"""What each column of a table is for."""

import numpy as np
import pandas as pd

from outsift.config.table import ColumnOptions
from outsift.data.dataset import Column, Dataset
from outsift.errors import InputError


def as_given(frame: pd.DataFrame, target: str) -> Dataset:
    """Every column but the target is a feature, and every spelling of a label is a class."""
    if target not in frame:
        raise InputError(f"There is no column {target!r}.")
    labels, classes = pd.factorize(frame[target], sort=True)
    features = frame.drop(columns=target).reset_index(drop=True)
    for name in features:
        if features[name].dtype.kind not in "iufmM":
            features[name] = features[name].astype("category")
    columns = {name: Column("target" if name == target else "feature") for name in frame}
    return Dataset(features, target, labels.astype(np.int64), tuple(classes.tolist()), columns)


def infer_dataset(frame: pd.DataFrame, options: ColumnOptions, default_target: str = "") -> Dataset:
    """Give every column a role."""
    return as_given(frame, options.target or default_target)
