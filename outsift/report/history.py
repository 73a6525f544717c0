"""The last run on each source: what has changed since, and whether its results can simply be repeated."""

import hashlib
import io
import json
import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Array, Bools
from outsift.config.clean import LAST_RUN, CleanConfig
from outsift.data.sources.source import Source
from outsift.data.sources.table import Table
from outsift.files import replace_file
from outsift.home import home
from outsift.inputs import RunInput
from outsift.report.series import undated
from outsift.report.summary import Summary
from outsift.report.wording import count
from outsift.version import code_fingerprint

FORMAT_VERSION = 1
_GOOD = ".good"

# These decide where a result goes and what happens afterwards, not what it is.
_NOT_IN_THE_RESULT = {
    "source",
    "out",
    "experiment",
    "track",
    "scheduler",
    "upload_rows",
    "skip_unchanged",
    "fail_above",
    "fail_on_drift",
    "decisions",
}


@dataclass(frozen=True)
class Inputs:
    """Everything that a result depends on."""

    data: str
    decisions: str
    code: str
    settings: dict[str, Any]

    @classmethod
    def of(cls, given: RunInput, config: CleanConfig) -> "Inputs":
        settings = config.model_dump(mode="json", exclude=_NOT_IN_THE_RESULT)
        if given.batch and config.reference != LAST_RUN:  # which is another in every run
            settings["reference"] = given.batch.baseline.digest
        if given.test:
            settings["test"] = given.test.table.digest
        decisions = given.reviewed.matched.digest
        if given.whole and given.reviewed.known:  # most are on rows outside the sample
            decisions = hashlib.sha256(repr(given.reviewed.known).encode()).hexdigest()
        return cls(given.table.digest, decisions, code_fingerprint(), settings)


@dataclass(frozen=True)
class Record:
    """One finished run. It holds hashes of the rows, and no cell."""

    inputs: Inputs
    created: str
    verdict: str
    folder: str
    files: dict[str, str]  # name → digest, to notice that someone has edited or deleted one
    row_hashes: Array
    flagged: Bools
    source: str  # its name; "" in a record of version 0.1

    @classmethod
    def of(
        cls, config: CleanConfig, inputs: Inputs, summary: Summary, folder: Path, rows: Array, flagged: Bools
    ) -> "Record":
        name = Source.parse(config.source).name
        return cls(
            inputs, summary.created, summary.verdict, str(folder), _digests(folder), rows, flagged, name
        )

    @property
    def when(self) -> str:
        return f"{datetime.fromisoformat(self.created):%Y-%m-%d %H:%M} UTC"

    def can_stand_for(self, config: CleanConfig, inputs: Inputs) -> bool:
        """Whether a new run would give this run's files, and those are still as it wrote them."""
        same = (inputs, Source.parse(config.source).name) == (self.inputs, self.source)
        return same and self.files.items() <= _digests(Path(self.folder)).items()


def hash_rows(table: Table) -> Array:
    """A number per row that follows its content, not its position."""
    return np.asarray(pd.util.hash_pandas_object(table.frame, index=False))


def last_run(config: CleanConfig, schedule: str = "") -> Record | None:
    """The last run that this home saw finish on the same source and target, by that schedule if it has had one."""
    path = next(filter(Path.exists, _paths(config, schedule)), None)
    if path is None:
        return None
    with np.load(path) as stored:
        facts = json.loads(stored["facts"].item())
        if facts.pop("format_version", None) != FORMAT_VERSION:
            return None  # from a later outsift: this run then counts as a first one
        inputs, source = Inputs(**facts.pop("inputs")), str(stored.get("source", ""))
        return Record(inputs, **facts, row_hashes=stored["rows"], flagged=stored["flagged"], source=source)


def remember(config: CleanConfig, schedule: str, record: Record) -> None:
    """Make this the last run on its source."""
    facts = {name: getattr(record, name) for name in ("created", "verdict", "folder", "files")}
    facts |= {"format_version": FORMAT_VERSION, "inputs": vars(record.inputs)}
    content = io.BytesIO()
    np.savez(
        content, facts=json.dumps(facts), rows=record.row_hashes, flagged=record.flagged, source=record.source
    )
    for path in _paths(config, schedule):
        replace_file(path, content.getvalue())


def last_good(config: CleanConfig, schedule: str) -> str | None:
    """The results of the last run on this source that was within its limits, if they are still there."""
    record = next(filter(Path.exists, (path.with_suffix(_GOOD) for path in _paths(config, schedule))), None)
    folder = os.fsdecode(record.read_bytes()) if record else None
    return folder if folder and Path(folder, "summary.json").exists() else None


def remember_good(config: CleanConfig, schedule: str, folder: Path) -> None:
    for path in _paths(config, schedule):
        replace_file(path.with_suffix(_GOOD), os.fsencode(folder))


def changes_since(
    last: Record | None, config: CleanConfig, inputs: Inputs, verdict: str, rows: Array, flagged: Bools
) -> tuple[str, ...]:
    """Sentences on what differs from the last run; none for a first run."""
    if last is None:
        return ()
    before, differences = last.inputs, []
    has_rows = bool(len(rows) and len(last.row_hashes))  # those of a table of many parts are not kept
    when = (
        last.when
        if last.source in ("", Source.parse(config.source).name)
        else f"{last.when} on {last.source}"
    )
    if inputs.data != before.data:
        added, gone = _lacking(rows, last.row_hashes), _lacking(last.row_hashes, rows)
        differences.append(
            "the data" + f" ({count(added, 'row')} new or edited, {gone:,} gone or edited)" * has_rows
        )
    # A setting that the last run's outsift did not have was then at its default.
    earlier = CleanConfig.checked(source=config.source).model_dump(mode="json") | before.settings
    if settings := [name for name, value in inputs.settings.items() if earlier[name] != value]:
        differences.append(f"the settings ({', '.join(settings)})")
    differences += ["the review decisions"] * (inputs.decisions != before.decisions)
    differences += ["outsift or a library"] * (inputs.code != before.code)
    if not differences:
        return (f"Nothing has changed since the run of {when}.",)
    if not has_rows:
        return (f"Changed since the run of {when}: {'; '.join(differences)}.",)
    now, then = rows[flagged], last.row_hashes[last.flagged]
    return (
        f"Changed since the run of {when}: {'; '.join(differences)}.",
        f"Newly flagged: {_lacking(now, then):,}. No longer flagged: {_lacking(then, now):,}."
        + (f" The verdict was “{last.verdict.replace('_', ' ')}”." if verdict != last.verdict else ""),
    )


def _lacking(these: Array, those: Array) -> int:
    """How many of `these` are not among `those`, counting repeats."""
    distinct, n_here = np.unique(these, return_counts=True)
    those = np.sort(those)
    n_there = those.searchsorted(distinct, "right") - those.searchsorted(distinct, "left")
    return int(np.maximum(n_here - n_there, 0).sum())


def _paths(config: CleanConfig, schedule: str) -> list[Path]:
    """Where a run is recorded, the best match first: for its schedule, for its file, and for the file's series.

    A schedule has a record of its own, so that a run by hand in between hides no change from it.
    """
    source = Source.parse(config.source, config.query)
    series = undated(source.identity) if source.path else source.identity
    keys = [(series, schedule)] * bool(schedule) + [source.identity, series]
    digests = [hashlib.sha256(repr((key, config.sheet, config.target)).encode()).hexdigest() for key in keys]
    return [home() / "history" / f"{digest[:32]}.npz" for digest in dict.fromkeys(digests)]


def _digests(folder: Path) -> dict[str, str]:
    digests = {}
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            digests[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests
