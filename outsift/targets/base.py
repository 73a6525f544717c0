"""What folds, removal, the verdict and the report need to know about a target."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from outsift.arrays import Array, Bools, Floats, Ints

Task = Literal["classes", "numbers", "none"]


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
    """A row's value is whatever stands for its target: the index of a class, the number itself, or else 0."""

    task: ClassVar[Task]
    noun: ClassVar[str]
    blank: ClassVar[Any]  # the value of a row that has none
    metrics: ClassVar[Mapping[str, Metric]]  # the first is the default

    @property
    def names(self) -> tuple[Any, ...]:
        """The classes, if it has any."""

    def known(self, values: Array) -> Bools:
        """Which values are not `blank`."""

    def strata(self, values: Array) -> Ints:
        """A number from 0 for each row. Folds and samples keep each stratum's share, and caps apply to each."""

    def caps(self, values: Array, rate: float | None) -> Ints:
        """The most rows that each stratum may lose: when a share `rate` of all rows goes, or else on evidence."""

    def caps_in_words(self, rate: float | None) -> str: ...

    def shown(self, values: Array) -> Array:
        """The values as the user wrote them."""

    def column(self, values: Array) -> Any:
        """The same as a pandas array, with a gap for each blank."""

    def text(self, value: Any) -> str:
        """One value for a person to read; "" for a blank."""

    def predictions(self, model: Any, X: Any, as_shown: bool) -> Predictions:
        """Ask a fitted scikit-learn model, which has learnt the values or, if `as_shown`, the user's form of them."""
