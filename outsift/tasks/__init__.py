"""Prefect tasks: thin wrappers that the flows wire together."""

from outsift.environment import prepare_environment

prepare_environment()
