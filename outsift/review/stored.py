"""The decisions that are stored for a source, from every file that may hold some."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from outsift.config.clean import CleanConfig
from outsift.data.sources import load_table
from outsift.data.sources.source import Source
from outsift.data.sources.table import Table
from outsift.errors import InputError
from outsift.review.keys import sheet_of
from outsift.review.ledger import DecisionBatch, merged, read_ledger
from outsift.review.places import Place


@dataclass(frozen=True)
class Stored:
    """By default that of a table in memory, which has no files."""

    files: tuple[Path, ...] = ()  # all that may hold its decisions. New ones go to the first.
    found: tuple[Path, ...] = ()  # those that do
    batches: tuple[DecisionBatch, ...] = ()
    foreign: tuple[DecisionBatch, ...] = ()  # on the same workbook, and perhaps on another of its sheets

    @property
    def path(self) -> Path | None:
        return self.files[0] if self.files else None


def stored_decisions(table: Table, config: CleanConfig) -> Stored:
    """A sheet has the same decisions whether the run names it or it is read by default."""
    place, sheet = Place.of(Source.parse(config.source, config.query)), sheet_of(table)
    files = tuple(dict.fromkeys(file for name in (config.sheet, sheet, "") for file in place.files(name)))
    is_default = cache(lambda: not (sheet and config.sheet) or _default_sheet(config) == sheet)
    found, own, foreign = list[Path](), list[DecisionBatch](), list[DecisionBatch]()
    for file in files:
        for batch in read_ledger(file):
            if file not in place.files() or batch.basis.sheet == sheet or is_default():
                own.append(batch)
                found.append(file)
            else:
                foreign.append(batch)
    return Stored(files, tuple(dict.fromkeys(found)), merged(own), merged(foreign))


def _default_sheet(config: CleanConfig) -> str | None:
    try:
        return sheet_of(load_table(config.source, config.model_copy(update={"sheet": ""})))
    except InputError:  # the workbook has several tables
        return None
