"""Outlier detectors, as scikit-learn estimators."""

from outsift.detectors.consensus import Consensus
from outsift.detectors.iforest import IsolationForest
from outsift.detectors.lof import LOF
from outsift.detectors.oddness import Oddness
from outsift.detectors.residuals import NumberConsensus
from outsift.detectors.rfoex import RFOEX

__all__ = ["LOF", "RFOEX", "Consensus", "IsolationForest", "NumberConsensus", "Oddness"]
