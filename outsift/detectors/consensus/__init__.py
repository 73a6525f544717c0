"""The default detector: pooled out-of-sample models and an estimate of how labels flip."""

from typing import TYPE_CHECKING

from outsift.lazy import on_first_use

if TYPE_CHECKING:
    from outsift.detectors.consensus.estimator import Consensus

__all__ = ["Consensus"]

__getattr__ = on_first_use(__name__, Consensus="estimator")
