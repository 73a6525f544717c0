"""RF-OEX: class outliers from random-forest proximities."""

from typing import TYPE_CHECKING

from outsift.lazy import on_first_use

if TYPE_CHECKING:
    from outsift.detectors.rfoex.estimator import RFOEX

__all__ = ["RFOEX"]

__getattr__ = on_first_use(__name__, RFOEX="estimator")
