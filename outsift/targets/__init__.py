"""The kinds of target. Each owns its strata, its caps on removal, its metrics and its words."""

from outsift.targets.base import Metric, Predictions, Target
from outsift.targets.classes import Classes

__all__ = ["Classes", "Metric", "Predictions", "Target"]
