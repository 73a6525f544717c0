"""What each column of a table is for."""

from dataclasses import replace

import numpy as np
import pandas as pd

from outsift.arrays import Floats, Ints
from outsift.config.table import ColumnOptions
from outsift.data.cells.conventions import Conventions
from outsift.data.cells.values import without_arrow
from outsift.data.columns.features import Feature, declared_type, read_features
from outsift.data.columns.first_roles import FirstRoles, given_as, read_roles
from outsift.data.columns.guards import Guarded, guard
from outsift.data.columns.identifiers import is_row_number
from outsift.data.columns.labels import check_classes, read_labels
from outsift.data.columns.spec import ColumnSpec
from outsift.data.encoding import FeatureMatrix
from outsift.data.limits import check_shape
from outsift.data.names import likely_targets, listing, resolve, unique_names
from outsift.data.prepared import Column, PreparedTable
from outsift.data.text.attached import Attached
from outsift.data.text.derived import Derived
from outsift.data.text.predictions import PredictionColumns
from outsift.errors import InputError
from outsift.naming import setting
from outsift.targets import Classes

_GUARDING = 16  # components


def as_given(frame: pd.DataFrame, target: str) -> PreparedTable:
    """Every column but the target is a feature, and every spelling of a label is a class."""
    frame = _plain(frame)
    target = _find_target(frame, resolve(ColumnOptions(target=str(target)), list(frame)), "")
    labels = read_labels(frame[target], target)
    check_classes(labels, target)
    features = frame.drop(columns=target)
    for name, dtype in features.dtypes.items():
        if dtype.kind not in "iufmM":
            features[name] = features[name].astype("category")
    columns = {name: Column("target" if name == target else "feature") for name in frame}
    types = {name: declared_type(column, Conventions()) for name, column in features.items()}
    spec = ColumnSpec({name: own.role for name, own in columns.items()}, types, Conventions())
    return PreparedTable(features, target, labels.codes, Classes(labels.classes), columns, spec)


def infer_dataset(
    frame: pd.DataFrame, options: ColumnOptions, default_target: str = "", attached: Attached | None = None
) -> PreparedTable:
    """Give every column a role, unless the options do. Rows keep their positions, whatever the index.

    Options that are also `ReadOptions` can state the decimal mark and the date order.
    """
    frame, added = (attached or Attached()).join(_plain(frame))
    chosen = resolve(options, list(frame)) | added
    for name, option in chosen.items():
        if option == "time" and frame[name].dtype == "category":  # whose levels would not be read
            frame[name] = frame[name].astype("str")
    name = "" if options.no_target else _find_target(frame, chosen, default_target)
    _check_rows_differ(frame, name)
    read = read_roles(frame, name, chosen, options)
    holder = {column.role: own for own, column in read.columns.items()}
    groups = pd.Series(_groups(frame[holder["group"]]), name=holder["group"]) if "group" in holder else None
    guarded = _guarded(read, groups, chosen, bool(name) and frame[name].dtype == "category")
    columns, spec = _settled(frame, read, guarded, given_as("predictions", chosen))
    dataset = PreparedTable(
        read.features.drop(columns=list(guarded.leaks)) if guarded.leaks else read.features,
        name,
        guarded.target.values,
        guarded.target.kind,
        {own: column for own, column in columns.items() if own not in added},
        spec,
        groups=None if groups is None else groups.to_numpy(),
        times=_times(frame[holder["time"]], read.converted[holder["time"]]) if "time" in holder else None,
        leaks=guarded.implied,
        notes=guarded.target.notes,
        derived=Derived(
            {own: read.encoded[own] for own in spec.encoders},
            spec.predictions.read(frame) if spec.predictions else None,
        ),
    )
    if "id" not in holder:
        return dataset
    return with_ids(dataset, frame[holder["id"]], read.converted.get(holder["id"]))


def _guarded(read: FirstRoles, groups: pd.Series | None, chosen: dict[str, str], declared: bool) -> Guarded:
    """Components count among the other columns that a suspected leak is compared with, but are no leaks themselves."""
    parts = [own.components[:, :_GUARDING] for name, own in read.encoded.items() if name not in read.features]
    if not parts and not read.features.shape[1]:
        parts = [np.zeros((len(read.features), 1))]
    if not parts:
        return guard(read.target, read.features, groups, chosen, declared)
    components = pd.DataFrame(np.hstack(parts)).add_prefix("\0")
    features = pd.concat([read.features, components], axis=1)
    return guard(read.target, features, groups, {*chosen, *components}, declared)


def _settled(
    frame: pd.DataFrame, read: FirstRoles, guarded: Guarded, predicted: tuple[str, ...]
) -> tuple[dict[str, Column], ColumnSpec]:
    """Every column's last role, and how to encode those that are still learnt from."""
    target, leaks = guarded.target, guarded.leaks
    columns = read.columns | {own: Column("leak", why) for own, why in leaks.items()}
    predictions = None
    if predicted:
        predictions = PredictionColumns.match(frame, predicted, target.name, target.kind, target.values)
        columns |= {
            own: Column("prediction", predictions.meaning(own, target.kind.names)) for own in predicted
        }
    columns = {
        own: Column("target", read.target.why) if own == target.name else columns[own] for own in frame
    }
    types = {
        own: feature.type
        for own, feature in read.converted.items()
        if (own in read.features and own not in leaks) or columns[own].role == "time"
    }
    encoders = {own: column.encoder for own, column in read.encoded.items() if own not in leaks}
    roles = {own: column.role for own, column in columns.items()}
    return columns, ColumnSpec(roles, types, read.conventions, encoders, predictions)


def _plain(frame: pd.DataFrame) -> pd.DataFrame:
    check_shape(*frame.shape)
    if not len(frame):
        raise InputError("The table has no rows. Export it again with its rows.")
    return without_arrow(frame.set_axis(unique_names(frame.columns), axis=1).reset_index(drop=True))


def _find_target(frame: pd.DataFrame, chosen: dict[str, str], default: str) -> str:
    named = [name for name, option in chosen.items() if option == "target"]
    if named:
        return named[0]
    if default in chosen:
        raise InputError(
            f"{default!r} is the source's target, but is given as {setting(chosen[default])}. "
            f"Give {setting('target')}."
        )
    if default in frame:
        return default
    likely = likely_targets({name: own.astype("str").nunique() for name, own in frame.head(2000).items()})
    numbers = [name for name in frame.columns[-1:] if name not in likely and frame[name].dtype.kind == "f"]
    likely = likely[:4] + numbers if numbers else likely
    hint = f"Likely columns: {listing(likely, 5)}" if likely else f"The columns are {listing(list(frame))}"
    raise InputError(
        f"The table does not say which column holds the labels: give {setting('target')}. {hint}. "
        f"If there is none, give {setting('no_target')}."
    )


def _check_rows_differ(frame: pd.DataFrame, target: str) -> None:
    others = (column for name, column in frame.items() if name != target)
    if list(frame) == [target]:
        raise InputError(f"The table has no column but the target {target!r}. Export its features too.")
    if len(frame) > 1 and all(
        all(part.astype("str").nunique(dropna=False) <= 1 for part in (own[:50], own)) for own in others
    ):
        raise InputError(
            f"All {len(frame):,} rows are equal: every feature is constant, so no row can stand out. "
            "Check the export."
        )


def _groups(column: pd.Series) -> Ints:
    """A row without a group is a group of its own."""
    text = column.astype("str").str.strip()
    codes: Ints = pd.factorize(text.where(text != ""))[0].astype(np.int64)
    codes[codes < 0] = codes.max() + 1 + np.arange(np.count_nonzero(codes < 0))
    if codes.max() == 0:
        raise InputError(
            f"The group column {column.name!r} has one value only. Choose another {setting('group')}."
        )
    return codes


def _times(column: pd.Series, feature: Feature) -> Floats:
    """A row without a time counts as the earliest, so that it is never judged as a later one."""
    values = feature.values
    if values is None or values.dtype.kind not in "iufmM" or values.nunique() < 2:
        raise InputError(
            f"The time column {column.name!r} must hold dates or numbers that differ, but has "
            f"{listing(column.dropna().head(3).astype('str').tolist()) or 'none'}. Choose another {setting('time')}."
        )
    times = FeatureMatrix.of(values.to_frame()).values[:, 0]
    return np.where(np.isnan(times), np.nanmin(times), times)


def with_ids(dataset: PreparedTable, column: pd.Series, feature: Feature | None) -> PreparedTable:
    """`feature` is the id column as it was read, if it was."""
    if feature is None:
        # A stated id keeps its text, so the conventions matter only for telling a row number.
        any_conventions = Conventions("point", "day-first")
        (feature,) = read_features(column.to_frame(), [column.name], any_conventions)[0].values()
    values = feature.values
    stable = values is not None and column.is_unique and not column.hasnans and not is_row_number(values)
    if column.dtype.kind == "f" and (column.dropna() % 1 == 0).all() and column.abs().max() < 2**53:
        column = column.astype("Int64")
    ids = column.astype(object).where(column.notna(), None) if column.hasnans else column
    return replace(dataset, ids=ids.to_numpy(), ids_are_stable=bool(stable))
