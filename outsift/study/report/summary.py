"""A study's summary.json: its outcome for programs, and the source of every sentence about it."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from outsift.config.study import StudyConfig
from outsift.report.summary import FORMAT_VERSION, Links, now
from outsift.study.analysis import Tables, leading_rows, rfoex_detectors
from outsift.study.datasets import About, Failure
from outsift.study.gains import headline_gains
from outsift.study.jobs import Collected
from outsift.study.report.answers import Answer, study_answers
from outsift.version import VERSION


@dataclass(frozen=True)
class MethodGain:
    """As shares, and as means over datasets, rates and classifiers. None where a figure does not apply."""

    noise: str
    method: str
    accuracy: float
    accuracy_gain: float
    accuracy_gain_low: float
    accuracy_gain_high: float
    gain_over_random: float | None
    balanced_accuracy_gain: float
    average_precision: float | None


@dataclass(frozen=True)
class StudySummary:
    """Only a failure's message can quote cells. Everything else is a setting or an aggregate."""

    format_version: int
    outsift_version: str
    created: str
    datasets: tuple[About, ...]  # those that finished
    failed: tuple[Failure, ...]
    like_slides: bool
    n_folds_computed: int
    n_folds_reused: int
    n_results: int  # one per fold, removal and classifier
    n_fits: int  # fewer, because equal removals share their fits
    gains: tuple[MethodGain, ...]  # RF-OEX at its reference weighting only
    skipped: tuple[str, ...]
    settings: StudyConfig
    mlflow: Links
    answers: tuple[Answer, ...] = ()

    @classmethod
    def read(cls, path: Path) -> "StudySummary":
        return TypeAdapter(cls).validate_json(path.read_bytes())

    def to_json(self) -> bytes:
        return TypeAdapter(StudySummary).dump_json(self, indent=2)

    def without_cells(self) -> "StudySummary":
        """What may go to a server on another machine."""
        return replace(self, failed=tuple(replace(failure, message="") for failure in self.failed))


def summarise_study(
    collected: Collected, tables: Tables, config: StudyConfig, like_slides: bool, links: Links
) -> StudySummary:
    """Count what was done, and pick the gains that lead every account of it."""
    leading = leading_rows(headline_gains(tables.gains), config)[[field.name for field in fields(MethodGain)]]
    return StudySummary(
        format_version=FORMAT_VERSION,
        outsift_version=VERSION,
        created=now(),
        datasets=tuple(collected.finished),
        failed=tuple(collected.failures.values()),
        like_slides=like_slides,
        n_folds_computed=collected.n_computed,
        n_folds_reused=collected.n_reused,
        n_results=len(tables.folds),
        n_fits=int(tables.folds["trained"].sum()),
        gains=tuple(MethodGain(**row) for row in leading.replace({np.nan: None}).to_dict("records")),
        skipped=_skipped(tables, config),
        settings=config,
        mlflow=links,
        answers=tuple(study_answers(tables, config)),
    )


def _skipped(tables: Tables, config: StudyConfig) -> tuple[str, ...]:
    has_rfoex = bool(rfoex_detectors(config))
    reasons = {
        "No weight table, influence table or regression: they need the detector rfoex or rfoex-leaf.": not has_rfoex,
        "No weight regression: it needs two datasets, and four weightings without OF2 that lie on no one line.": (
            has_rfoex and tables.regression_all.empty
        ),
        "No regression on the best six weightings: it needs more than six without OF2.": (
            tables.regression_best_six.empty and not tables.regression_all.empty
        ),
        "No ranking of the detectors: it needs two datasets.": tables.ranking.empty,
    }
    return tuple(sentence for sentence, applies in reasons.items() if applies)
