"""A detector that is fitted to a baseline, and what it says of new rows."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.batches.baseline import IN_MEMORY, Baseline
from outsift.batches.calibration import at_own_rate
from outsift.batches.meaning import MOVED, has_moved
from outsift.batches.reading import Batch
from outsift.batches.stacking import Stacked, stacked, stacked_table
from outsift.checks.cells import find_cells
from outsift.checks.drift import Drift, more_wrong
from outsift.checks.drift.shares import Shares
from outsift.config.clean import DetectOptions
from outsift.data.equal_rows import first_equal_row
from outsift.data.labelled_rows import LabelledRows
from outsift.data.names import listing
from outsift.data.prepared import PreparedTable
from outsift.data.sources.table import Table
from outsift.detectors.base import Detector, Scores
from outsift.detectors.oddness.core import OddnessCore
from outsift.detectors.rfoex.core import RFOEXCore
from outsift.findings.flags import Guesses
from outsift.findings.patterns import Patterns
from outsift.findings.reference import Reference, make_detector
from outsift.fitting import Fitted, fit_models, make_explainer
from outsift.naming import setting
from outsift.steps import Steps
from outsift.targets import NoTarget

_WORTH_LEARNING = 0.1  # of the baseline's rows
_HELD = "In such a batch right rows can look wrong, so none is removed automatically."


@dataclass(frozen=True)
class Yardstick:
    """It is fitted once, however many batches it judges. A batch without labels needs one without a target."""

    baseline: Baseline
    known: PreparedTable  # the baseline's rows
    reference: Reference  # of those that were not removed
    rfoex: RFOEXCore
    options: DetectOptions
    learns_from_batch: bool = False  # which costs a further fit for each

    @classmethod
    def fit(cls, baseline: Baseline, has_target: bool, options: DetectOptions, step: Steps) -> "Yardstick":
        known = baseline.dataset
        if known.target and not has_target:
            known = replace(
                known, target="", labels=np.zeros(len(known.labels), dtype=np.int64), kind=NoTarget()
            )
        if options.labels == "auto":
            options = options.model_copy(update={"labels": baseline.labels})
        rfoex, _, reference = fit_models(_kept_rows(baseline, known), options, step)
        return cls(baseline, known, reference, rfoex, options)

    def judge(
        self, table: Table, dataset: PreparedTable, batch: Batch, may_hold: bool, step: Steps
    ) -> Fitted:
        """With `may_hold`, a batch that has moved as a whole loses no row."""
        rows, both = (
            LabelledRows.of(dataset),
            stacked(dataset, self.known, self.baseline.row_name, self.known),
        )
        scores, factors = step(
            "score new rows", lambda: (self._scores(rows, both), self.rfoex.row_factors(rows))
        )
        reference = Reference.choosing(
            rows, self.reference.detector, scores, self.options, self.reference.rows
        )
        drifts = (*batch.drifts, *self._more_wrong(dataset, scores))
        notes = [self._against(dataset, batch), *self.baseline.notes, *(own.sentence for own in drifts)]
        if moved := has_moved(drifts, dataset.target):
            notes.append(MOVED)
            if may_hold and reference.removed.any():
                reference = replace(reference, removes=False, labels="auto")
                notes.append(f"{_HELD} To remove them all the same, give {setting('labels', 'judged')}.")
        both_cells = stacked_table(table, dataset, self.baseline.table)
        cells = step("check cells", find_cells, both_cells, both)
        usable = dataset.columns.keys() - set(batch.broken)
        cells = cells[(cells["row"] < len(dataset.labels)) & cells["column"].isin(usable)]
        earlier = self.reference.rows
        earlier = replace(earlier, positions=earlier.positions + len(dataset.labels), target=both.kind)
        return Fitted(
            both_cells,
            reference,
            self.rfoex,
            factors,
            Patterns(),
            make_explainer(both, earlier, self.rfoex, reference),
            cells.reset_index(drop=True).infer_objects(),
            tuple(notes),
            drifts,
            self._guesses(dataset),
            moved,
        )

    def _scores(self, rows: LabelledRows, both: Stacked) -> Scores:
        """A copy of one of the baseline's rows keeps that row's held-out scores, or it would vouch for itself."""
        usual, earlier = self.reference.scores, self.reference.rows
        scores, twins = self.reference.detector.score_rows(rows), _twins(rows, earlier)
        scores = replace(_with_own(scores, usual, twins), shows_errors=usual.shows_errors, weak=usual.weak)
        if usual.has_chances and not usual.weak:
            score, usual_score = self._with_second_opinion(scores.score, rows, both)
            scores = at_own_rate(
                replace(scores, score=score), _classes(rows), usual_score, _classes(earlier), rows.target
            )
        if usual.has_chances:  # a class that the reference lacks is in doubt, but nothing shows it wrong
            unknown = np.isnan(scores.p_wrong)
            scores = replace(
                scores, ambiguous=scores.ambiguous | unknown, p_wrong=np.nan_to_num(scores.p_wrong)
            )
        settled = (twins >= 0) & self.baseline.marks["confirmed"].to_numpy()[earlier.positions[twins]]
        return _believed(scores, settled, rows)

    def _with_second_opinion(self, score: Floats, rows: LabelledRows, both: Stacked) -> tuple[Floats, Floats]:
        """The scores of the batch and of the baseline, each averaged with those from a fit to both.

        A large batch has something to teach. Alone, that fit would also learn an error that the whole batch makes.
        """
        earlier, usual = self.reference.rows, self.reference.scores.score
        if not self.learns_from_batch or len(rows) < _WORTH_LEARNING * len(earlier):
            return score, usual
        joined = LabelledRows.of(
            both, np.concatenate([rows.positions, earlier.positions + len(both.first.labels)])
        )
        second = make_detector(self.options, rows.target.task).fit_rows(joined).own_scores().score
        return (score + second[: len(rows)]) / 2, (usual + second[len(rows) :]) / 2

    def _more_wrong(self, dataset: PreparedTable, scores: Scores) -> list[Drift]:
        if not scores.has_chances or self.options.labels == "observed":
            return []
        wrong = Shares.marked(self.baseline.marks["wrong"].to_numpy(), scores.p_wrong > 0.5)
        return list(more_wrong(dataset.target, wrong))

    def _against(self, dataset: PreparedTable, batch: Batch) -> str:
        name = "the reference" if self.baseline.name == IN_MEMORY else self.baseline.name
        unlabelled = f" They have no {self.baseline.dataset.target}, so each gets a suggested one."
        aside = f" Nothing is learnt from {listing(batch.broken)} this time."
        return (
            f"The rows are judged against {len(self.reference.rows):,} cleaned rows of {name}."
            + aside * bool(batch.broken)
            + unlabelled * (self.baseline.dataset.target != dataset.target)
        )

    def _guesses(self, dataset: PreparedTable) -> Guesses | None:
        """The oddness and the likeliest label of each row that has none."""
        kind = self.baseline.dataset.kind
        labels = dataset.labels if dataset.target else np.full(len(dataset.labels), kind.blank)
        blank = np.flatnonzero(~kind.known(labels))
        if kind.task == "none" or not len(blank):
            return None
        rows = LabelledRows.of(replace(dataset, labels=labels, kind=kind), blank)
        oddness = self._oddness.score_rows(rows) if dataset.target else None
        return Guesses(blank, kind, self._guesser.score_rows(rows), oddness)

    @cached_property
    def _guesser(self) -> Detector:
        if self.known.target and self.reference.scores.has_chances:
            return self.reference.detector
        known = self.baseline.dataset
        default = make_detector(DetectOptions.checked(seed=self.options.seed), known.kind.task)
        return default.fit_rows(_kept_rows(self.baseline, known))

    @cached_property
    def _oddness(self) -> Detector:
        return OddnessCore(random_state=self.options.seed).fit_rows(self.reference.rows)


def _kept_rows(baseline: Baseline, known: PreparedTable) -> LabelledRows:
    return LabelledRows.of(known, np.flatnonzero(known.kind.known(known.labels) & ~baseline.marks["removed"]))


def _classes(rows: LabelledRows) -> Ints:
    return rows.labels if rows.target.names else np.zeros(len(rows), dtype=np.int64)


def _twins(rows: LabelledRows, earlier: LabelledRows) -> Ints:
    """For each row, the place of an earlier one with the same features and label, or −1."""
    both = np.concatenate([np.column_stack([own.X.values, own.labels]) for own in (earlier, rows)])
    first = first_equal_row(both)[len(earlier) :]
    return np.where(first < len(earlier), first, -1)


def _with_own(new: Scores, usual: Scores, twins: Ints) -> Scores:
    mixed: dict[str, Array] = {}
    for field in fields(Scores):
        if (
            isinstance(own := getattr(new, field.name), np.ndarray)
            and (old := getattr(usual, field.name)) is not None
        ):
            mixed[field.name] = own.copy()
            mixed[field.name][twins >= 0] = old[twins[twins >= 0]]
    return replace(new, **mixed)  # type: ignore[arg-type]


def _believed(scores: Scores, settled: Bools, rows: LabelledRows) -> Scores:
    """A reviewer has kept these very rows before."""
    return replace(
        scores,
        p_wrong=scores.p_wrong * ~settled,
        suggested=np.where(settled, rows.target.blank, scores.suggested),
        ambiguous=scores.ambiguous & ~settled,
        odd=None if scores.odd is None else scores.odd & ~settled,
    )
