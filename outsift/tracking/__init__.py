"""Logging to MLflow, which no other package imports."""

from outsift.environment import prepare_environment

prepare_environment()
