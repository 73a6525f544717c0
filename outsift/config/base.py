"""What all settings have in common."""

import io
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from outsift.config.passwords import without_secrets
from outsift.errors import InputError


class Settings(BaseModel):
    """Unknown keys are errors. An unset text is "", because the dashboard's form handles None badly."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, hide_input_in_errors=True
    )

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Build the settings, or raise an `InputError` that names each bad key and value."""
        try:
            return cls(**values)
        except ValidationError as error:
            raise InputError("\n".join(map(_explain, error.errors()))) from None

    @classmethod
    def from_yaml(cls, path: Path | None, **overrides: Any) -> Self:
        """Read a YAML file, if there is one, and lay `overrides` over it."""
        return cls.checked(**(_read_yaml(path) if path else {}) | overrides)


def _read_yaml(path: Path) -> dict[str, Any]:
    import yaml  # most runs have no such file

    try:
        # From a stream, an error does not quote its line, which may hold a password.
        values = yaml.safe_load(io.BytesIO(path.read_bytes())) or {}
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the settings in {path}: {error}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold lines of the form `key: value`.")
    return {str(key): value for key, value in values.items()}


def listed(value: Any) -> Any:
    """Take one value, where a list is expected, as a list of one."""
    return [value] if isinstance(value, str | int | float) else value


def lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _explain(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"Unknown setting {key!r}. Check its spelling, or remove it."
    if problem["type"] == "missing":
        return f"The setting {key!r} is missing."
    remedy = str(problem["msg"]).removeprefix("Value error, ")
    return f"Bad value {without_secrets(problem['input'])!r} for {key}: {remedy}" if key else remedy
