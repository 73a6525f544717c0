"""The registry of detectors. It lives with the settings, so that a wrong name is refused before scikit-learn loads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from outsift.errors import InputError


@dataclass(frozen=True)
class DetectorEntry:
    """How to build a detector from the settings of a run."""

    estimator: type | str  # a subclass of `Detector`, or its "module:name" in `outsift.detectors`
    fixed: Mapping[str, Any] = field(default_factory=dict)  # arguments of its constructor
    takes: tuple[str, ...] = ()  # the settings that its constructor takes, under the same names
    for_task: Mapping[str, str] = field(default_factory=dict)  # another estimator, for `numbers` or `none`


DETECTORS = {
    "consensus": DetectorEntry(
        "consensus.core:ConsensusCore",
        for_task={"numbers": "residuals.core:NumberConsensusCore", "none": "oddness.core:OddnessCore"},
    ),
    "rfoex": DetectorEntry("rfoex.core:RFOEXCore", {"proximity": "vote"}, ("weights",)),
    "rfoex-leaf": DetectorEntry("rfoex.core:RFOEXCore", {"proximity": "leaf"}, ("weights",)),
    "lof": DetectorEntry("lof:LOF", {"scale": True}, ("per_class",)),
    "iforest": DetectorEntry("iforest:IsolationForest", takes=("per_class",)),
}


def known_detector(name: str) -> str:
    """The name as the registry has it."""
    if (key := name.strip().lower()) not in DETECTORS:
        raise InputError(f"Choose one of {', '.join(DETECTORS)}.")
    return key
