"""Settings. Flags, YAML and the dashboard's form are three views of these models."""

from outsift.config.clean import CleanConfig
from outsift.config.study import StudyConfig

__all__ = ["CleanConfig", "StudyConfig"]
