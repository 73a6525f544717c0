"""Outlier detectors, as scikit-learn estimators."""

from typing import TYPE_CHECKING

from outsift.lazy import on_first_use

if TYPE_CHECKING:
    from outsift.detectors.consensus import Consensus
    from outsift.detectors.iforest import IsolationForest
    from outsift.detectors.lof import LOF
    from outsift.detectors.oddness import Oddness
    from outsift.detectors.residuals import NumberConsensus
    from outsift.detectors.rfoex import RFOEX

__all__ = ["LOF", "RFOEX", "Consensus", "IsolationForest", "NumberConsensus", "Oddness"]

__getattr__ = on_first_use(
    __name__,
    Consensus="consensus",
    IsolationForest="iforest",
    LOF="lof",
    Oddness="oddness",
    NumberConsensus="residuals",
    RFOEX="rfoex",
)
