"""Settings. Flags, YAML and the dashboard's form are three views of these models."""
