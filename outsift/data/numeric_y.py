"""What an estimator does with a `y` of numbers."""

from typing import Any, cast, get_args

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from outsift.arrays import Floats
from outsift.errors import InputError
from outsift.targets import Task


def checked_numbers(y: Any, n_rows: int, blanks: bool = False) -> Floats:
    """(n,) float64. Only with `blanks` may one be NaN."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    try:
        values = pd.Series(column_or_1d(y, warn=True)).to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"y must be one column of numbers: {error}") from None
    if len(values) != n_rows:
        raise InputError(f"X and y have inconsistent numbers of samples: {n_rows} and {len(values)}.")
    if np.isinf(values).any() or (np.isnan(values).any() and not blanks):
        raise InputError("y has blank (NaN) or infinite values. Leave those rows out, or call find_outliers.")
    return np.asarray(values)


def task_of(y: Any, task: str) -> Task:
    """What an estimator's `task` makes of `y`. For "auto", whole numbers are classes, as in scikit-learn."""
    if task not in (choices := ("auto", *get_args(Task))):
        raise InputError(f"task is {task!r}. Choose one of {', '.join(choices)}.")
    if task != "auto":
        return cast(Task, task)
    if y is None:
        return "none"
    values = np.asarray(y)
    return "numbers" if values.dtype.kind == "f" and (np.floor(values) < values).any() else "classes"
