"""Settings. Flags, YAML and the dashboard's form are three views of these models."""

from outsift.config.clean import CleanConfig

__all__ = ["CleanConfig"]
