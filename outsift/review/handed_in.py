"""The sheet or decisions file that a run is given: whether it is about this table, and what it brings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from outsift.data.prepared import PreparedTable
from outsift.data.sources.source import Source
from outsift.data.sources.table import Table
from outsift.errors import InputError
from outsift.explain.conditions import value_words
from outsift.naming import setting
from outsift.review.keys import Basis
from outsift.review.labels import stored_label
from outsift.review.ledger import Decision, DecisionBatch, read_ledger
from outsift.review.matcher import Matcher
from outsift.review.matching import RowFinder
from outsift.review.places import SUFFIX, folder_digest
from outsift.review.review_sheet import Entry, Origin, Sheet, read_sheet
from outsift.review.stored import Stored
from outsift.review.typed_values import TypedValues

_LEFT_BEHIND = (
    "The review sheet held earlier decisions too, which only a whole workbook keeps, so they are not applied. "
    "Save the sheet as .xlsx, with its hidden sheet."
)


@dataclass(frozen=True)
class HandedIn:
    carried: tuple[DecisionBatch, ...]  # made earlier, and stored elsewhere
    given: tuple[DecisionBatch, ...] = ()  # typed into the sheet, and still without a time
    notes: tuple[str, ...] = ()


def handed_in(
    name: str, stored: Stored, today: Basis, matcher: Matcher, table: Table, dataset: PreparedTable
) -> HandedIn:
    """Read the file, or raise an `InputError`."""
    if (file := Source.parse(name).path) is None or not file.is_file():
        raise InputError(
            f"There is no review sheet {name}. Give {setting('decisions')} a filled-in review.xlsx."
        )
    if file.suffix.lower() == ".json":
        batches = read_ledger(file)
        known = (
            matcher.finder(each.basis).knows_any([own.key for own in each.decisions]) for each in batches
        )
        if batches and file.resolve() not in stored.found and not any(known):
            raise _of_another_table(file, table, dataset)
        return HandedIn(batches)

    sheet = read_sheet(file)
    origin = sheet.origin or Origin(_basis_of(sheet, today, stored, matcher, dataset), "", "")
    finder = matcher.finder(origin.basis)
    # A sheet of this very source may know none of today's rows. Its decisions are then reported, like any stale one.
    own = (origin.ledger, origin.folder) in [(each.name, folder_digest(each.parent)) for each in stored.files]
    own = own and finder.fits and origin.basis.sheet in ("", today.sheet)
    if not own and sheet.keys and not finder.knows_any(sheet.keys):
        raise _of_another_table(file, table, dataset)
    finder.knows_any(sheet.keys)  # one search for them all
    decisions = [_checked(entry, file, finder, matcher.typed, dataset) for entry in sheet.entries]
    carried = (
        *(origin.earlier or ()),
        *(_under_earlier_name(origin, stored) if finder.fits and not own else ()),
    )
    notes = (_LEFT_BEHIND,) if origin.earlier is None else ()
    return HandedIn(carried, (DecisionBatch(origin.basis, tuple(decisions)),), notes)


def _basis_of(sheet: Sheet, today: Basis, stored: Stored, matcher: Matcher, dataset: PreparedTable) -> Basis:
    """For a bare list of rows, which does not say by what columns it knows them."""
    bases = [today, *(batch.basis for batch in stored.batches)]
    for name in (name for name, column in dataset.columns.items() if column.role == "id"):
        # Ids from 1 are a numbering until one row goes, and the other way round.
        others = tuple(sorted({*today.columns} ^ {name}))
        is_id = name in others
        bases.append(replace(today, columns=others, id_column=name * is_id, numbering=name * (not is_id)))
    return next((basis for basis in bases if matcher.finder(basis).knows_any(sheet.keys)), today)


def _under_earlier_name(origin: Origin, stored: Stored) -> Iterator[DecisionBatch]:
    """What is stored for the same table, which has been renamed since the sheet was made."""
    if (name := Path(origin.ledger).name).endswith(SUFFIX):
        for file in dict.fromkeys(each.with_name(name) for each in stored.files):
            if file not in stored.files:
                yield from read_ledger(file)


def _of_another_table(file: Path, table: Table, dataset: PreparedTable) -> InputError:
    target = f"the target {dataset.target!r}" if dataset.target else "no target"
    return InputError(
        f"{file} is about another table: none of its rows is in {table.name} with the same columns and {target}. "
        "Give the review.xlsx of a run on this table."
    )


def _checked(
    entry: Entry, file: Path, finder: RowFinder, typed: TypedValues, dataset: PreparedTable
) -> Decision:
    """The decision, with its new label or cell as the table would have it."""
    try:
        column = entry.column and typed.column(entry.column)
        if column and column != dataset.target:
            return finder.as_edit(entry.decision, column, typed.cell(column, entry.value))
        if entry.value is None:
            return entry.decision
        label = typed.label(value_words(entry.value) if dataset.classes else entry.value)
    except InputError as error:
        raise InputError(f"{file}, row {entry.line}: {error}") from None
    return replace(entry.decision, decision="relabel", new_label=stored_label(label, dataset.kind))
