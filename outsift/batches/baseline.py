"""What a run leaves for judging new rows: a bounded sample of its rows, and the settings by which to read them."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import TypeAdapter

from outsift.arrays import Ints
from outsift.config.clean import Labels, TableOptions
from outsift.config.table import SEVERAL, ColumnOptions
from outsift.data.columns.roles import infer_dataset
from outsift.data.names import folded
from outsift.data.prepared import PreparedTable
from outsift.data.sources.frames import storable, table_from_frame
from outsift.data.sources.table import Table
from outsift.errors import InputError
from outsift.naming import setting

FORMAT_VERSION = 1
FACTS, ROWS = "reference.json", "reference.parquet"
MARKS = ("removed", "wrong", "confirmed")  # by the run; its label, as it came; by a reviewer

IN_MEMORY = "table"  # the name of a table that has none
_MAX_ROWS, _MAX_CELLS = 100_000, 5_000_000
_WHOLE_STRATUM = 200  # rows: a sample takes at least so many of each class
_STATED_AS = {"feature": "use", "text": "use", "embedding": "embeddings", "prediction": "predictions"}


@dataclass(frozen=True)
class _Facts:
    format_version: int
    name: str
    settings: dict[str, Any]
    labels: Labels
    n_earlier: int
    marks: dict[str, list[int]]  # the rows that have each of MARKS
    tables: list[tuple[str, list[int]]]  # in order, each table that rows came from, with their numbers there


@dataclass(frozen=True)
class Baseline:
    """The removed rows are among its rows, to show what usually comes in. No model learns from them."""

    name: str
    frame: pd.DataFrame  # as read and in order, with a reviewer's changes
    marks: pd.DataFrame  # for each row: MARKS, and the `table` that it came from with its `number` there
    settings: dict[str, Any]  # of `TableOptions`, which leave nothing to infer
    labels: Labels
    n_earlier: int = 0  # the leading rows that the run was itself judged against
    notes: tuple[str, ...] = ()
    path: str = ""  # of the results or the table that it came from

    @property
    def options(self) -> TableOptions:
        return TableOptions.checked(**self.settings)

    @cached_property
    def table(self) -> Table:
        return table_from_frame(self.frame, self.name)

    @cached_property
    def dataset(self) -> PreparedTable:
        return infer_dataset(self.table.frame, self.options)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.table.digest.encode() + self._facts()).hexdigest()

    def row_name(self, row: int) -> str:
        """As a reason names it, so that a person finds it in the table that it came from."""
        (table, number), ids = self._origins[row], self.dataset.ids
        own = f"row {number}" if ids is None or pd.isna(ids[row]) else f"id {ids[row]}"
        return f"{own} of {'the reference' if table == IN_MEMORY else table}"

    @cached_property
    def _origins(self) -> list[tuple[str, int]]:
        return list(zip(self.marks["table"].tolist(), self.marks["number"].tolist(), strict=True))

    def without(self, columns: Collection[str]) -> "Baseline":
        """The same rows, with nothing learnt from these columns."""
        kept = {key: [name for name in self.settings[key] if name not in columns] for key in SEVERAL}
        return replace(self, settings=self.settings | kept | {"ignore": [*kept["ignore"], *columns]})

    def agreeing(self, config: ColumnOptions) -> "Baseline":
        """The roles are the reference's, so a setting that says otherwise is refused. `ignore` can add to them."""
        theirs = {(option, folded(name)) for option, name in self.options.named()}
        names = {folded(name): name for name in self.frame}
        for option, name in config.named():
            if (option, folded(name)) not in theirs and option != "ignore":
                raise InputError(
                    f"{name!r} is given as {setting(option)}, but new rows take their roles from the reference, "
                    f"{self.name}, where it has another or none. Leave that out."
                )
        for key in ("task", "no_target"):
            if getattr(config, key) not in (
                ColumnOptions.model_fields[key].default,
                getattr(self.options, key),
            ):
                raise InputError(
                    f"{setting(key)} is not as it was for the reference, {self.name}. Leave it out."
                )
        ignored = [names[name] for name in map(folded, config.ignore) if names.get(name) in self.options.use]
        return self.without(ignored) if ignored else self

    def spelt_as(self, names: Sequence[str]) -> "Baseline":
        """With its columns named as in `names`, where they differ in case or spaces only."""
        theirs = {folded(name): name for name in names if name not in self.frame}
        new = {
            name: theirs.pop(folded(name))
            for name in self.frame
            if name not in names and folded(name) in theirs
        }

        def renamed(value: Any) -> Any:
            return (
                [new.get(name, name) for name in value] if isinstance(value, list) else new.get(value, value)
            )

        roles = {option: renamed(self.settings[option]) for option, _ in self.options.named()}
        return (
            replace(self, frame=self.frame.rename(columns=new), settings=self.settings | roles)
            if new
            else self
        )

    def take(self, rows: Ints) -> "Baseline":
        frame, marks = (own.iloc[rows].reset_index(drop=True) for own in (self.frame, self.marks))
        return replace(self, frame=frame, marks=marks, n_earlier=0)

    def bounded(self) -> "Baseline":
        """A baseline that has grown by a batch is cut back when it is next used."""
        if len(self.frame) <= room_for(self.frame):
            return self
        return self.take(sample_rows(self.dataset, room_for(self.frame)))

    def save(self, folder: Path) -> None:
        save_rows(self.frame, folder / ROWS)
        (folder / FACTS).write_bytes(self._facts())

    @classmethod
    def load(cls, folder: Path) -> "Baseline":
        try:
            facts = TypeAdapter(_Facts).validate_json((folder / FACTS).read_bytes())
            if facts.format_version != FORMAT_VERSION:
                raise ValueError(f"its format_version is {facts.format_version}, from a later outsift")
            frame = pd.read_parquet(folder / ROWS)
            marks = pd.concat(
                (pd.DataFrame({"table": name, "number": numbers}) for name, numbers in facts.tables),
                ignore_index=True,
            ).assign(**{name: np.isin(np.arange(len(frame)), facts.marks[name]) for name in MARKS})
        except (OSError, ValueError, KeyError, pa.ArrowException) as error:
            why = str(error).partition("\n")[0]
            raise InputError(
                f"The reference in {folder} cannot be read ({why}). Give its cleaned table, or clean it again."
            ) from None
        return cls(facts.name, frame, marks, facts.settings, facts.labels, facts.n_earlier)

    def _facts(self) -> bytes:
        marks = {name: np.flatnonzero(self.marks[name]).tolist() for name in MARKS}
        runs = self.marks.groupby((self.marks["table"] != self.marks["table"].shift()).cumsum())
        tables = [(own["table"].iloc[0], own["number"].tolist()) for _, own in runs]
        facts = _Facts(FORMAT_VERSION, self.name, self.settings, self.labels, self.n_earlier, marks, tables)
        return TypeAdapter(_Facts).dump_json(facts)


def save_rows(frame: pd.DataFrame, path: Path, index: bool = False) -> None:
    """As Parquet, with the conventions by which they were read. A column of a type that it lacks becomes text."""
    stored = pd.DataFrame({name: storable(column) for name, column in frame.items()}, copy=False)
    stored.attrs = frame.attrs
    # Looking for repeats among fractions would take most of the time.
    repeating = [name for name, dtype in stored.dtypes.items() if dtype.kind != "f"]
    stored.to_parquet(path, index=index, use_dictionary=repeating)


def stated_roles(dataset: PreparedTable) -> dict[str, Any]:
    """The settings under which any of the table's rows get the roles and conventions that the table got."""
    roles, conventions = dataset.spec.roles, dataset.spec.conventions
    single = {role: name for name, role in roles.items() if role in ("target", "id", "group", "time")}
    return single | {
        **({"task": dataset.kind.task} if dataset.target else {"no_target": True}),
        **{
            key: [
                name
                for name, role in roles.items()
                if role not in single and _STATED_AS.get(role, "ignore") == key
            ]
            for key in SEVERAL
        },
        "decimal": conventions.decimal or "auto",
        "date_order": conventions.date_order or "auto",
    }


def room_for(frame: pd.DataFrame) -> int:
    """The most rows of this width that a baseline holds."""
    return min(_MAX_ROWS, _MAX_CELLS // frame.shape[1])


def sample_rows(dataset: PreparedTable, size: int) -> Ints:
    """At most `size` of the labelled rows, ascending. Groups stay whole where they fit, and so do rare classes."""
    rows = dataset.labelled
    if len(rows) <= size:
        return rows
    rng = np.random.default_rng(0)
    units = rows if dataset.groups is None else dataset.groups[rows]
    lots = rng.random(units.max() + 1)[units] + rng.random(len(rows)) * 1e-9
    order = np.argsort(lots)
    strata = pd.Series(dataset.kind.strata(dataset.labels[rows])[order])
    lots[order[strata.groupby(strata).cumcount() < _WHOLE_STRATUM]] -= 1  # which puts them before all others
    return np.sort(rows[np.argpartition(lots, size)[:size]])
