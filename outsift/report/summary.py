"""summary.json: a run's outcome for programs, and the source of every sentence about it."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from outsift.arrays import Array, Floats
from outsift.checks.drift import Drift
from outsift.config.clean import Labels
from outsift.data.prepared import PreparedTable, Role
from outsift.data.sources.source import Source
from outsift.evaluation.verdict import Evaluation, Verdict
from outsift.findings.flags import KINDS, Findings
from outsift.findings.patterns import SliceCounts
from outsift.pipeline import Outcome, Tested
from outsift.targets import TARGETS, Target, Task
from outsift.version import VERSION

FORMAT_VERSION = 1


@dataclass(frozen=True)
class ClassCounts:
    rows: int
    flagged: int
    removed: int
    cleaned: int | None = None  # its rows in the cleaned table, with a reviewer's relabels


@dataclass(frozen=True)
class TestCounts:
    name: str
    file: str  # "" if it is none
    n_rows: int
    n_doubtful: int  # for their label
    n_shared: int  # that copy or nearly copy a training row


@dataclass(frozen=True)
class Links:
    """Where the run was logged. An address is "" where no server shows it."""

    run_id: str = ""
    tracking_uri: str = ""
    url: str = ""
    prefect_run_id: str = ""
    prefect_url: str = ""


@dataclass(frozen=True)
class Summary:
    """`notes`, `column_notes`, `slices` and the sentences of `drifts` can quote cells, and nothing else can."""

    format_version: int
    outsift_version: str
    created: str
    name: str
    input_digest: str
    target: str
    n_rows: int
    n_scored: int
    n_flagged: int
    n_alarming: int  # the flagged rows that `fail_above` counts
    n_removed: int
    n_relabelled: int
    n_decided: int  # the rows that a reviewer's decision applies to
    n_undecided: int  # the flagged rows without one
    n_lapsed: int  # the decisions that were not applied
    kinds: dict[str, int]
    classes: dict[str, ClassCounts]
    columns: dict[str, Role]
    column_notes: dict[str, str]
    verdict: Verdict
    evaluation: Evaluation
    estimated: bool  # whether OF2 and OF3 come from a sample
    notes: tuple[str, ...]
    skipped: tuple[str, ...]
    changes: tuple[str, ...]  # since the last run on this source
    settings: dict[str, Any]
    mlflow: Links
    decisions_file: str = ""  # where the source's decisions are, if it has any
    # How they were taken: `auto` where neither the user nor the table has settled it.
    labels: Labels = "judged"
    question: str = ""  # the note that asks the user to settle it
    n_held: int = 0  # the rows that would go if the labels were `judged`
    n_confirmed: int = 0  # the wrong labels that a reviewer has decided on
    weak: bool = False  # whether the columns barely predict the label
    kinds_left: dict[str, int] = field(default_factory=dict)  # of the flagged rows that stay, undecided
    folder: str = ""  # of the results
    suffix: str = ""  # of the cleaned table's file
    slices: tuple[SliceCounts, ...] = ()
    source_file: str = ""  # the source, as it is named from any working folder
    task: Task = "classes"
    means: tuple[float, float] | None = None  # of a numeric target: as given, and in the cleaned table
    suspect_cells: dict[str, int] = field(default_factory=dict)  # by column, of those that are still open
    n_edited: int = 0  # the cells that a reviewer has changed
    reference: str = ""  # the name of the table that the rows were judged against
    reference_path: str = ""  # of that table or its results, if it has one
    drifts: tuple[Drift, ...] = ()
    test: TestCounts | None = None
    n_parts: int = 0  # of a table that was judged part by part
    arrays: tuple[str, ...] = ()  # the settings that a Python caller gave as arrays, which `settings` lacks

    @property
    def target_kind(self) -> type[Target]:
        return TARGETS[self.task]

    @property
    def noun(self) -> str:
        """What is checked in each row: a label, a value or the row itself."""
        return self.target_kind.noun

    @property
    def n_cells(self) -> int:
        return sum(self.suspect_cells.values())

    @classmethod
    def read(cls, path: Path) -> "Summary":
        return TypeAdapter(cls).validate_json(path.read_bytes())

    def to_json(self) -> bytes:
        return TypeAdapter(Summary).dump_json(self, indent=2)

    def without_cells(self) -> "Summary":
        """What may go to a server on another machine."""
        drifts = tuple(replace(own, sentence="") for own in self.drifts)
        return replace(self, notes=(), column_notes={}, slices=(), drifts=drifts)


def now() -> str:
    """The time, as `Summary.created` holds it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def summarise(outcome: Outcome) -> Summary:
    """Count what was found. The flow adds the links, the changes and any further skipped steps."""
    loaded, config, findings, evaluation = outcome.given, outcome.config, outcome.findings, outcome.evaluation
    table, dataset, rows = loaded.table, loaded.dataset, findings.rows
    reference, undecided = outcome.reference, rows.iloc[findings.undecided]
    can_have_verdict = dataset.target and not loaded.batch
    cleaned = findings.cleaned(dataset.labels)
    return Summary(
        format_version=FORMAT_VERSION,
        outsift_version=VERSION,
        created=now(),
        name=table.name,
        input_digest=table.digest,
        target=dataset.target,
        n_rows=len(rows),
        n_scored=len(dataset.labelled),
        n_flagged=len(findings.where("flagged")),
        n_alarming=findings.n_alarming,
        n_removed=len(findings.where("removed")),
        n_relabelled=len(findings.relabels),
        n_decided=len(findings.decided),
        n_undecided=len(findings.undecided),
        n_lapsed=len(loaded.reviewed.matched.lapsed),
        kinds=_per_kind(rows),
        classes=_class_counts(dataset, findings, cleaned),
        columns={name: column.role for name, column in dataset.columns.items()},
        column_notes={name: column.why for name, column in dataset.columns.items() if column.why},
        verdict=evaluation.verdict,
        evaluation=evaluation,
        estimated=outcome.fitted.factors.estimated,
        notes=(*table.notes, *dataset.notes, *findings.notes, *_test_notes(outcome.test)),
        skipped=(evaluation.method,) if evaluation.verdict == "not_evaluated" and can_have_verdict else (),
        changes=(),
        settings=config.model_dump(mode="json"),
        mlflow=Links(),
        labels=reference.labels,
        question=findings.question,
        n_held=0
        if reference.removes or config.remove == "none" or not dataset.target
        else int(reference.chosen.sum()),
        n_confirmed=int((rows["kind"].iloc[list(findings.decided)] == "wrong_label").sum()),
        weak=reference.scores.weak,
        kinds_left=_per_kind(undecided[~undecided["removed"]]),
        slices=findings.slices,
        task=dataset.kind.task,
        means=_means(dataset.labels, cleaned) if dataset.kind.task == "numbers" else None,
        suspect_cells=findings.cells["column"].value_counts().to_dict(),
        n_edited=len(findings.edits),
        reference=loaded.batch.baseline.name if loaded.batch else "",
        reference_path=loaded.batch.baseline.path if loaded.batch else "",
        drifts=outcome.fitted.drifts,
        test=_test_counts(outcome.test) if outcome.test else None,
        arrays=tuple(loaded.attached.arrays),
        suffix=table.original.suffix,
        source_file=_file_of(config.source),
        decisions_file=str(loaded.reviewed.path or "") if loaded.reviewed.matched.digest else "",
    )


def _class_counts(dataset: PreparedTable, findings: Findings, cleaned: Array) -> dict[str, ClassCounts]:
    if not dataset.classes:
        return {}
    flagged, removed = (dataset.labels[findings.where(name)] for name in ("flagged", "removed"))
    counts = (
        np.bincount(own[own >= 0], minlength=len(dataset.classes)).tolist()
        for own in (dataset.labels, flagged, removed, cleaned)
    )
    return {str(name): ClassCounts(*own) for name, *own in zip(dataset.classes, *counts, strict=True)}


def _file_of(source: str) -> str:
    return Source.parse(source).location if source else ""


def _test_counts(tested: Tested) -> TestCounts:
    own, kinds = tested.outcome, tested.outcome.findings.rows["kind"]
    n_doubtful, n_shared = (
        int((kinds.notna() & (kinds != "odd_value")).sum()),
        tested.shared["test_row"].nunique(),
    )
    return TestCounts(own.given.table.name, _file_of(own.config.source), len(kinds), n_doubtful, n_shared)


def _test_notes(tested: Tested | None) -> list[str]:
    return [f"In the test table: {own.sentence}" for own in tested.outcome.fitted.drifts] if tested else []


def _means(given: Floats, cleaned: Floats) -> tuple[float, float]:
    return float(np.nanmean(given)), float(np.nanmean(cleaned))


def _per_kind(rows: pd.DataFrame) -> dict[str, int]:
    counts = rows["kind"].value_counts()
    return {kind: int(counts.get(kind, 0)) for kind in KINDS}
