"""Who started the current flow run: a shell or a program, the dashboard's form, or a schedule."""

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from typing import Any, TypeVar, cast

from coolname.data import config as slug_words
from prefect import Flow
from prefect.runtime import deployment, flow_run
from pydantic import BaseModel, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from outsift.config.passwords import without_secrets
from outsift.errors import InputError
from outsift.naming import Namer, naming_settings
from outsift.text import printable

AnyFlow = TypeVar("AnyFlow", bound=Flow[..., Any])

SCHEDULED_TAG = "auto-scheduled"  # Prefect's own

# The form offers a name such as "Rustic-Zebra Finch".
_OFFERED = re.compile(
    "(Awesome|Rustic|Small|Gorgeous|Fantastic|Sleek|Intelligent|Unbranded|Refined|Licensed|Generic|Practical"
    r"|Ergonomic|Handcrafted|Tasty|Handmade|Incredible)-[A-Z]\D*"
)


def from_deployment() -> bool:
    """Whether a schedule or the dashboard started this run. Such runs share one `out`, so each makes a folder in it."""
    return deployment.id is not None


def schedule_name(deployment_name: str) -> str:
    """Without the owner that a team's server shows after it."""
    return deployment_name.partition(" (")[0]


def firing_schedule() -> str:
    """The name of the schedule that started this run, or "" if a person did."""
    return schedule_name(deployment.name) if from_deployment() and SCHEDULED_TAG in flow_run.tags else ""


def run_name(subject: str) -> str:
    """The name that was typed, or else the subject and the time."""
    name = f"{subject} {datetime.now():%Y-%m-%d %H:%M}"
    if from_deployment() and not firing_schedule():
        # Prefect does not record whether a name was typed, so one that looks made up is kept too.
        name = f"{name} ({flow_run.name})" if _looks_made_up(flow_run.name) else flow_run.name
    return printable(name)


def _looks_made_up(name: str) -> bool:
    """By the form, or by the server, whose names end in an animal: "brave-otter"."""
    lists = cast(dict[str, dict[str, Any]], slug_words)
    animals = {word for kind in lists if kind.startswith("animal") for word in lists[kind].get("words", ())}
    return bool(_OFFERED.fullmatch(name)) or name.partition("-")[2] in animals


def as_field(model: type[BaseModel]) -> Namer:
    """Names a setting by its title in the form."""

    def namer(key: str, value: str) -> str:
        title = (key in model.model_fields and model.model_fields[key].title) or key
        return f"the field “{title}”" + (f" set to “{value}”" if value else "")

    return namer


def in_the_users_words(model: type[BaseModel]) -> AbstractContextManager[None]:
    """Inside the run of a deployment, make messages name the form's fields."""
    return naming_settings(as_field(model)) if from_deployment() else nullcontext()


def checked_as_a_form(model: type[BaseModel]) -> WrapValidator:
    """For a flow's parameter, which Prefect checks before the flow begins."""
    namer = as_field(model)

    def explain(problem: Mapping[str, Any]) -> str:
        remedy = str(problem["msg"]).removeprefix("Value error, ")
        return f"Check {namer(str(problem['loc'][0]), '')}: {remedy}" if problem["loc"] else remedy

    def check(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        if not from_deployment():
            return validate(value)
        try:
            with naming_settings(namer):
                return validate(value)
        except ValidationError as error:
            raise InputError(" ".join(map(explain, error.errors()))) from None

    return WrapValidator(check)


def storing_no_secrets(flow: AnyFlow) -> AnyFlow:
    """Prefect stores a call's parameters before it checks them, so settings given as a dict still hold a password."""
    serialize = flow.serialize_parameters
    flow.serialize_parameters = lambda parameters: without_secrets(serialize(parameters))  # type: ignore[method-assign]
    return flow
