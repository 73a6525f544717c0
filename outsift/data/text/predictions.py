"""The answers of the user's own model: which column stands for which class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from outsift.arrays import Array, Floats, Ints
from outsift.data.names import folded, listing
from outsift.data.text.cells import holds_lists, read_numbers, read_points, read_texts
from outsift.errors import InputError
from outsift.naming import setting
from outsift.targets import Target

_ROUNDING = 0.05  # by which a row's probabilities may pass 1
# The share of rows that another order of the columns must gain, to show that this one is wrong.
_MISMATCH = 0.2


@dataclass(frozen=True)
class PredictionColumns:
    """`classes` has the class of each column, of each place in one column's lists, or of each of `spellings`."""

    form: Literal["numbers", "probabilities", "labels"]
    columns: tuple[str, ...]
    classes: tuple[int, ...] = ()
    n_classes: int = 0
    spellings: tuple[str, ...] = ()

    @classmethod
    def match(
        cls, frame: pd.DataFrame, columns: tuple[str, ...], target: str, kind: Target, labels: Array
    ) -> "PredictionColumns":
        """Columns go by the class that their name ends with. Unnamed ones are in scikit-learn's sorted order."""
        if kind.task == "none":
            raise InputError(f"{setting('predictions')} are of a target: give {setting('target')} too.")
        if kind.task == "numbers":
            return cls("numbers", columns)
        # A model has a column for each spelling, also for those that count as one class here.
        written = pd.Series(labels[labels >= 0], frame[target][labels >= 0].to_numpy())
        written = written[~written.index.duplicated()]
        names, n_classes, first = list(map(_plain, written.index)), len(kind.names), frame[columns[0]]
        if len(columns) == 1 and not holds_lists(first) and _spelt(first).dropna().isin(names).mean() > 0.9:
            return cls("labels", columns, tuple(written.tolist()), n_classes, tuple(names))
        values = _probabilities(frame, columns)
        places = [_place_of(name, names) for name in columns]
        if -1 not in places and len(set(places)) == values.shape[1]:
            classes = written.to_numpy()[places]
        elif values.shape[1] == 1 and n_classes == 2:
            classes = np.array([_likelier_class(values[:, 0], labels)])
        else:
            classes = _in_sorted_order(written, columns, values, labels)
        if len(lacking := set(range(n_classes)) - set(classes)) > 1:
            raise InputError(
                f"{setting('predictions')} has no column for {listing([kind.names[c] for c in sorted(lacking)])}. "
                "Give one for each class."
            )
        return cls("probabilities", columns, tuple(classes.tolist()), n_classes)

    @property
    def names(self) -> tuple[str, ...]:
        """For each column of what `read` gives, the name of one that it comes from."""
        return self.columns if self.form == "numbers" else self.columns[:1] * self.n_classes

    def read(self, frame: pd.DataFrame) -> Floats:
        """(n, classes) probabilities, or (n, columns) numbers. A row without an answer is NaN."""
        if self.form == "numbers":
            return np.column_stack([read_points(frame, [name]) for name in self.columns])
        indicators = np.eye(self.n_classes)[list(self.classes)]
        if self.form == "labels":
            places = [
                self.spellings.index(own) if own in self.spellings else -1
                for own in _spelt(frame[self.columns[0]])
            ]
            return np.asarray(np.vstack([indicators, np.full(self.n_classes, np.nan)])[places])
        shares = _probabilities(frame, self.columns, len(self.classes)) @ indicators
        rest = np.maximum(1 - shares.sum(axis=1, keepdims=True), 0)
        return np.asarray(shares + rest * ~indicators.any(axis=0))

    def meaning(self, column: str, classes: Sequence[Any]) -> str:
        """How a column was taken, in a few words."""
        if self.form != "probabilities":
            return f"predicted {self.form}"
        own = self.classes if len(self.columns) == 1 else [self.classes[self.columns.index(column)]]
        return f"the probability of {listing([classes[c] for c in own], 4)}"


def _plain(label: object) -> str:
    return folded(label).removesuffix(".0")


def _spelt(column: pd.Series) -> pd.Series:
    text = read_texts(column)
    return pd.Series([own and _plain(own) for own in text.written.to_pylist()]).take(text.codes)


def _place_of(column: str, names: Sequence[str]) -> int:
    """Of the longest of `names` that the column's name ends or else starts with, as whole words; or −1."""
    own = _spaced(column)
    for fits in (own.endswith, own.startswith):
        if found := [place for place, name in enumerate(names) if fits(_spaced(name))]:
            return max(found, key=lambda place: (names[place] == _plain(column), len(names[place])))
    return -1


def _spaced(name: str) -> str:
    return f" {' '.join(_plain(name).translate(dict.fromkeys(b'_()[]=:.', ' ')).split())} "


def _probabilities(frame: pd.DataFrame, columns: Sequence[str], width: int | None = None) -> Floats:
    lists = len(columns) == 1 and (holds_lists(frame[columns[0]]) or (width or 1) > 1)
    values = (
        read_points(frame, columns, width)
        if lists
        else np.column_stack([read_numbers(frame[own]) for own in columns])
    )
    if len(bad := np.flatnonzero((values < 0).any(axis=1) | (values.sum(axis=1) > 1 + _ROUNDING))):
        raise InputError(
            f"{setting('predictions')} must be probabilities that sum to 1, but data row {bad[0] + 1} has "
            f"{listing(values[bad[0]].round(3).tolist(), 6)}. Give what predict_proba returns."
        )
    return values


def _likelier_class(values: Floats, labels: Ints) -> int:
    """Of two classes, the one whose rows have the higher values."""
    return int(pd.Series(values).groupby(labels).mean().reindex([0, 1]).fillna(0).argmax())


def _in_sorted_order(written: pd.Series, columns: Sequence[str], values: Floats, labels: Ints) -> Ints:
    """A file does not say whether 10 was a number or a text, so of the two orders the one that fits is taken."""
    from scipy.optimize import linear_sum_assignment

    remedy = "Name each column for its class, as in p_spam."
    if values.shape[1] != len(written):
        raise InputError(
            f"{setting('predictions')} ({listing(columns, 4)}) give {values.shape[1]:,} probabilities a row, but "
            f"the labels are {listing(list(written.index), 6)}. Give one for each class. {remedy}"
        )
    texts = written.index.astype("str")
    keys = texts, pd.to_numeric(texts, errors="coerce")
    orders = [written.to_numpy()[np.argsort(key, kind="stable")] for key in keys if not key.hasnans]
    known = (labels >= 0) & ~np.isnan(values).any(axis=1)
    hits = np.zeros((values.shape[1], labels.max() + 1))
    np.add.at(hits, (values[known].argmax(axis=1), labels[known]), 1)
    totals = [hits[np.arange(len(hits)), order].sum() for order in orders]
    gain = hits[linear_sum_assignment(hits, maximize=True)].sum() - max(totals)
    if gain > _MISMATCH * known.sum():
        raise InputError(
            f"{setting('predictions')} ({listing(columns, 4)}) are not in the sorted order of the classes. {remedy}"
        )
    return np.asarray(orders[int(np.argmax(totals))])
