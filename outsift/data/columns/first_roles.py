"""The roles that a table's columns have on first reading, before any is tested as a leak."""

from dataclasses import dataclass

import pandas as pd

from outsift.config.table import ColumnOptions
from outsift.data.cells.conventions import Conventions
from outsift.data.columns.features import Feature, describe, read_features
from outsift.data.columns.identifiers import Identifier, are_codes, as_codes, identify
from outsift.data.columns.labels import Labels
from outsift.data.columns.task import TargetColumn, read_target
from outsift.data.names import listing
from outsift.data.prepared import Column, Role
from outsift.data.text.derived import Encoded
from outsift.data.text.embeddings import read_embeddings
from outsift.data.text.roles import is_dirty, read_text_columns
from outsift.errors import InputError
from outsift.naming import setting

_STATED: dict[str, Role] = {
    "target": "target",
    "id": "id",
    "group": "group",
    "time": "time",
    "ignore": "ignored",
    "predictions": "prediction",
}
_HEAD = 50  # rows, among which most columns have two values
_MEASURES = 20  # columns that tell whether the rows of one code are alike
_LEARNT_FROM = ("feature", "text", "embedding", "prediction")


@dataclass(frozen=True)
class FirstRoles:
    """A table's columns before any is found to give the target away."""

    target: TargetColumn
    columns: dict[str, Column]  # all but the target
    converted: dict[str, Feature]
    conventions: Conventions
    features: pd.DataFrame
    encoded: dict[str, Encoded]


def read_roles(frame: pd.DataFrame, name: str, chosen: dict[str, str], options: ColumnOptions) -> FirstRoles:
    """`name` is the target's."""
    columns = {
        own: Column(_STATED[option], f"given as {setting(option)}")
        for own, option in chosen.items()
        if option in _STATED
    }
    unstated = [own for own in frame if own != name and chosen.get(own, "use") == "use"]
    embedded, embeddings = read_embeddings(frame, given_as("embeddings", chosen), unstated)
    columns |= embeddings
    to_read = [own for own in frame if own != name and (own not in columns or columns[own].role == "time")]
    converted, conventions = read_features(frame, to_read, Conventions.stated(options))
    target = (
        read_target(frame[name], options.task, converted, conventions)
        if name
        else TargetColumn.absent(len(frame))
    )
    free = {own: feature for own, feature in converted.items() if own not in columns}
    free |= {own: as_codes(feature) for own, feature in free.items() if are_codes(feature, target.labels)}
    inferred, wordy = _infer_roles(free, chosen, target.labels)
    plain = {own: free[own].values for own in free if inferred[own].role == "feature"}
    features = pd.DataFrame(plain, index=frame.index, copy=False)
    wanted = [own for own in wordy if own in chosen and own not in plain]
    texts, text_columns = read_text_columns(frame, wordy, wanted, features, target)
    columns |= inferred | text_columns
    _check_features(columns)
    return FirstRoles(target, columns, converted | free, conventions, features, embedded | texts)


def given_as(option: str, chosen: dict[str, str]) -> tuple[str, ...]:
    return tuple(name for name in chosen if chosen[name] == option)


def _infer_roles(
    converted: dict[str, Feature], chosen: dict[str, str], labels: Labels | None
) -> tuple[dict[str, Column], list[str]]:
    """The roles that the columns have unless they are read as text, and those that might be worth reading so."""
    usable = {name: own.values for name, own in converted.items() if own.values is not None}
    measures = [name for name, values in usable.items() if values.dtype.kind in "iuf"][:_MEASURES]
    numeric = pd.DataFrame({name: usable[name] for name in measures}, copy=False)
    columns = {name: Column("ignored", "lists, records or bytes") for name in converted if name not in usable}
    found: dict[str, Identifier] = {}
    for name, values in usable.items():
        if name not in chosen and (lack := _lack(values)):
            columns[name] = Column("ignored", lack)
        elif (own := identify(name, converted[name], values, numeric, labels)) and (
            name not in chosen or own.is_words
        ):
            found[name] = own
        else:
            columns[name] = Column("feature", describe(converted[name], values))
    taken = set(chosen.values())
    wordy = [
        name
        for name, values in usable.items()
        if (found[name].is_words if name in found else columns[name].role == "feature" and is_dirty(values))
        and not converted[name].is_measure
    ]
    for name, identifier in sorted(found.items(), key=lambda item: item[1].rank, reverse=True):
        kind = "text" if name in chosen else identifier.kind
        role: Role = "ignored" if kind == "text" or kind in taken else kind
        columns[name] = Column(role, identifier.why)
        taken.add(kind)
    return columns, wordy


def _lack(values: pd.Series) -> str:
    """Why a column says nothing. One value beside gaps does say something."""
    head = values.to_numpy()[:_HEAD] if values.dtype.kind in "iuf" else values.array[:_HEAD]
    if len(pd.unique(head)) > 1 or len(values.unique()) > 1:
        return ""
    return "empty" if values.hasnans else "the same in every row"


def _check_features(columns: dict[str, Column]) -> None:
    if not any(own.role in _LEARNT_FROM for own in columns.values()):
        aside = [f"{name}: {own.why}" for name, own in columns.items() if own.role != "target"]
        raise InputError(
            f"No column is left to learn from, so all rows look equal ({listing(aside, 6)}). "
            f"Name a column with {setting('use')}, or export more of them."
        )
