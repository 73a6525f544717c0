"""The decisions that bear on one run: those stored for its source, and those that it was handed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from outsift.config.clean import CleanConfig
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table
from outsift.home import home
from outsift.review.decisions import RowDecisions
from outsift.review.handed_in import handed_in
from outsift.review.keys import Basis
from outsift.review.ledger import DecisionBatch, add_to_ledger, merged, time_after
from outsift.review.matcher import Matcher
from outsift.review.places import folder_digest
from outsift.review.review_sheet import Origin
from outsift.review.stored import Stored, stored_decisions


@dataclass(frozen=True)
class SourceDecisions:
    """Checked, and not yet stored."""

    path: Path | None  # of the source's decisions file, which may not exist; None for a table in memory
    matched: RowDecisions
    origin: Origin  # for this run's sheet
    new: tuple[DecisionBatch, ...] = ()
    known: tuple[DecisionBatch, ...] = ()  # all of them, stored or new

    def store(self) -> None:
        """Add what was handed in to the decisions file."""
        if self.path and self.new:
            add_to_ledger(self.path, self.new)


def load_decisions(table: Table, dataset: PreparedTable, config: CleanConfig) -> SourceDecisions:
    """Read and check the decisions, or raise an `InputError`. Nothing is written."""
    basis, matcher = Basis.of(table, dataset, bool(config.id)), Matcher(table, dataset)
    stored = stored_decisions(table, config) if config.source else Stored()
    known, notes, new = stored.batches, tuple[str, ...](), tuple[DecisionBatch, ...]()
    if config.decisions:
        handed = handed_in(config.decisions, stored, basis, matcher, table, dataset)
        known, notes = merged([*known, *handed.carried]), handed.notes
        given = _news(handed.given, known, matcher)
        if (known := merged([*known, *given])) != stored.batches:
            new = (*handed.carried, *given)
    path = stored.path if new or not stored.found else stored.found[0]
    notes += tuple(f"Decisions were also read from {_shown(file)}." for file in stored.found if file != path)
    # With no file to hold them, the decisions so far travel in the next sheet.
    origin = Origin(basis, path.name, folder_digest(path.parent)) if path else Origin(basis, "", "", known)
    return SourceDecisions(
        path, replace(matcher.match(known, stored.foreign), notes=notes), origin, new, known
    )


def _news(
    given: Sequence[DecisionBatch], known: Sequence[DecisionBatch], matcher: Matcher
) -> tuple[DecisionBatch, ...]:
    """A sheet's decisions as made just now, less those that hold already: giving it again does not renew them."""
    overruled, now = matcher.overruled(known), time_after(known)
    holding = {
        (batch.basis, replace(each, decided=""))
        for batch in known
        for each in batch.decisions
        if each not in overruled
    }
    return merged(
        DecisionBatch(batch.basis, (replace(each, decided=now),))
        for batch in given
        for each in batch.decisions
        if (batch.basis, each) not in holding
    )


def _shown(file: Path) -> str:
    """Notes go into the report, which gives away no folder of this machine."""
    if file.is_relative_to(home() / "decisions"):
        return f"OUTSIFT_HOME/{file.relative_to(home()).as_posix()}"
    return f"{file.name} beside the source"
