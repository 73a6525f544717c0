"""The default detector for a table without a label."""

from typing import TYPE_CHECKING

from outsift.lazy import on_first_use

if TYPE_CHECKING:
    from outsift.detectors.oddness.estimator import Oddness

__all__ = ["Oddness"]

__getattr__ = on_first_use(__name__, Oddness="estimator")
