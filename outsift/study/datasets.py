"""Reading one dataset of a study, with its columns and labels as given."""

import hashlib
import itertools
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pandas as pd

from outsift.config.table import ColumnOptions
from outsift.data.cells.conventions import Conventions
from outsift.data.columns.features import Feature
from outsift.data.columns.roles import as_given
from outsift.data.columns.task import read_target
from outsift.data.encoding import FeatureMatrix, Schema
from outsift.data.labelled_rows import LabelledRows
from outsift.data.sources import load_table
from outsift.errors import InputError
from outsift.naming import naming_settings, setting
from outsift.study.entries import Entry
from outsift.targets import Classes

ALL = "all"  # in a table, the mean over the datasets, the rates or the classifiers
AVERAGE = "average"

_LACKING = "<a setting that a study lacks>"
_SAVE_PLAINLY = (
    "A study has no settings for reading, so save the table as Parquet, or as a plain CSV in UTF-8: "
    "the header first, dates as 2024-01-31 and numbers as 1234.5."
)


@dataclass(frozen=True)
class About:
    """A dataset in aggregates."""

    name: str
    source: str
    target: str
    n_rows: int  # those with a label
    n_features: int
    n_classes: int
    digest: str  # of the coded rows and labels, which is all that a result can depend on


@dataclass(frozen=True)
class Failure:
    """A dataset that has no part in the results. `message` can quote cells."""

    dataset: str
    error: str
    message: str

    @classmethod
    def of(cls, dataset: str, error: BaseException) -> "Failure":
        return cls(dataset, type(error).__name__, str(error))

    @property
    def is_bad_input(self) -> bool:
        return self.error == InputError.__name__


def load_dataset(entry: Entry, n_folds: int, taken: Container[str]) -> tuple[About, LabelledRows]:
    """Read the entry, and give it a name that is not `taken`."""
    with _with_own_remedies():
        table = load_table(entry.source, columns=ColumnOptions.checked(target=entry.target))
        dataset = as_given(table.frame, entry.target or table.default_target or table.frame.columns[-1])
        _refuse_numbers(table.frame[dataset.target], dataset.features)
    data = _without_text(LabelledRows.of(dataset))
    if len(data) < 2 * n_folds:
        raise InputError(
            f"It has {len(data)} labelled rows, but {n_folds} folds need {2 * n_folds}. Lower `folds`."
        )
    digest = hashlib.sha256(repr(data.X.schema.n_levels.tolist()).encode())
    digest.update(data.X.values.data)
    digest.update(data.labels.tobytes())
    name = free_name(entry.name or table.name, taken)
    sizes = len(data), data.X.shape[1], len(dataset.classes)
    return About(name, entry.source, dataset.target, *sizes, digest.hexdigest()), data


@contextmanager
def _with_own_remedies() -> Iterator[None]:
    """The readers' remedies name settings of `clean`. Of those, a study has only a way to name the target."""
    try:
        with naming_settings(lambda key, _: "SOURCE::COLUMN" if key == "target" else _LACKING):
            yield
    except InputError as error:
        before, lacking, _ = str(error).partition(_LACKING)
        if not lacking:
            raise
        raise InputError(f"{before.rpartition('. ')[0]}. {_SAVE_PLAINLY}") from None


def _refuse_numbers(target: pd.Series, features: pd.DataFrame) -> None:
    """Refuse what `clean` takes as numbers. Ages or prices would otherwise pass as so many classes."""
    others = {name: Feature(column) for name, column in features.items()}
    if read_target(target, "auto", others, Conventions()).kind.task == "numbers":
        raise InputError(
            f"The target {target.name!r} looks continuous, with {target.nunique():,} different numbers, but a "
            f"study needs classes. Name another column with {setting('target')}, or if these are classes, write "
            "them as words. To check numbers, use `outsift clean`."
        )


def _without_text(data: LabelledRows) -> LabelledRows:
    """Numbers for names and levels, so that no text of the table reaches a worker, or a fold's error message."""
    levels = tuple(tuple(range(size)) if size else None for size in data.X.schema.n_levels)
    X = FeatureMatrix(data.X.values, Schema(Schema.numeric(len(levels)).names, levels))
    return replace(data, X=X, target=Classes(tuple(range(data.labels.max() + 1))))


def free_name(name: str, taken: Container[str]) -> str:
    """The name itself, or else with a number, as in "train (2)"."""
    names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
    return next(each for each in names if each not in taken and each not in (ALL, AVERAGE))
