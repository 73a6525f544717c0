"""A value of the target as text: what a person means by it, and how the decisions file holds it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Floats
from outsift.data.sources.formats.new_cells import model_rows
from outsift.review.fingerprints import cell_prints
from outsift.targets import Target

_MAX_DECIMALS = 5
_DIGITS = 5  # where the values have more decimals than that
_NEARLY_ALL = 0.95
_STORED_ERROR = 1e-7  # of a number that was once kept in 32 bits


def class_named(text: str, classes: Sequence[Any]) -> int:
    """The class that a person means by `text`, or −1. Case, spaces and a number's form count only to tell two apart."""
    names = [str(name) for name in classes]
    for form in (str, str.strip, lambda name: name.strip().casefold()):
        if len(fitting := [i for i, name in enumerate(names) if form(name) == form(text)]) == 1:
            return fitting[0]
    prints = cell_prints(pd.Series([*names, text]))
    alike = np.flatnonzero(prints[:-1] == prints[-1])
    return int(alike[0]) if len(alike) == 1 else -1


def stored_label(value: Any, kind: Target) -> str:
    """A class by its name, and a number with all its digits and a decimal point, whatever the table's convention."""
    if kind.task == "numbers" and not math.isnan(value):
        return repr(float(value)).removesuffix(".0")
    return kind.text(value)


def label_from(stored: str, kind: Target) -> Any:
    """The reverse of `stored_label`. None if the target has no such value."""
    if kind.task != "numbers":
        return code if (code := class_named(stored, kind.names)) >= 0 else None
    try:
        return number if math.isfinite(number := float(stored)) else None
    except ValueError:
        return None


def rounded_like(numbers: Floats, labels: Floats) -> Floats:
    """With as many decimals as nearly all of the target's values have."""
    known = labels[~np.isnan(labels)]
    sample = known[model_rows(len(known))]
    for decimals in range(_MAX_DECIMALS):
        if np.mean(np.isclose(sample.round(decimals), sample, rtol=_STORED_ERROR, atol=0)) >= _NEARLY_ALL:
            return np.asarray(numbers.round(decimals) + 0.0)
    return np.array([float(f"{number:.{_DIGITS}g}") for number in numbers.ravel()]).reshape(numbers.shape)
