"""All that is worked out from a table before any decision is looked at."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from outsift.blas import serial_blas
from outsift.checks.cells import find_cells
from outsift.checks.copies import copy_notes
from outsift.checks.drift import Drift
from outsift.config.clean import DetectOptions
from outsift.data.labelled_rows import LabelledRows
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table
from outsift.detectors.base import Detector
from outsift.detectors.consensus.core import ConsensusCore
from outsift.detectors.rfoex.core import RFOEXCore
from outsift.detectors.rfoex.factors import Factors
from outsift.explain.base import Explainer
from outsift.explain.reasons import ClassExplainer
from outsift.findings.flags import Guesses
from outsift.findings.patterns import Patterns, find_patterns
from outsift.findings.reference import Reference, make_detector
from outsift.learners.forest_core import RandomForestCore, enough_trees
from outsift.steps import Steps
from outsift.threads import meanwhile

_OWN_FOREST_ROWS = 5000


@dataclass(frozen=True)
class Fitted:
    """A review's answers change none of it, so it is kept from one round to the next."""

    table: Table  # the rows that a reason can name: the run's own, and then a reference's
    reference: Reference  # for the labels as they were given
    rfoex: RFOEXCore  # gives every run its proximities and factors, whichever detector scores the rows
    factors: Factors
    patterns: Patterns
    explainer: Explainer
    cells: pd.DataFrame
    notes: tuple[str, ...] = ()
    drifts: tuple[Drift, ...] = ()
    guesses: Guesses | None = None
    has_moved: bool = False  # whether a batch has moved away from its reference, and so does not join it


def fit_table(table: Table, dataset: PreparedTable, options: DetectOptions, step: Steps) -> Fitted:
    """Judge each row by the table's other rows."""
    with serial_blas(), meanwhile(lambda: step("check cells", find_cells, table, dataset)) as checked:
        rows = LabelledRows.of(dataset)
        with meanwhile(lambda: copy_notes(dataset, rows)) as on_copies:
            rfoex, own_factors, reference = fit_models(rows, options, step)
            factors = own_factors()
            reference, patterns = step(
                "find patterns", find_patterns, dataset, table.frame, reference, rfoex.forest_, options
            )
            cells, notes = checked(), (*getattr(reference.detector, "notes_", ()), *on_copies())
    explainer = make_explainer(dataset, rows, rfoex, reference)
    return Fitted(table, reference, rfoex, factors, patterns, explainer, cells, notes)


def fit_models(
    rows: LabelledRows, options: DetectOptions, step: Steps
) -> tuple[RFOEXCore, Callable[[], Factors], Reference]:
    """The forest, what gives the factors of these rows, which a batch does not need, and the detector."""
    detector = make_detector(options, rows.target.task)
    if isinstance(detector, RFOEXCore):
        step("compute proximities", detector.fit_row_proximities, rows)
        factors = step("compute outlier factors", detector.fit_factors)
        return detector, lambda: factors, step("choose rows", Reference.fit, rows, options, detector)
    reference = step("score rows", Reference.fit, rows, options)
    rfoex = step("compute proximities", _with_proximities, rows, reference.detector, options.seed)
    return rfoex, lambda: step("compute outlier factors", rfoex.fit_factors), reference


def _with_proximities(rows: LabelledRows, detector: Detector, seed: int) -> RFOEXCore:
    """On a large table, a forest of its own would cost more than the detection did."""
    if len(rows) <= _OWN_FOREST_ROWS:
        return RFOEXCore("leaf", random_state=seed).fit_row_proximities(rows)
    rfoex = RFOEXCore("leaf", n_estimators=enough_trees(len(rows)), random_state=seed)
    if isinstance(detector, ConsensusCore) and detector.grown_:
        return rfoex.adopt(rows, detector.grown_.forest, detector.grown_.leaves)
    return rfoex.fit_row_proximities(rows)


def make_explainer(
    dataset: PreparedTable, rows: LabelledRows, rfoex: RFOEXCore, reference: Reference
) -> Explainer:
    """`rows` are those of `dataset` that the forest grew on."""
    forest, found = rfoex.forest_, (rfoex.proximities_, reference.scores.weak)
    if rows.target.task == "classes":
        assert isinstance(forest, RandomForestCore)
        return ClassExplainer(dataset, rows, forest, *found)
    from outsift.explain.numbers import NumberExplainer
    from outsift.explain.oddness import OddnessExplainer

    kind = NumberExplainer if rows.target.task == "numbers" else OddnessExplainer
    return kind(dataset, rows, forest, *found, detector=reference.detector)
