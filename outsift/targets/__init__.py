"""The kinds of target. Each owns its strata, its caps on removal, its metrics and its words."""

from outsift.targets.base import Metric, Predictions, Target, Task
from outsift.targets.classes import Classes
from outsift.targets.none import NoTarget
from outsift.targets.numbers import Numbers

TARGETS: dict[Task, type[Target]] = {"classes": Classes, "numbers": Numbers, "none": NoTarget}

__all__ = ["TARGETS", "Classes", "Metric", "NoTarget", "Numbers", "Predictions", "Target", "Task"]
