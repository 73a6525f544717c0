"""A detector fitted to some rows, and which of those rows it would remove."""

from dataclasses import dataclass, replace

from outsift import detectors
from outsift.arrays import Bools
from outsift.config.clean import DetectOptions, Labels
from outsift.config.detectors import DETECTORS
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Detector, Scores
from outsift.findings.removal import DEFAULT_RATE, select


def make_detector(options: DetectOptions) -> Detector:
    """The unfitted detector that the settings name."""
    entry = DETECTORS[options.detector]
    estimator = getattr(detectors, entry.estimator) if isinstance(entry.estimator, str) else entry.estimator
    detector: Detector = estimator(**entry.fixed, **{key: getattr(options, key) for key in entry.takes})
    if "random_state" in detector.get_params():
        detector.set_params(random_state=options.seed)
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

    @classmethod
    def fit(cls, rows: LabelledRows, options: DetectOptions, fitted: Detector | None = None) -> "Reference":
        """`fitted` is the settings' detector, if the caller has fitted it to these rows already."""
        detector = make_detector(options).fit_rows(rows) if fitted is None else fitted
        scores, labels = detector.own_scores(), options.labels
        needs_evidence = options.rate is None and detector.uses_labels()
        if labels == "auto" and needs_evidence and scores.shows_errors is None:
            asked = detectors.Consensus(random_state=options.seed).fit_rows(rows)
            scores = replace(scores, shows_errors=asked.shows_errors_, weak=asked.weak_)
        if labels == "auto" and scores.shows_errors:
            labels = "judged"
        rate = DEFAULT_RATE if options.rate is None and not scores.has_chances else options.rate
        removes = labels == "judged" or not needs_evidence
        return cls(rows, detector, scores, labels, rate, select(rows, scores, rate), removes)

    @property
    def removed(self) -> Bools:
        return self.chosen & self.removes & (True if self.spared is None else ~self.spared)
