"""The default detector for a table without a label."""

from outsift.detectors.oddness.estimator import Oddness

__all__ = ["Oddness"]
