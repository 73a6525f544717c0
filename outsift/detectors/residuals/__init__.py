"""Wrong numbers, found by their distance from what the other rows predict."""

from outsift.detectors.residuals.estimator import NumberConsensus

__all__ = ["NumberConsensus"]
