"""Logging to MLflow, which no other package imports."""

from outsift.environment import NO_USAGE_REPORTS, set_defaults

set_defaults(NO_USAGE_REPORTS)
