"""The decisions that bear on one run: those stored for its source, and those that it was handed."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from outsift.config.clean import CleanConfig
from outsift.data.names import listing
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table
from outsift.errors import InputError
from outsift.review.decisions import RowDecisions, match
from outsift.review.fingerprints import Basis, Key, RowIndex
from outsift.review.ledger import (
    SUFFIX,
    Decision,
    DecisionBatch,
    add_to_ledger,
    folder_digest,
    ledger_path,
    merged,
    read_ledger,
)
from outsift.review.review_sheet import NEW_LABEL, Origin, class_named, read_sheet


@dataclass(frozen=True)
class SourceDecisions:
    """Checked, and not yet stored."""

    path: Path  # of the source's decisions file, which may not exist
    matched: RowDecisions
    carried: tuple[DecisionBatch, ...] = ()  # from the decisions file of the same table under an earlier name
    given: tuple[DecisionBatch, ...] = ()

    def store(self) -> None:
        """Add what was handed in to the decisions file."""
        if self.carried or self.given:
            add_to_ledger(self.path, self.carried, self.given)


def load_decisions(table: Table, dataset: PreparedTable, config: CleanConfig) -> SourceDecisions:
    """Read and check the decisions, or raise an `InputError`. Nothing is written."""
    path = ledger_path(config.source, config.sheet)
    stored = read_ledger(path)
    carried, given = (
        _handed_in(Path(config.decisions).expanduser(), path, table, dataset)
        if config.decisions
        else ((), ())
    )
    reviews = merged([*carried, *stored, *given])
    if reviews == merged(stored):
        carried = given = ()
    elif path.exists() and not os.access(path.parent, os.W_OK):
        raise InputError(
            f"The decisions cannot be added to {path}, because its folder is read-only. Allow writing."
        )
    return SourceDecisions(path, match(reviews, table.frame, dataset), carried, given)


def _handed_in(
    file: Path, ledger: Path, table: Table, dataset: PreparedTable
) -> tuple[tuple[DecisionBatch, ...], tuple[DecisionBatch, ...]]:
    if not file.is_file():
        raise InputError(f"There is no review sheet {file}. Give --decisions a filled-in review.xlsx.")
    if file.suffix.lower() == ".json":
        reviews = read_ledger(file)
        keys = [(review.basis, [each.key for each in review.decisions]) for review in reviews]
        if file.resolve() != ledger and keys and not any(_knows_a_row(*own, table, dataset) for own in keys):
            raise _of_another_table(file, table, dataset)
        return reviews, ()
    sheet = read_sheet(file)
    basis = sheet.origin.basis if sheet.origin else Basis.of(table.frame, dataset)
    earlier = Path(sheet.origin.ledger).name if sheet.origin else ""
    # A sheet of this very source may know none of today's rows. Its decisions are then reported, like any stale one.
    own = sheet.origin == Origin(basis, ledger.name, folder_digest(ledger)) and _fits(basis, table, dataset)
    if not own and sheet.keys and not _knows_a_row(basis, list(sheet.keys), table, dataset):
        raise _of_another_table(file, table, dataset)
    decisions = [
        _with_class(decision, f"{file}, row {line}", dataset)
        for decision, line in zip(sheet.decisions, sheet.lines, strict=True)
    ]
    renamed = earlier.endswith(SUFFIX) and not own and _fits(basis, table, dataset)
    return read_ledger(ledger.with_name(earlier)) if renamed else (), merged(
        [DecisionBatch(basis, tuple(decisions))]
    )


def _fits(basis: Basis, table: Table, dataset: PreparedTable) -> bool:
    return basis.target == dataset.target and set(basis.columns) <= set(table.frame.columns)


def _knows_a_row(basis: Basis, keys: list[Key], table: Table, dataset: PreparedTable) -> bool:
    if not _fits(basis, table, dataset):
        return False
    index = RowIndex(table.frame, basis)
    return any(len(index.rows(key.cells)) for key in keys)


def _of_another_table(file: Path, table: Table, dataset: PreparedTable) -> InputError:
    return InputError(
        f"{file} is about another table: none of its rows is in {table.name} with the same columns and the target "
        f"{dataset.target!r}. Give the review.xlsx of a run on this table."
    )


def _with_class(decision: Decision, where: str, dataset: PreparedTable) -> Decision:
    """The decision, with its new label spelt as the table does."""
    if decision.decision != "relabel":
        return decision
    if (label := class_named(decision.new_label, dataset.classes)) < 0:
        raise InputError(
            f"{where}: {NEW_LABEL} is {decision.new_label!r}, which is not a class of {dataset.target!r}. "
            f"Choose one of {listing(dataset.classes)}."
        )
    return replace(decision, new_label=str(dataset.classes[label]))
