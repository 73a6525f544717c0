"""RF-OEX: class outliers from random-forest proximities."""

from outsift.detectors.rfoex.estimator import RFOEX

__all__ = ["RFOEX"]
