"""A detector fitted to some rows, and which of those rows it would remove."""

from dataclasses import dataclass, replace
from pkgutil import resolve_name

from outsift.arrays import Bools
from outsift.config.clean import DetectOptions, Labels
from outsift.config.detectors import DETECTORS
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Detector, Scores
from outsift.findings.removal import DEFAULT_RATE, select
from outsift.targets import Task


def make_detector(options: DetectOptions, task: Task = "classes") -> Detector:
    """The unfitted detector that the settings name, in its form for this kind of target."""
    entry = DETECTORS[options.detector]
    estimator = entry.for_task.get(task, entry.estimator)
    estimator = resolve_name(f"outsift.detectors.{estimator}") if isinstance(estimator, str) else estimator
    detector: Detector = estimator(**entry.fixed, **{key: getattr(options, key) for key in entry.takes})
    if hasattr(detector, "random_state"):
        detector.random_state = options.seed
    return detector


@dataclass(frozen=True)
class Reference:
    """What a run, a fold of the verdict, a fold of the study and `OutlierRemover` each fit to their rows."""

    rows: LabelledRows
    detector: Detector
    scores: Scores  # of `rows`
    labels: Labels  # `auto` only where neither the user nor the table has settled it
    rate: float | None  # the share of rows chosen, or None where `p_wrong` chooses
    chosen: Bools  # the rows that go if labels can be wrong
    removes: bool  # whether they do go
    settled: str = ""  # a sentence on how a reviewer's answers have decided that
    spared: Bools | None = None  # rows that are for review, however wrong they look
    beside: LabelledRows | None = None  # the rows that the detector was fitted to, if `rows` are new

    @classmethod
    def fit(cls, rows: LabelledRows, options: DetectOptions, fitted: Detector | None = None) -> "Reference":
        """`fitted` is the settings' detector, if the caller has fitted it to these rows already."""
        task = rows.target.task
        detector = make_detector(options, task).fit_rows(rows) if fitted is None else fitted
        scores = detector.own_scores()
        if (
            options.labels == "auto"
            and _needs_evidence(rows, detector, options)
            and scores.shows_errors is None
        ):
            asked = make_detector(DetectOptions.checked(seed=options.seed), task).fit_rows(rows).own_scores()
            scores = replace(scores, shows_errors=asked.shows_errors, weak=asked.weak)
        return cls.choosing(rows, detector, scores, options)

    @classmethod
    def choosing(
        cls,
        rows: LabelledRows,
        detector: Detector,
        scores: Scores,
        options: DetectOptions,
        beside: LabelledRows | None = None,
    ) -> "Reference":
        """Choose among rows that have their scores. Without a target, rows go only at a rate that the user gives."""
        if not scores.has_chances:
            blanks = Scores.ranking_only(scores.score, rows.target.blank)
            scores = replace(scores, suggested=blanks.suggested, rival=blanks.rival)
        labels = "judged" if options.labels == "auto" and scores.shows_errors else options.labels
        chooses = scores.has_chances or scores.odd is not None
        rate = DEFAULT_RATE if options.rate is None and not chooses else options.rate
        removes = labels == "judged" or not _needs_evidence(rows, detector, options)
        if rows.target.task == "none":
            removes = options.rate is not None
        return cls(
            rows, detector, scores, labels, rate, select(rows, scores, rate, beside), removes, beside=beside
        )

    def select(self, scores: Scores) -> Bools:
        """The rows that other scores would choose, by the same rule."""
        return select(self.rows, scores, self.rate, self.beside)

    @property
    def removed(self) -> Bools:
        return self.chosen & self.removes & (True if self.spared is None else ~self.spared)

    @property
    def ranked(self) -> Bools:
        """The rows that are flagged for their score alone."""
        return self.chosen if self.rows.target.task == "none" else self.removed


def _needs_evidence(rows: LabelledRows, detector: Detector, options: DetectOptions) -> bool:
    return options.rate is None and detector.uses_labels() and rows.target.task != "none"
