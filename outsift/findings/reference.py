"""A detector fitted to some rows, and which of those rows it would remove."""

from dataclasses import dataclass

from outsift import detectors
from outsift.arrays import Bools
from outsift.config.clean import DetectOptions
from outsift.config.detectors import DETECTORS
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Detector, Scores
from outsift.findings.removal import select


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
    chosen: Bools  # the rows that the settings pick for removal

    @classmethod
    def fit(cls, rows: LabelledRows, options: DetectOptions, fitted: Detector | None = None) -> "Reference":
        """`fitted` is the settings' detector, if the caller has fitted it to these rows already."""
        detector = make_detector(options).fit_rows(rows) if fitted is None else fitted
        scores = detector.own_scores()
        return cls(rows, detector, scores, select(rows, scores, options))
