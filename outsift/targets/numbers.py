"""A target that is a number."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.targets.base import Metric, Predictions, Task
from outsift.targets.number_metrics import NUMBER_METRICS

_BANDS = 10
_MIN_BAND = 20  # rows


@dataclass(frozen=True)
class Numbers:
    """A row's value is its number, as a float."""

    task: ClassVar[Task] = "numbers"
    noun: ClassVar[str] = "value"
    blank: ClassVar[Any] = np.nan
    metrics: ClassVar[Mapping[str, Metric]] = NUMBER_METRICS

    @property
    def names(self) -> tuple[Any, ...]:
        return ()

    def known(self, values: Floats) -> Bools:
        return np.asarray(~np.isnan(values))

    def strata(self, values: Floats) -> Ints:
        """Bands of about equal size, from the smallest values up. Equal values share a band."""
        n_bands = int(np.clip(len(values) // _MIN_BAND, 1, _BANDS))
        edges = np.quantile(values, np.arange(1, n_bands) / n_bands)
        return np.unique(np.searchsorted(edges, values), return_inverse=True)[1]

    def caps(self, values: Floats, rate: float | None) -> Ints:
        """Slips of scale gather in the outer bands, so a band may lose nearly all of its rows."""
        return np.bincount(self.strata(values)) - 1

    def caps_in_words(self, rate: float | None) -> str:
        return "no tenth of the range loses all its rows"

    def shown(self, values: Floats) -> Array:
        return values

    def column(self, values: Floats) -> Any:
        return pd.array(values, dtype="float64")

    def text(self, value: Any) -> str:
        return "" if np.isnan(value) else f"{value:.12g}"

    def predictions(self, model: Any, X: Any, as_shown: bool) -> Predictions:
        values = np.ravel(model.predict(X)).astype(float)
        return Predictions(values, values[:, None])
