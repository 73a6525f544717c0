"""Prefect flows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from outsift.environment import prepare_environment

if TYPE_CHECKING:
    from outsift.flows.clean import clean_flow
    from outsift.flows.study import study_flow

__all__ = ["clean_flow", "study_flow"]

prepare_environment()


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a run of one flow, or the server, does not wait for the other's imports.
    if name not in __all__:
        raise AttributeError(f"module 'outsift.flows' has no attribute {name!r}")
    return getattr(import_module(f"outsift.flows.{name.removesuffix('_flow')}"), name)
