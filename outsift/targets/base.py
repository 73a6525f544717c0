"""What folds, removal, the verdict and the report need to know about a target."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from outsift.arrays import Array, Floats, Ints


class Predictions(NamedTuple):
    """A model's answers for n rows."""

    values: Array  # (n,)
    scores: Floats  # (n, classes): higher is likelier


def _equal_weights(truth: Array) -> Floats:
    return np.full(len(truth), 1 / len(truth))


@dataclass(frozen=True)
class Metric:
    """A weighted mean of one value per row, so that a gain has a variance between rows. Higher is better."""

    words: str
    per_row: Callable[[Array, Predictions], Floats]
    weights: Callable[[Array], Floats] = _equal_weights
    guard: str = ""  # another metric, which must not fall where this one decides the verdict


class Target(Protocol):
    """A row's value is whatever stands for its target: for classes, an index."""

    noun: ClassVar[str]
    metrics: ClassVar[Mapping[str, Metric]]

    def strata(self, values: Array) -> Ints:
        """A number from 0 for each row. Folds and samples keep each stratum's share, and caps apply to each."""

    def caps(self, values: Array, rate: float | None) -> Ints:
        """The most rows that each stratum may lose: when a share `rate` of all rows goes, or else on evidence."""

    def caps_in_words(self, rate: float | None) -> str: ...

    def shown(self, values: Array) -> Array:
        """The values as the user wrote them."""

    def predictions(self, model: Any, X: Any, as_shown: bool) -> Predictions:
        """Ask a fitted scikit-learn model, which has learnt the values or, if `as_shown`, the user's form of them."""
