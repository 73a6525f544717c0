"""Wrong numbers, found by their distance from what the other rows predict."""

from typing import TYPE_CHECKING

from outsift.lazy import on_first_use

if TYPE_CHECKING:
    from outsift.detectors.residuals.estimator import NumberConsensus

__all__ = ["NumberConsensus"]

__getattr__ = on_first_use(__name__, NumberConsensus="estimator")
