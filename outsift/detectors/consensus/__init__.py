"""The default detector: pooled out-of-sample models and an estimate of how labels flip."""

from outsift.detectors.consensus.estimator import Consensus

__all__ = ["Consensus"]
