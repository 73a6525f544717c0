"""Prefect flows."""

from typing import TYPE_CHECKING

from outsift.environment import prepare_environment
from outsift.lazy import on_first_use

if TYPE_CHECKING:
    from outsift.flows.clean import clean_flow
    from outsift.flows.study import study_flow

__all__ = ["clean_flow", "study_flow"]

prepare_environment()

__getattr__ = on_first_use(__name__, clean_flow="clean", study_flow="study")
