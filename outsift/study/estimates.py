"""A mean with its 95 % interval, and what may be said of it."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from outsift.evaluation.intervals import corrected_interval

TIE_DECIMALS = 12  # figures that are equal but for the order of a sum must tie


@dataclass(frozen=True)
class Estimate:
    """It holds shares, and prints as points: "+1.20 (+0.10 to +2.30)"."""

    mean: float
    low: float
    high: float
    decimals: int = 2

    @classmethod
    def over(cls, datasets: pd.Series, decimals: int = 2) -> Self:
        """From one figure per dataset."""
        return cls(*corrected_interval(datasets.to_numpy(), 0), decimals)

    @classmethod
    def in_row(cls, row: Any, name: str = "accuracy_gain") -> Self:
        """From a row of the gains table."""
        return cls(*(getattr(row, f"{name}{end}") for end in ("", "_low", "_high")))

    @property
    def varies(self) -> bool:
        """A few samples can agree by luck, and their interval of no width is then no certainty."""
        return round(self.high - self.low, TIE_DECIMALS) > 0

    @property
    def is_zero(self) -> bool:
        """Whether every sample is."""
        return not self.varies and round(self.mean, TIE_DECIMALS) == 0

    @property
    def sign(self) -> int:
        """1 or −1 if the interval lies clear of zero, else 0. It goes by the printed ends, which a reader checks."""
        _, low, high = self._points()
        return int(low > 0) - int(high < 0) if self.varies else 0

    def __str__(self) -> str:
        mean, low, high = (f"{each:+z.{self.decimals}f}" for each in self._points())
        return f"{mean} ({low} to {high})" if self.varies else f"{mean} (no spread)"

    def _points(self) -> list[float]:
        return [round(100 * share, self.decimals) for share in (self.mean, self.low, self.high)]


@dataclass(frozen=True)
class Paired:
    """Methods' scores on the same samples: datasets, or the folds of a single one, as in `gain_table`."""

    scores: pd.DataFrame  # (samples, methods)
    test_to_train: float  # 0 for datasets, which share no rows

    @classmethod
    def of(cls, folds: pd.DataFrame, metric: str) -> Self:
        """Each score is the mean over rates and classifiers. Folds without one are left out."""
        folds = folds.dropna(subset=metric)
        scores = folds.groupby(["dataset", "fold", "method"])[metric].mean().unstack()
        if folds["dataset"].nunique() == 1:
            return cls(scores, folds["n_test"].sum() / folds["n_train"].sum())
        return cls(scores.groupby("dataset").mean(), 0)

    def lead(self, method: str, rival: str) -> Estimate:
        leads = self.scores[method] - self.scores[rival]
        return Estimate(*corrected_interval(leads.to_numpy(), self.test_to_train))
