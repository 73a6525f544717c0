"""Prefect tasks: thin wrappers that the flows wire together."""
