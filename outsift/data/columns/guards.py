"""What the features say of the target: which spellings are one class, and which columns give the target away."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import pandas as pd

from outsift.arrays import Array, Ints
from outsift.data.columns.echoes import find_exact_echoes
from outsift.data.columns.labels import Labels, label_notes, merge_spellings
from outsift.data.columns.leaks import decides_with_exceptions, find_leaks, implied_by
from outsift.data.columns.stamps import find_entry_order
from outsift.data.columns.task import TargetColumn
from outsift.data.names import listing
from outsift.naming import setting
from outsift.targets.classes import RARE_BELOW

_ECHO = "follows the target without one exception, so it would repeat a wrong value too"
_ENTRY_ORDER = "only says when a row was entered, which was class by class"


@dataclass(frozen=True)
class Guarded:
    target: TargetColumn
    leaks: dict[str, str] = field(default_factory=dict)  # the features not to learn from, and why
    implied: dict[str, Array] = field(default_factory=dict)  # as `PreparedTable.leaks`


def guard(
    target: TargetColumn,
    features: pd.DataFrame,
    groups: pd.Series | None,
    chosen: Collection[str],
    declared: bool,
) -> Guarded:
    """`groups` holds codes under its column's name. The user has `chosen` some columns, and `declared` the classes."""
    labels, codes = target.labels, None if groups is None else groups.to_numpy()
    if target.kind.task == "numbers":
        echoes = find_exact_echoes(features, target.values)
        return Guarded(target, {name: _ECHO for name in echoes if name not in chosen})
    if labels is None:
        return Guarded(target)
    if not declared:
        on_the_task = tuple(note for note in target.notes if note not in label_notes(labels))
        merged = TargetColumn.of_labels(target.name, labels := merge_spellings(labels, features, codes))
        target = replace(merged, why=target.why, notes=(*on_the_task, *merged.notes))
    stamps = [name for name in find_entry_order(features, labels.codes) if name not in chosen]
    found = find_leaks(features.drop(columns=stamps) if stamps else features, labels, codes)
    leaks = {name: leak for name, leak in found.items() if name not in chosen}
    implied = {name: leak.implied for name, leak in leaks.items()}
    if groups is not None and decides_with_exceptions(groups, labels):
        implied[str(groups.name)] = implied_by(groups, labels)
    return Guarded(
        replace(target, notes=(*target.notes, *_group_notes(labels, codes))),
        dict.fromkeys(stamps, _ENTRY_ORDER) | {name: leak.why for name, leak in leaks.items()},
        implied,
    )


def _group_notes(labels: Labels, groups: Ints | None) -> list[str]:
    """A row is judged by other groups only, so a class needs at least two."""
    if groups is None:
        return []
    spread = pd.Series(groups).groupby(labels.codes).nunique().drop(-1, errors="ignore")
    if alone := [labels.classes[c] for c in spread.index[spread < 2] if labels.sizes[c] >= RARE_BELOW]:
        return [
            f"All rows of {listing(alone)} are in one group, and a group never vouches for itself, so those labels "
            f"could not be checked. To check them row by row, give the group column to {setting('ignore')}."
        ]
    return []
