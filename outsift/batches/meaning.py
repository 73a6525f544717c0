"""Whether a batch still means what its reference does. If not, it loses no row unasked, and does not join."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from outsift.checks.drift import Drift

MOVED = (
    "The batch has moved away from the reference, so it does not join it. "
    "If the change is to last, make this table the reference."
)
_MOVED_FROM = {"shift": 0.15, "target_shift": 0.15, "wrong_labels": 1 / 3}  # of the rows


def has_moved(drifts: Iterable["Drift"], target: str) -> bool:
    """A few slips lengthen a tail, and some wrong labels are what is sought. Many of either are a change of meaning."""
    return any(
        own.size >= _MOVED_FROM[own.kind]
        if own.kind in _MOVED_FROM
        else own.column == target and own.kind != "class_shares"
        for own in drifts
    )
