"""The settings of `serve`."""

import re
from datetime import timedelta
from typing import Annotated, Any, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from outsift.config.base import Settings
from outsift.config.clean import CleanConfig
from outsift.config.cron import PlainCron
from outsift.config.study import StudyConfig
from outsift.errors import InputError
from outsift.naming import setting

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def _cron(value: str) -> str:
    PlainCron.parse(value)
    return value


def _interval(value: Any) -> Any:
    if isinstance(value, str) and (found := re.fullmatch(r"(\d+) ?([smhdw])", value.strip())):
        return timedelta(**{_UNITS[found[2]]: int(found[1])})
    return value


def _timezone(value: str) -> str:
    if value not in available_timezones():
        raise InputError("Not a time zone. Write it as Europe/Prague or UTC.")
    return value


def _skipping_unchanged(value: Any) -> Any:
    return {"skip_unchanged": True} | value if isinstance(value, dict) else value


class Schedule(Settings):
    """One deployment: when it runs, and the settings of its `clean` or its `study`."""

    name: str = Field(pattern=r"^\w[\w .-]*$", max_length=100)
    cron: Annotated[str, AfterValidator(_cron)] | None = None
    interval: Annotated[timedelta, Field(gt=timedelta(0)), BeforeValidator(_interval)] | None = None
    timezone: Annotated[str, AfterValidator(_timezone)] = "UTC"
    clean: Annotated[CleanConfig, BeforeValidator(_skipping_unchanged)] | None = None
    study: StudyConfig | None = None

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        if (self.cron is None) == (self.interval is None):
            raise InputError(f"The schedule {self.name!r} needs either `cron` or `interval`.")
        if (self.clean is None) == (self.study is None):
            raise InputError(f"The schedule {self.name!r} needs either `clean` or `study`.")
        return self


class ServeConfig(Settings):
    """Run the Prefect dashboard, the MLflow UI and the schedules."""

    prefect_port: int = Field(
        4200,
        ge=1,
        le=65535,
        description="The port of the Prefect dashboard. A busy default gives way to the next.",
    )
    mlflow_port: int = Field(
        5000, ge=1, le=65535, description="The port of the MLflow UI. A busy default gives way to the next."
    )
    max_runs: int = Field(2, ge=1, description="How many runs may go on at once. Others wait.")
    work_pool: str = Field(
        "", description="Hand the deployments to this pool on the server in PREFECT_API_URL, and exit."
    )
    schedules: list[Schedule] = Field([])

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        names = ["clean", "study", *(schedule.name for schedule in self.schedules)]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"The name {repeated[0]!r} is taken. Give each schedule a name of its own.")
        if self.prefect_port == self.mlflow_port and {"prefect_port", "mlflow_port"} <= self.model_fields_set:
            raise InputError(
                f"Prefect and MLflow cannot share port {self.mlflow_port}. Change {setting('mlflow_port')}."
            )
        return self
