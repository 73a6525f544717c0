"""A table without a target."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from outsift.arrays import Array, Bools, Ints
from outsift.errors import OutsiftError
from outsift.targets.base import Metric, Predictions, Task


@dataclass(frozen=True)
class NoTarget:
    """Every row has the value 0, so all rows are one stratum."""

    task: ClassVar[Task] = "none"
    noun: ClassVar[str] = "row"
    blank: ClassVar[Any] = -1
    metrics: ClassVar[Mapping[str, Metric]] = {}

    @property
    def names(self) -> tuple[Any, ...]:
        return ()

    def known(self, values: Ints) -> Bools:
        return values >= 0

    def strata(self, values: Ints) -> Ints:
        return values

    def caps(self, values: Ints, rate: float | None) -> Ints:
        return np.array([len(values) // 2])

    def caps_in_words(self, rate: float | None) -> str:
        return "at most half of the rows go"

    def shown(self, values: Ints) -> Array:
        return np.full(len(values), None)

    def column(self, values: Ints) -> Any:
        return pd.array(self.shown(values), dtype="str")

    def text(self, value: Any) -> str:
        return ""

    def predictions(self, model: Any, X: Any, as_shown: bool) -> Predictions:
        raise OutsiftError("A table without a target has nothing to predict.")
